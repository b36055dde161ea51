import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { isVaulted } from '../../formats/vault.ts';
import { refuseUnknown } from '../../utilities/left-out.ts';
import { isFile, realPath, statusOf } from '../controller-files.ts';
import { define, refuse, required, text } from '../filters/signature.ts';
import type { Test } from '../plugin.ts';
import { named } from './aliases.ts';

function pathTest(names: string, holds: (path: string) => boolean | undefined): Record<string, Test> {
  function look(path: string): boolean {
    if (holds(path)) return true;
    if (!statusOf(path, lstatSync)) refuseUnknown(path);
    return false;
  }
  const test = define(text, {}, (path, _, context) => context.observe(`${names} ${path}`, () => look(path)));
  return named(names, test);
}

const existing = (path: string): Stats => statusOf(path) ?? refuse(`the file '${path}' cannot be read`);
const areSame = (a: Stats, b: Stats): boolean => a.dev === b.dev && a.ino === b.ino;

function isMountPoint(path: string): boolean {
  const own = statusOf(path, lstatSync);
  if (!own || own.isSymbolicLink()) return false;
  const parent = statusOf(realPath(`${path}/..`));
  return parent !== undefined && (own.dev !== parent.dev || areSame(own, parent));
}

const sameFile = define(text, { f2: required(text) }, (path, { f2 }, context) =>
  context.observe(`same ${path}\0${f2}`, () => areSame(existing(path), existing(f2))),
);

export const fileTests: Record<string, Test> = {
  ...pathTest('directory is_dir', (path) => statusOf(path)?.isDirectory()),
  ...pathTest('file is_file', isFile),
  ...pathTest('link is_link', (path) => statusOf(path, lstatSync)?.isSymbolicLink()),
  ...pathTest('abs is_abs', (path) => path.startsWith('/')),
  ...pathTest('mount is_mount', isMountPoint),
  ...pathTest('exists', (path) => statusOf(path) !== undefined),
  ...pathTest('link_exists', (path) => statusOf(path, lstatSync) !== undefined),
  ...pathTest('vaulted_file', (path) =>
    existing(path).isFile() ? isVaulted(readFileSync(path)) : refuse(`'${path}' is not a file`),
  ),
  ...named('same_file is_same_file', sameFile),
};
