import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { replaceByDraft } from '../../shared/utilities/draft.ts';

/** V8's compiled code, by the name of the chunk. */
export type CompiledChunks = Map<string, Buffer>;

interface Header {
  readonly version: number;
  readonly build: string;
  readonly chunks: readonly (readonly [name: string, size: number])[];
}

const version = 1;
const checksumBytes = 4;
const writableByOthers = 0o022;

/** One file for each installation, Node and command, so that an upgrade replaces its own. */
export function cacheFile(installation: string, command: string, env: NodeJS.ProcessEnv): string | undefined {
  const caches = env.XDG_CACHE_HOME || (env.HOME && join(env.HOME, '.cache'));
  if (!caches || !isAbsolute(caches) || env.NODE_DISABLE_COMPILE_CACHE) return undefined;
  // V8 rejects code that was compiled under other flags.
  const node = [process.version, process.arch, env.NODE_OPTIONS, ...process.execArgv];
  const name = crc32([installation, command, ...node].join('\0')).toString(16);
  return join(caches, 'drover/code', name);
}

/** What is in the file gets run, so nobody else may have written it. */
function readOwnFile(file: string): Buffer | undefined {
  const descriptor = openSync(file, 'r');
  try {
    const { uid, mode } = fstatSync(descriptor);
    return uid === process.geteuid?.() && (mode & writableByOthers) === 0 ? readFileSync(descriptor) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Empty if the file is missing, damaged, someone else's or from another build. */
export function readCache(file: string, build: string): CompiledChunks {
  const chunks: CompiledChunks = new Map();
  try {
    const stored = readOwnFile(file);
    const body = stored?.subarray(checksumBytes);
    // V8 does not check the data itself, and crashes on damage.
    if (!body || stored?.readUInt32BE() !== crc32(body)) return chunks;
    let offset = body.indexOf('\n') + 1;
    const header: Header = JSON.parse(body.toString('utf8', 0, offset));
    if (header.version !== version || header.build !== build) return chunks;
    for (const [name, size] of header.chunks) {
      chunks.set(name, body.subarray(offset, offset + size));
      offset += size;
    }
  } catch {
    // Without the cache a start is only slower.
  }
  return chunks;
}

/** Under sudo, HOME may be another user's, who could not remove what root leaves there. */
function isInAnotherUsersFolder(path: string): boolean {
  const owner = statSync(path, { throwIfNoEntry: false })?.uid;
  return owner === undefined ? isInAnotherUsersFolder(dirname(path)) : owner !== 0 && owner !== process.geteuid?.();
}

function serialize(build: string, chunks: CompiledChunks): Buffer {
  const header: Header = { version, build, chunks: Array.from(chunks, ([name, code]) => [name, code.length]) };
  const stored = Buffer.concat([
    Buffer.alloc(checksumBytes),
    Buffer.from(`${JSON.stringify(header)}\n`),
    ...chunks.values(),
  ]);
  stored.writeUInt32BE(crc32(stored.subarray(checksumBytes)));
  return stored;
}

/** Does nothing where the file cannot be written. `compile` is called only where it can. */
export function writeCache(file: string, build: string, compile: () => CompiledChunks): void {
  try {
    if (isInAnotherUsersFolder(dirname(file))) return;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    replaceByDraft(file, (draft) => {
      const descriptor = openSync(draft, 'wx', 0o600);
      try {
        writeFileSync(descriptor, serialize(build, compile()));
      } finally {
        closeSync(descriptor);
      }
    });
  } catch {
    // A full or read-only disk must not change how a command ends.
  }
}
