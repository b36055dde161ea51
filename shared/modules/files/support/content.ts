import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { ModuleFailure } from '../../../host/failure.ts';
import { chunksOf } from '../../../host/files/tar.ts';
import type { ByteSource } from '../../../transport/api.ts';
import { fileReadPlaces } from '../../../utilities/descriptors.ts';
import { fileVersion } from '../../../utilities/files.ts';
import type { ControllerFiles } from '../../api.ts';

/** Bytes on the controller, with their checksums. */
export interface Content {
  readonly data: Buffer | ByteSource;
  readonly sha1: string;
  md5(): string;
}

const hashOf = (algorithm: string, bytes: Uint8Array): string => createHash(algorithm).update(bytes).digest('hex');

export const contentOf = (data: Buffer): Content => ({
  data,
  sha1: hashOf('sha1', data),
  md5: () => hashOf('md5', data),
});

async function* readFile(path: string | Buffer, end?: number): AsyncGenerator<Buffer> {
  const leave = await fileReadPlaces().enter();
  try {
    yield* createReadStream(path, { end });
  } finally {
    leave();
  }
}

export const streamedFile = (path: string | Buffer, length: number): ByteSource => ({
  length,
  open: () => readFile(path, length - 1),
});

export async function checksumsOfFile(path: string | Buffer): Promise<{ sha1: string; md5: string }> {
  const [sha1, md5] = [createHash('sha1'), createHash('md5')];
  for await (const chunk of readFile(path)) {
    sha1.update(chunk);
    md5.update(chunk);
  }
  return { sha1: sha1.digest('hex'), md5: md5.digest('hex') };
}

export const largestHeldFile = 256 * 1024;
const mostHeldBytes = 32 * 1024 * 1024;
const mostRememberedFiles = 100_000;

/** Shared by all hosts. It never holds what was decrypted. */
const remembered = new Map<string, { version: string; content: Promise<Content> }>();
let heldBytes = 0;

async function load(path: string, length: number): Promise<Content> {
  // Files under /proc claim to be empty, so a size of zero is never trusted.
  if (length === 0 || (length <= largestHeldFile && heldBytes + length <= mostHeldBytes)) {
    heldBytes += length;
    return contentOf(readFileSync(path));
  }
  const { sha1, md5 } = await checksumsOfFile(path);
  return { data: streamedFile(path, length), sha1, md5: () => md5 };
}

function plainContent(path: string): Promise<Content> {
  const status = statSync(path);
  const { size } = status;
  const version = fileVersion(status);
  const known = remembered.get(path);
  if (known?.version === version) return known.content;
  if (remembered.size >= mostRememberedFiles) {
    remembered.clear();
    heldBytes = 0;
  }
  const content = load(path, size);
  if (size > 0) remembered.set(path, { version, content });
  content.catch(() => remembered.delete(path));
  return content;
}

const vaultHeader = Buffer.from('$ANSIBLE_VAULT');

/** A controller file, read and hashed once for all hosts. A large one is streamed when it is sent. */
export async function readContent(path: string, files: ControllerFiles, decrypt: boolean): Promise<Content> {
  let content: Content;
  try {
    content = await plainContent(path);
  } catch (error) {
    throw new ModuleFailure(`could not read src=${path}: ${error instanceof Error ? error.message : error}`);
  }
  const { data } = content;
  const mayBeVaulted = !Buffer.isBuffer(data) || vaultHeader.equals(data.subarray(0, vaultHeader.length));
  const decrypted = decrypt && mayBeVaulted ? files.decrypted(path) : undefined;
  return decrypted ? contentOf(decrypted) : content;
}

export async function bytesIn({ data }: Pick<Content, 'data'>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of chunksOf(data)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
