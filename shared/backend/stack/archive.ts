import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Runtime } from '../../config/runtimes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Originals } from './synchronize/originals.ts';

/** Paths are those on the machine that packed the bundle. */
export type Entry = { readonly path: string } & (
  | { readonly kind: 'file'; readonly mode: number; readonly content: Buffer }
  | { readonly kind: 'folder'; readonly mode: number }
  | { readonly kind: 'link'; readonly target: string; readonly isPacked: boolean }
  | { readonly kind: 'leftOut'; readonly reason: string; readonly unlessNamed?: boolean }
);

export type LeftOut = Extract<Entry, { kind: 'leftOut' }>;

export interface Bundle {
  /** The folders whose changes are kept. */
  readonly projects: readonly string[];
  readonly entries: readonly Entry[];
  readonly originals?: Originals | undefined;
  readonly runtimes?: readonly Runtime[] | undefined;
}

/** A bundle as it is stored. */
export interface Archived extends Omit<Bundle, 'runtimes'> {
  /** The blob of each runtime, by its name. */
  readonly runtimes?: Readonly<Record<string, string>> | undefined;
}

interface Archive {
  readonly name: string;
  readonly bytes: Buffer;
  /** By blob. Each is compressed only when it is asked for. */
  readonly runtimes: ReadonlyMap<string, () => Buffer>;
}

/** Only a bundle that names runtimes has version 2, so that an older stack refuses it and no other. */
const versions = { plain: 1, withRuntimes: 2 };

const blobName = (plain: Uint8Array) => `bundles/${createHash('sha256').update(plain).digest('hex')}`;

/**
 * One line of JSON that lists the entries, then the files' contents. Only `originals` hold times and owners, and the
 * hash is taken before compression, so the same files always give the same name.
 */
function serialize({ projects, entries, originals, runtimes }: Archived): Buffer {
  const sorted = entries.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const listed = sorted.map((entry) => (entry.kind === 'file' ? { ...entry, content: entry.content.length } : entry));
  const contents = sorted.flatMap((entry) => (entry.kind === 'file' ? [entry.content] : []));
  const version = runtimes ? versions.withRuntimes : versions.plain;
  const listing = JSON.stringify({ version, projects, entries: listed, originals, runtimes });
  return Buffer.concat([Buffer.from(`${listing}\n`), ...contents]);
}

function serializeRuntime({ name, files }: Runtime) {
  const entries = Array.from(files, ([path, content]): Entry => ({ kind: 'file', path, mode: 0o400, content }));
  const plain = serialize({ projects: [], entries });
  return { name, plain, blob: blobName(plain) };
}

export function writeArchive({ projects, entries, originals, runtimes = [] }: Bundle): Archive {
  const beside = runtimes.map(serializeRuntime);
  const named = beside.length > 0 ? Object.fromEntries(beside.map(({ name, blob }) => [name, blob])) : undefined;
  const plain = serialize({ projects, entries, originals, runtimes: named });
  return {
    name: blobName(plain),
    bytes: gzipSync(plain, { level: 1 }),
    runtimes: new Map(beside.map((runtime) => [runtime.blob, () => gzipSync(runtime.plain, { level: 4 })])),
  };
}

export function readArchive(bytes: Uint8Array, name: string): Archived {
  const plain = gunzipSync(bytes);
  if (blobName(plain) !== name)
    throw new DroverError(`The stack's ${name} is damaged`, { remedy: 'Start the run again.' });
  let offset = plain.indexOf('\n') + 1;
  const listing = JSON.parse(plain.toString('utf8', 0, offset));
  if (!Object.values(versions).includes(listing.version)) {
    throw new DroverError('The bundle was packed by a newer Drover than the stack runs', {
      remedy: 'Deploy the stack again.',
    });
  }
  for (const entry of listing.entries) {
    if (entry.kind !== 'file') continue;
    entry.content = plain.subarray(offset, offset + entry.content);
    offset += entry.content.length;
  }
  return listing;
}
