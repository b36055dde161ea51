import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { ModuleFailure } from '../../../modules/api.ts';
import { readContent } from '../../../modules/files/support/content.ts';
import { followed, inspect, type PathState } from '../../../modules/files/support/inspect.ts';
import { listFolder } from '../../../modules/files/support/listing.ts';
import { joinPath, lineage } from '../../../modules/files/support/names.ts';
import { walkSource } from '../../../modules/files/support/source-tree.ts';
import { sh } from '../../../transport/script.ts';
import { matchesGlob } from '../../../values/glob.ts';
import type { Host, Neighbours } from '../resource.ts';
import { type Entry, refuseLinkedFolder } from './file-plan.ts';

export interface Recursion {
  readonly depth: number | undefined;
  /** Patterns of names. */
  readonly ignored: readonly string[];
  readonly purges: boolean;
  /** What the source lacks is left alone. */
  readonly onlySource: boolean;
}

interface SourceRequest extends Pick<Neighbours, 'findFile'> {
  readonly path: string;
  /** The first that exists counts. */
  readonly sources: readonly string[];
  readonly recursion: Recursion | undefined;
  readonly followsLinks: boolean;
}

function isReached(name: string, { depth = Number.POSITIVE_INFINITY, ignored }: Recursion): boolean {
  const parts = name.split('/');
  return parts.length <= depth && !parts.some((part) => ignored.some((pattern) => matchesGlob(pattern, part)));
}

async function controllerEntries(host: Host, source: string, request: SourceRequest): Promise<Entry[]> {
  const { path, recursion, followsLinks } = request;
  const fileAt = async (to: string, from: string): Promise<Entry> => ({
    path: to,
    kind: 'file',
    content: await readContent(from, host.files, false),
  });
  if (!followsLinks && lstatSync(source).isSymbolicLink())
    return [{ path, kind: 'link', target: readlinkSync(source) }];
  if (!statSync(source).isDirectory()) return [await fileAt(path, source)];
  const entries: Entry[] = [{ path, kind: 'directory' }];
  if (!recursion) return entries;
  const { folders, files, links } = walkSource(source, '', followsLinks);
  const reached = ({ name }: { name: string }) => isReached(name, recursion);
  for (const name of folders) if (reached({ name })) entries.push({ path: joinPath(path, name), kind: 'directory' });
  for (const file of files.filter(reached)) entries.push(await fileAt(joinPath(path, file.name), file.path));
  for (const { name, text } of links.filter(reached))
    entries.push({ path: joinPath(path, name), kind: 'link', target: text });
  return entries;
}

function copyOf(path: string, given: PathState, followsLinks: boolean): Entry {
  const { own, linkText, checksums, path: from } = followsLinks && given.target ? followed(given) : given;
  if (linkText !== undefined) return { path, kind: 'link', target: linkText };
  if (own?.kind === 'directory') return { path, kind: 'directory' };
  if (!checksums.sha1) throw new ModuleFailure(`The source ${from} is not a readable file.`);
  return { path, kind: 'file', copies: { path: from, sha1: checksums.sha1 } };
}

/** Undefined if there is no such source. */
async function hostEntries({ target }: Host, source: string, request: SourceRequest): Promise<Entry[] | undefined> {
  const { path, recursion, followsLinks } = request;
  const look = (paths: string[]) =>
    inspect(target, { paths: paths.map((one) => ({ path: one, checksums: ['sha1'] })) });
  const state = (await look([source])).at(source);
  if (!state.own) return undefined;
  const root = copyOf(path, state, followsLinks);
  if (!recursion || root.kind !== 'directory') return [root];
  const { entries, complaints } = await listFolder(target, source, recursion.depth);
  if (complaints.length > 0) throw new ModuleFailure(`Could not read all of ${source}: ${complaints[0]}`);
  const reached = entries.filter(({ name }) => isReached(name, recursion));
  const snapshot = await look(reached.map((entry) => entry.path));
  if (followsLinks) for (const entry of reached) refuseLinkedFolder(snapshot.at(entry.path));
  return [root, ...reached.map((entry) => copyOf(joinPath(path, entry.name), snapshot.at(entry.path), followsLinks))];
}

/** What the source asks for, starting with the resource's own path. Each folder comes before what it holds. */
export async function sourceEntries(host: Host, request: SourceRequest): Promise<Entry[]> {
  for (const source of request.sources) {
    const isOnHost = source.startsWith('/');
    const found = isOnHost ? undefined : request.findFile(source);
    if (found !== undefined) return controllerEntries(host, found, request);
    const entries = isOnHost ? await hostEntries(host, source, request) : undefined;
    if (entries) return entries;
  }
  throw new ModuleFailure(`Could not retrieve information from source(s) ${request.sources.join(', ')}`);
}

interface StrayRules {
  readonly followsLinks: boolean;
  /** False for a path that another resource manages. */
  isOwn(entry: { readonly path: string }): boolean;
}

/** What a folder on the host holds besides `wanted`, whose first entry is that folder. */
export async function strayEntries(
  { target }: Host,
  wanted: readonly Entry[],
  recursion: Recursion,
  { followsLinks, isOwn }: StrayRules,
): Promise<Entry[]> {
  const root = wanted[0]?.path ?? '';
  const { entries } = await listFolder(target, root, recursion.depth);
  const named = new Map(wanted.map(({ path, kind }) => [path, kind ?? 'directory']));
  // What lies in a folder that the source replaces goes with that folder.
  const isReplaced = (path: string) => lineage(path).some((above) => (named.get(above) ?? 'directory') !== 'directory');
  const unnamed = entries.filter(({ path }) => !named.has(path) && !isReplaced(path));
  const strays = new Set(unnamed.filter((entry) => isReached(entry.name, recursion) && isOwn(entry)));
  // A link in the folder's place is replaced, and what it leads to is none of this resource's business.
  if (strays.size === 0 || (!followsLinks && (await target.read(sh`[ -L ${root} ]`)).rc === 0)) return [];
  const holdsKept = new Set(unnamed.flatMap((entry) => (strays.has(entry) ? [] : lineage(entry.path))));
  return [...strays].map(({ path }) => ({
    path,
    kind: recursion.purges && !holdsKept.has(path) ? 'absent' : undefined,
    isStray: true,
  }));
}
