import { lstatSync, readlinkSync, statSync } from 'node:fs';
import type { Reader } from '../../../host/api.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { type Listing, listFolder } from '../../../host/files/listing.ts';
import { folderOf, joinPath, lineage } from '../../../host/files/names.ts';
import { followed, type PathState } from '../../../host/files/path-state.ts';
import { readContent } from '../../../modules/files/support/content.ts';
import { walkSource } from '../../../modules/files/support/source-tree.ts';
import { sh } from '../../../transport/script.ts';
import { hasGlob, matchesGlob } from '../../../utilities/glob.ts';
import type { Host, Neighbours } from '../resource.ts';
import type { Entry } from './file-plan.ts';

export interface Recursion {
  readonly depth: number | undefined;
  /** Patterns of names. */
  readonly ignored: readonly string[];
  readonly purges: boolean;
  /** What the source lacks is left alone. */
  readonly onlySource: boolean;
  /** `max_files`. It holds for the source and for the host's folder, each on its own. */
  readonly mostEntries: number | undefined;
}

/** A folder holds more than `max_files`. */
export class TooManyEntries extends ModuleFailure {}

function checkCount(folder: string, count: number, { mostEntries = 0 }: Recursion): void {
  if (mostEntries <= 0 || count <= mostEntries) return;
  throw new TooManyEntries(`${folder} holds ${count} entries, and max_files is ${mostEntries}.`);
}

interface SourceRequest extends Pick<Neighbours, 'findFile'> {
  readonly path: string;
  /** The first that exists counts. */
  readonly sources: readonly string[];
  /** In a recursive folder, later sources add what earlier ones lack. */
  readonly takesAll: boolean;
  readonly recursion: Recursion | undefined;
  readonly followsLinks: boolean;
}

/** As Ruby's `fnmatch`, which knows `\` and `[^...]`, and by default lets no wildcard match a leading dot. */
export function matchesName(pattern: string, name: string, matchesDots = false): boolean {
  if (!matchesDots && name.startsWith('.') && !/^\\?\./.test(pattern)) return false;
  const usual = pattern.replace(/\\(.)|\[[^\]]+\]/gs, (part, escaped?: string) => {
    if (escaped === undefined) return part.replace(/^\[\^/, '[!');
    return hasGlob(escaped) ? `[${escaped}]` : escaped;
  });
  return matchesGlob(usual, name);
}

function isReached(name: string, { depth = Number.POSITIVE_INFINITY, ignored }: Recursion): boolean {
  const parts = name.split('/');
  return parts.length <= depth && !parts.some((part) => ignored.some((pattern) => matchesName(pattern, part)));
}

/** Lists a folder of the host. With `followsLinks`, also the folders that its links lead to. */
async function listTree(target: Reader, root: string, recursion: Recursion, followsLinks: boolean): Promise<Listing> {
  const { depth } = recursion;
  const tree: Listing[] = [];
  /** `way` has the real paths of the linked folders that were entered to get there. */
  const pending = [{ folder: '', way: [] as string[] }];
  for (const { folder, way } of pending) {
    const levelsLeft = depth === undefined ? undefined : depth - (folder ? folder.split('/').length : 0);
    const { entries: listed, complaints } = await listFolder(
      target,
      folder ? joinPath(root, folder) : root,
      levelsLeft,
    );
    const entries = folder ? listed.map((entry) => ({ ...entry, name: joinPath(folder, entry.name) })) : listed;
    tree.push({ entries, complaints });
    const links = entries.filter(({ name, status }) => status.kind === 'link' && isReached(name, recursion));
    if (!followsLinks || links.length === 0) continue;
    const snapshot = await inspect(target, { paths: links.map(({ path }) => ({ path })) });
    for (const { name, path } of links) {
      const { target: end, resolved } = snapshot.at(path);
      if (end?.kind !== 'directory') continue;
      if (depth === undefined && way.includes(resolved))
        throw new ModuleFailure(`The link ${path} leads in a circle. Name it in "ignore".`);
      pending.push({ folder: name, way: [...way, resolved] });
    }
  }
  return { entries: tree.flatMap((part) => part.entries), complaints: tree.flatMap((part) => part.complaints) };
}

