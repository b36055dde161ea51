import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { DroverError } from '../../utilities/diagnostic.ts';
import { globFiles } from '../../utilities/glob.ts';
import type { Value } from '../../values/value.ts';
import { asList } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import type { Level } from './config.ts';

/** Reads `%{key}`. The variables in `own` come before all others. */
type ReadVariable = (key: string, own?: ReadonlyMap<string, Value>) => Value;

/** `{a,b}` in a pattern stands for each of its choices. */
function expandBraces(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}]*)\}(.*)$/s.exec(pattern) ?? [];
  return choices === undefined
    ? [pattern]
    : choices.split(',').flatMap((choice) => expandBraces(before + choice + after));
}

const quoteGlob = (text: string): string => text.replace(/[*?[]/g, '[$&]');

/** A folder and those below it. Hidden and linked ones are left out. */
const foldersIn = (folder: string): string[] => [
  folder,
  ...globFiles(`${quoteGlob(folder)}/*`).flatMap((path) => (lstatSync(path).isDirectory() ? foldersIn(path) : [])),
];

/** Ruby's `Dir.glob`, in which a part `**` stands for any number of folders. */
function matchingFiles(pattern: string): string[] {
  const [, before, after] = /^(.*?)\/\*\*\/(.*)$/s.exec(pattern) ?? [];
  if (before === undefined) return globFiles(pattern);
  const folders = globFiles(before).flatMap(foldersIn);
  const found = folders.flatMap((folder) => matchingFiles(`${quoteGlob(folder)}/${after}`));
  // Sorted part by part, so that what a folder holds comes right after its name.
  return found
    .map((path) => path.replaceAll('/', '\0'))
    .sort()
    .map((path) => path.replaceAll('\0', '/'));
}

/** A host's facts choose among the data files, and must not lead out of them. */
function pathPart(name: string, value: Value): string {
  const text = toText(value);
  if (!text.split('/').includes('..')) return text;
  throw new DroverError(`%{${name}} holds "..", which would lead out of Hiera's data folder`);
}

/** The paths that a level stands for, in order. They need not exist. */
export function locationsOf({ folder, datadir, paths, globs, mapped }: Level, variable: ReadVariable): string[] {
  const place = (path: string, own?: ReadonlyMap<string, Value>, quote = (text: string) => text) => {
    const fill = (text: string) =>
      text.replace(/%\{([^}]*)\}/g, (_, name: string) => quote(pathPart(name, variable(name.trim(), own))));
    return resolve(folder, fill(datadir), fill(path).replace(path.startsWith('/') ? '' : /^\/+/, ''));
  };
  const [list, name = '', template = ''] = mapped;
  return [
    ...paths.map((path) => place(path)),
    ...globs.flatMap((glob) => expandBraces(place(glob, undefined, quoteGlob))).flatMap(matchingFiles),
    ...asList((list && variable(list)) ?? []).map((item) => place(template, new Map([[name, item]]))),
  ];
}
