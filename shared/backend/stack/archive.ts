import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DroverError } from '../../utilities/diagnostic.ts';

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
}

const version = 1;

const blobName = (plain: Uint8Array) => `bundles/${createHash('sha256').update(plain).digest('hex')}`;

/**
 * One line of JSON that lists the entries, then the files' contents, gzipped. It holds no times and no owners, and
 * the hash is taken before compression, so the same files always give the same name.
 */
export function writeArchive({ projects, entries }: Bundle): { readonly name: string; readonly bytes: Buffer } {
  const sorted = entries.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const listed = sorted.map((entry) => (entry.kind === 'file' ? { ...entry, content: entry.content.length } : entry));
  const contents = sorted.flatMap((entry) => (entry.kind === 'file' ? [entry.content] : []));
  const plain = Buffer.concat([
    Buffer.from(`${JSON.stringify({ version, projects, entries: listed })}\n`),
    ...contents,
  ]);
  return { name: blobName(plain), bytes: gzipSync(plain, { level: 1 }) };
}

export function readArchive(bytes: Uint8Array, name: string): Bundle {
  const plain = gunzipSync(bytes);
  if (blobName(plain) !== name)
    throw new DroverError(`The stack's ${name} is damaged`, { remedy: 'Start the run again.' });
  let offset = plain.indexOf('\n') + 1;
  const listing = JSON.parse(plain.toString('utf8', 0, offset));
  if (listing.version !== version) {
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
