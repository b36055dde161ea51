import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder } from '../../utilities/files.ts';
import { Float, toDict } from '../../values/plain.ts';
import { compilePattern } from '../../values/regex.ts';
import type { Dict } from '../../values/value.ts';
import { accountName, findControllerFile, statusOf } from '../controller-files.ts';
import { nullable, text } from '../filters/signature.ts';
import type { Lookup, LookupContext } from '../plugin.ts';
import { readOptions } from './options.ts';

function describe(root: string, path: string, context: LookupContext): Dict[] {
  const full = join(root, path);
  const status = lstatSync(full);
  const state = status.isSymbolicLink() ? 'link' : status.isDirectory() ? 'directory' : 'file';
  if (state === 'file' && !status.isFile()) return [];
  const { uid, gid, size } = status;
  const src = state === 'link' ? readlinkSync(full) : state === 'file' ? full : undefined;
  const mode = `0${(status.mode & 0o7777).toString(8).padStart(3, '0')}`;
  const times = { mtime: new Float(status.mtimeMs / 1000), ctime: new Float(status.ctimeMs / 1000) };
  return [
    toDict({
      root,
      path,
      state,
      src,
      uid,
      gid,
      owner: accountName('passwd', uid, context),
      group: accountName('group', gid, context),
      mode,
      size,
      ...times,
    }),
  ];
}

/** A folder's subfolders, then its files, then what the subfolders hold. Links are not followed. */
function walk(root: string, folder: string, isExcluded: (name: string) => boolean): string[] {
  const paths = listFolder(join(root, folder))
    .filter((name) => !isExcluded(name))
    .map((name) => join(folder, name));
  const folders = paths.filter((path) => statusOf(join(root, path))?.isDirectory());
  const inside = folders
    .filter((path) => !lstatSync(join(root, path)).isSymbolicLink())
    .flatMap((path) => walk(root, path, isExcluded));
  return [...new Set([...folders, ...paths]), ...inside];
}

/** Of several trees, the first that holds a path provides it. */
function listTrees(names: readonly string[], exclude: string | undefined, context: LookupContext): Dict[] {
  const isExcluded = (name: string) => Boolean(exclude && compilePattern(exclude).match(name));
  const entries = new Map<string, Dict[]>();
  for (const name of names) {
    const ownName = name.endsWith('/') ? '' : basename(name);
    const parent = findControllerFile(ownName ? dirname(name) : name, 'files', context);
    const root = parent && `${parent.replace(/\/$/, '')}/${ownName}`;
    if (!root || !statusOf(root)?.isDirectory()) continue;
    for (const path of walk(root, '', isExcluded)) {
      if (!entries.has(path)) entries.set(path, describe(root, path, context));
    }
  }
  return [...entries.values()].flat();
}

export const filetree: Lookup = (terms, options, context) => {
  const { exclude } = readOptions({ exclude: nullable(text) }, options);
  const names = terms.map((term) => text(term, 'a term'));
  const entries = context.observe(`trees ${JSON.stringify([names, exclude])}`, () =>
    listTrees(names, exclude, context),
  );
  return entries.map((entry) => new Map(entry));
};