/** What the recursion reaches in a folder of the host that serves as a model. */
async function reachedIn(target: Reader, folder: string, recursion: Recursion, followsLinks: boolean) {
  const { entries, complaints } = await listTree(target, folder, recursion, followsLinks);
  if (complaints.length > 0) throw new ModuleFailure(`Could not read all of ${folder}: ${complaints[0]}`);
  const reached = entries.filter(({ name }) => isReached(name, recursion));
  checkCount(folder, reached.length, recursion);
  return reached;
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
  checkCount(source, entries.length - 1, recursion);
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
  const reached = await reachedIn(target, source, recursion, followsLinks);
  const snapshot = await look(reached.map((entry) => entry.path));
  return [root, ...reached.map((entry) => copyOf(joinPath(path, entry.name), snapshot.at(entry.path), followsLinks))];
}

/** What the source asks for, starting with the resource's own path. Each folder comes before what it holds. */
export async function sourceEntries(host: Host, request: SourceRequest): Promise<Entry[]> {
  const merged = new Map<string, Entry>();
  for (const source of request.sources) {
    const isOnHost = source.startsWith('/');
    const found = isOnHost ? undefined : request.findFile(source);
    const entries = isOnHost
      ? await hostEntries(host, source, request)
      : found && (await controllerEntries(host, found, request));
    if (!entries) continue;
    if (!request.takesAll || !request.recursion) return entries;
    for (const entry of entries) {
      const hasPlace = entry.path === request.path || merged.get(folderOf(entry.path))?.kind === 'directory';
      if (hasPlace && !merged.has(entry.path)) merged.set(entry.path, entry);
    }
  }
  if (merged.size > 0) return [...merged.values()];
  throw new ModuleFailure(`Could not retrieve information from source(s) ${request.sources.join(', ')}`);
}

/**
 * With `recurse`, Puppet makes no link to `model`, but folders like its own with a link to each file. Undefined if
 * there is no such model.
 */
export async function linkTreeEntries(
  { target }: Host,
  model: string,
  { path, recursion, followsLinks }: SourceRequest,
): Promise<Entry[] | undefined> {
  if (!recursion || !model.startsWith('/')) return undefined;
  const state = (await inspect(target, { paths: [{ path: model }] })).at(model);
  const found = followsLinks ? state.target : state.own;
  if (!found) return undefined;
  // Puppet purges whatever has no source, these links too.
  const isFilled = found.kind === 'directory' && !recursion.purges;
  const reached = isFilled ? await reachedIn(target, model, recursion, followsLinks) : [];
  const holders = new Set(reached.map((entry) => folderOf(entry.path)));
  const inner = reached.map(({ name, path: original, status }): Entry => {
    const isFolder = status.kind === 'directory' || holders.has(original);
    return { path: joinPath(path, name), ...(isFolder ? { kind: 'directory' } : { kind: 'link', target: original }) };
  });
  return [{ path, kind: 'directory' }, ...inner];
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
  const { entries } = await listTree(target, root, recursion, followsLinks);
  checkCount(root, entries.filter(({ name }) => isReached(name, recursion)).length, recursion);
  const named = new Map(wanted.map(({ path, kind }) => [path, kind ?? 'directory']));
  // What lies in a folder that the source replaces goes with that folder.
  const isReplaced = (path: string) => lineage(path).some((above) => (named.get(above) ?? 'directory') !== 'directory');
  const unnamed = entries.filter(({ path }) => !named.has(path) && !isReplaced(path));
  const strays = new Set(unnamed.filter((entry) => isReached(entry.name, recursion) && isOwn(entry)));
  // A link in the folder's place is replaced, and what it leads to is none of this resource's business.
  if (strays.size === 0 || (!followsLinks && (await target.read(sh`[ -L ${root} ]`)).rc === 0)) return [];
  const holdsKept = new Set(unnamed.flatMap((entry) => (strays.has(entry) ? [] : lineage(entry.path))));
  return [...strays].map(({ path, status }) => ({
    path,
    // What is kept behind a link outlives the link.
    kind: recursion.purges && (status.kind === 'link' || !holdsKept.has(path)) ? 'absent' : undefined,
    isStray: true,
  }));
}
