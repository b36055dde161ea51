import { DroverError } from '../utilities/diagnostic.ts';
import { userPath } from '../utilities/files.ts';
import { unquote } from '../utilities/words.ts';
import { parseBoolean } from '../values/value.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Reading {
  /** What relative paths start from: the file's folder, or else the current one. */
  readonly base: string;
  readonly cwd: string;
  readonly env: Environment;
  warn(message: string): void;
}

export type Reader<T> = (written: string, reading: Reading) => T;

export interface Option<T> {
  /** What `ansible-config` and the `config` lookup call it. */
  readonly name: string;
  /** `section.key` names and environment variables. Of several, the last one set wins. */
  readonly keys: readonly string[];
  readonly variables: readonly string[];
  readonly read: Reader<T>;
  /** The default as it would be written. `$ANSIBLE_HOME` is that setting. */
  readonly fallback: string | undefined;
}

/** `names` is Ansible's name, then the keys (in `[defaults]` unless dotted), then the variables without `ANSIBLE_`. */
export function option<T>(names: string, read: Reader<T>, fallback: string): Option<T>;
export function option<T>(names: string, read: Reader<T>): Option<T | undefined>;
export function option<T>(names: string, read: Reader<T>, fallback?: string): Option<T | undefined> {
  const [name = '', ...places] = names.split(' ');
  const isVariable = (place: string) => place === place.toUpperCase();
  return {
    name,
    keys: places.filter((place) => !isVariable(place)).map((key) => (key.includes('.') ? key : `defaults.${key}`)),
    variables: places.filter(isVariable).map((variable) => `ANSIBLE_${variable}`),
    read,
    fallback,
  };
}

/** Expands `~` and `$NAME`, and makes the path absolute. */
export function expandPath(written: string, base: string, env: Environment): string {
  const expanded = written.replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, bare, braced) => env[bare ?? braced] ?? whole);
  return userPath(expanded, { cwd: base, env });
}

export const text: Reader<string> = (written) => unquote(written);
export const optionalText: Reader<string | undefined> = (written) => unquote(written) || undefined;

export const flag: Reader<boolean> = (written, { warn }) => {
  const value = parseBoolean(written);
  if (value === undefined && written !== '') warn(`"${written}" is not a boolean and counts as false`);
  return value ?? false;
};

export const count: Reader<number> = (written) => {
  if (/^\s*\+?\d+(\.0*)?\s*$/.test(written)) return Number(written);
  const remedy = written.includes('#') ? 'A comment after a value starts with ";".' : undefined;
  throw new DroverError(`"${written}" is not a whole number`, { remedy });
};

export const list: Reader<readonly string[]> = (written) =>
  written
    .split(',')
    .map((item) => unquote(item.trim()))
    .filter(Boolean);

const absolute: Reader<string> = (written, { base, cwd, env }) =>
  expandPath(written.replaceAll('{{CWD}}', cwd), base, env);

export const path: Reader<string | undefined> = (written, reading) =>
  written ? absolute(unquote(written), reading) : undefined;

export const paths =
  (separator: string): Reader<readonly string[]> =>
  (written, reading) =>
    written
      .split(separator)
      .filter((item) => item.trim() !== '')
      .map((item) => absolute(item.trim(), reading));

export const oneOf =
  <const T extends string>(...choices: T[]): Reader<T> =>
  (written) => {
    const choice = choices.find((candidate) => candidate === unquote(written));
    if (choice !== undefined) return choice;
    throw new DroverError(`"${written}" is not supported`, { remedy: `Use one of: ${choices.join(', ')}.` });
  };

/** Plugins that come with Ansible go by their short names. */
export const shortPluginName = (name: string): string => name.replace(/^ansible\.(builtin|legacy)\./, '');
