import { readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { posix } from 'node:path';
import { isVaulted } from '../formats/vault.ts';
import { decodeText } from '../utilities/bytes.ts';
import { readSourceFile } from '../utilities/files.ts';
import { globFiles } from '../utilities/glob.ts';
import { refuseLeftOut, refuseUnknown } from '../utilities/left-out.ts';
import type { WorldContext } from './plugin.ts';
import { expandHome, findInSearchPath } from './search.ts';

/** As in Python's `os.path`, a path that cannot be read counts as missing. */
export function statusOf(path: string, read: (path: string) => Stats = statSync): Stats | undefined {
  refuseLeftOut(path);
  try {
    return read(path);
  } catch {
    return undefined;
  }
}

export const isFile = (path: string): boolean => statusOf(path)?.isFile() ?? false;

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

const maxLinks = 40;

/** Resolves the links that exist, and keeps the rest of the path as written. */
export function realPath(path: string): string {
  const pending = (path.startsWith('/') ? path : `${process.cwd()}/${path}`).split('/').reverse();
  let resolved = '/';
  let links = 0;
  for (let part = pending.pop(); part !== undefined; part = pending.pop()) {
    const next = posix.resolve(resolved, part);
    const target = links < maxLinks ? linkTarget(next) : undefined;
    if (target === undefined) resolved = next;
    else {
      links++;
      pending.push(...target.split('/').reverse());
      if (target.startsWith('/')) resolved = '/';
    }
  }
  return resolved;
}

/** `folder` is `files`, `templates` or `vars`. */
export const findControllerFile = (name: string, folder: string, context: WorldContext): string | undefined =>
  context.observe(
    `find ${folder} ${name}`,
    () => findInSearchPath(context.environment.searchPath, folder, name) ?? refuseUnknown(expandHome(name)),
  );

export const matchControllerFiles = (pattern: string, context: WorldContext): string[] => [
  ...context.observe(`glob ${pattern}`, () => {
    const files = globFiles(pattern).filter(isFile);
    if (files.length === 0) refuseUnknown(pattern);
    return files;
  }),
];

/** The text of a file, decrypted if it is a vault. */
export function readControllerFile(path: string, context: WorldContext): string {
  const text = context.observe(`read ${path}`, () => decodeText(readSourceFile(path)));
  return isVaulted(text) ? context.environment.decrypt(text, { file: path, line: 1, column: 1 }) : text;
}

/** The fields of each local user or group. */
export function localAccounts(database: 'passwd' | 'group', context: WorldContext): readonly string[][] {
  const path = `/etc/${database}`;
  const lines = () => (isFile(path) ? readFileSync(path, 'utf8').split('\n') : []);
  return context.observe(`accounts ${database}`, () => lines().map((line) => line.split(':')));
}

/** The name of a local user or group, or else its number. */
export const accountName = (database: 'passwd' | 'group', id: number, context: WorldContext): string | bigint =>
  localAccounts(database, context).find((fields) => fields[2] === String(id))?.[0] ?? BigInt(id);
