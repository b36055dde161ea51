import { homedir } from 'node:os';
import { posix } from 'node:path';
import { strip } from '../../../values/strings.ts';
import { tuple, type Value } from '../../../values/value.ts';
import { localAccounts, matchControllerFiles, realPath } from '../../controller-files.ts';
import type { Filter, WorldContext } from '../../plugin.ts';
import { define, list, nullable, refuse, text } from '../signature.ts';

const homeOf = (user: string, context: WorldContext): string | undefined =>
  localAccounts('passwd', context).find(([name]) => name === user)?.[5];

const expandUser = (path: string, context: WorldContext): string =>
  path.replace(/^~([^/]*)(.*)/s, (_, user: string, tail: string) => {
    const home = user ? homeOf(user, context) : (context.environment.env.HOME ?? homedir());
    return home === undefined ? path : home.replace(/\/+$/, '') + tail || '/';
  });

const expandVariables = (path: string, env: Readonly<Record<string, string>>): string =>
  path.replace(/\$(?:(\w+)|\{([^}]*)\})/g, (written, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? '';
    return Object.hasOwn(env, name) ? (env[name] ?? '') : written;
  });

function normalize(path: string): string {
  const normal = posix.normalize(path).replace(/(?<=.)\/$/s, '');
  return /^\/\/(?!\/)/.test(path) ? `/${normal}` : normal;
}

/** An absolute part starts the path anew. */
function joinPaths(paths: string[]): string {
  const parts = paths.slice(
    Math.max(
      0,
      paths.findLastIndex((path) => path.startsWith('/')),
    ),
  );
  const needsSlash = (part: string, index: number) => index < parts.length - 1 && part !== '' && !part.endsWith('/');
  return parts.map((part, index) => (needsSlash(part, index) ? `${part}/` : part)).join('');
}

function pathList(value: Value, what: string): string[] {
  const paths = list(value, what).map((path) => text(path, 'each path'));
  return paths.length > 0 ? paths : refuse('the list of paths is empty');
}

function commonPath(paths: string[]): string {
  const roots = new Set(paths.map((path) => (path.startsWith('/') ? '/' : '')));
  if (roots.size > 1) refuse('absolute and relative paths cannot be mixed');
  const [first = [], ...others] = paths.map((path) => path.split('/').filter((part) => part !== '' && part !== '.'));
  const end = first.findIndex((part, index) => others.some((parts) => parts[index] !== part));
  return [...roots].join('') + (end < 0 ? first : first.slice(0, end)).join('/');
}

function splitDrive(path: string): [drive: string, rest: string] {
  const [drive = ''] = /^[\\/]{2}(?:\?[\\/]unc[\\/])?[^\\/]*(?:[\\/][^\\/]*)?|^[^\\/]:/is.exec(path) ?? [];
  return [drive, path.slice(drive.length)];
}

function splitWindowsPath(path: string): [folder: string, name: string] {
  const [drive, rest] = splitDrive(path);
  const cut = Math.max(rest.lastIndexOf('/'), rest.lastIndexOf('\\')) + 1;
  return [drive + (strip(rest.slice(0, cut), 'end', '\\/') || rest.slice(0, Math.min(cut, 1))), rest.slice(cut)];
}

function splitExtension(path: string): Value {
  const name = path.slice(path.lastIndexOf('/') + 1).replace(/^\.+/, '');
  const extension = name.includes('.') ? name.slice(name.lastIndexOf('.')) : '';
  return tuple([path.slice(0, path.length - extension.length), extension]);
}

export const pathFilters: Record<string, Filter> = {
  basename: define(text, {}, (path) => path.slice(path.lastIndexOf('/') + 1)),
  dirname: define(text, {}, (path) => path.slice(0, path.lastIndexOf('/') + 1).replace(/(?<=[^/])\/+$/, '')),
  splitext: define(text, {}, splitExtension),
  normpath: define(text, {}, normalize),
  realpath: define(text, {}, (path, _, context) => context.observe(`realpath ${path}`, () => realPath(path))),
  relpath: define(text, { start: nullable(text) }, (path, { start = '.' }) =>
    path === '' ? refuse('the path is empty') : posix.relative(start, path) || '.',
  ),
  expanduser: define(text, {}, (path, _, context) => expandUser(path, context)),
  expandvars: define(text, {}, (path, _, { environment }) => expandVariables(path, environment.env)),
  path_join: define((value, what) => pathList(typeof value === 'string' ? [value] : value, what), {}, joinPaths),
  commonpath: define(pathList, {}, commonPath),
  fileglob: define(text, {}, (pattern, _, context) => matchControllerFiles(pattern, context)),
  win_basename: define(text, {}, (path) => splitWindowsPath(path)[1]),
  win_dirname: define(text, {}, (path) => splitWindowsPath(path)[0]),
  win_splitdrive: define(text, {}, (path) => tuple(splitDrive(path))),
};
