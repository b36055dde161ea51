// Reads the folders of one side a level at a time, so that a tree costs round trips by its depth and not by its size.
import { joinPath } from '../../host/files/names.ts';
import type { Entry, Side } from './api.ts';
import type { Filter } from './filter.ts';
import { asBytes } from './wildcards.ts';

/** An entry by its name in the transfer, whose top is `.` or the source's last name. */
export interface Named {
  readonly name: string;
  readonly entry: Entry;
}

export const nameIn = (folder: string, name: string): string => (folder === '.' ? name : `${folder}/${name}`);
export const pathOf = (root: string, name: string): string => (name === '.' ? root : joinPath(root, name));
export const isFolder = (entry: Entry | undefined): boolean => entry?.kind === 'directory';

/** As rsync lists a folder: its files and then its folders, each by their bytes. */
export function inListOrder<Item extends Named>(items: readonly Item[]): Item[] {
  const keyOf = ({ name, entry }: Named) => (isFolder(entry) ? `1${asBytes(name)}/` : `0${asBytes(name)}`);
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
}

/** What each folder that can be read holds. Entries in `known`, by path, are not asked for again. */
export async function readFolders(
  side: Side,
  root: string,
  folders: readonly string[],
  known: ReadonlyMap<string, Entry> = new Map(),
): Promise<Map<string, Named[]>> {
  const listed = await side.list(folders.map((name) => pathOf(root, name)));
  const names = folders.flatMap((folder) => {
    const inside = listed.get(pathOf(root, folder));
    return inside ? [[folder, inside.map((name) => nameIn(folder, name))] as const] : [];
  });
  const paths = names.flatMap(([, inside]) => inside.map((name) => pathOf(root, name)));
  const found = await side.look(paths.filter((path) => !known.has(path)));
  const withEntry = (name: string) => {
    const entry = known.get(pathOf(root, name)) ?? found.get(pathOf(root, name));
    return entry ? [{ name, entry }] : [];
  };
  return new Map(names.map(([folder, inside]) => [folder, inside.flatMap(withEntry)]));
}

/** The texts of the files of rules in these folders, by name. */
export async function readRuleFiles(
  side: Side,
  root: string,
  contents: ReadonlyMap<string, readonly Named[]>,
  { fileNames }: Filter,
): Promise<Map<string, string>> {
  const names = [...contents].flatMap(([folder, inside]) =>
    fileNames.map((file) => nameIn(folder, file)).filter((wanted) => inside.some(({ name }) => name === wanted)),
  );
  const texts = await side.read(names.map((name) => pathOf(root, name)));
  return new Map(names.map((name) => [name, texts.get(pathOf(root, name)) ?? '']));
}
