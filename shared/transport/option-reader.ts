import type { Environment } from '../config/option.ts';
import type { Settings } from '../config/settings.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { parseBoolean, typeName, type Value } from '../values/value.ts';

export type Variable = (name: string) => Value | undefined;

/** The value of the first of these variables that is set. */
export function first(variable: Variable, ...names: string[]): Value | undefined {
  for (const name of names) {
    const value = variable(name);
    if (value !== undefined && value !== null) return value;
  }
  return undefined;
}

export function text(what: string, value: Value | undefined): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'object') return String(value);
  throw new DroverError(`The ${what} must be text, not a ${typeName(value)}.`);
}

export function wholeNumber(what: string, value: Value | undefined, largest: number): number | undefined {
  const written = text(what, value)?.trim();
  if (!written) return undefined;
  if (/^\d+$/.test(written) && Number(written) <= largest) return Number(written);
  throw new DroverError(`The ${what} must be a whole number up to ${largest}, not "${written}".`);
}

export function flag(what: string, value: Value | undefined): boolean | undefined {
  if (value === undefined || value === null) return undefined;
  const parsed = parseBoolean(value);
  if (parsed === undefined) throw new DroverError(`${what} must be true or false, not "${text(what, value)}".`);
  return parsed;
}

/**
 * Reads a connection plugin's options. `places` lists where one may be set, the strongest first: variables, then
 * environment variables, in capitals, then `section.key` of ansible.cfg.
 */
export function optionReader(variable: Variable, settings: Settings, env: Environment) {
  function valueAt(place: string): Value | undefined {
    if (place.includes('.')) return settings.connectionOptions?.get(place);
    return place === place.toUpperCase() ? env[place] : variable(place);
  }
  const read =
    <T>(convert: (what: string, value: Value | undefined) => T) =>
    (places: string): T => {
      const names = places.split(' ');
      return convert(`value of ${names[0]}`, first(valueAt, ...names));
    };
  return {
    text: read(text),
    flag: read((what, value) => (value === '' ? undefined : flag(what, value))),
    seconds: read((what, value) => wholeNumber(what, value, 2_000_000)),
    pairs: read((what, value): [string, string][] => {
      if (value === undefined) return [];
      if (!(value instanceof Map)) throw new DroverError(`The ${what} must be a dictionary, not a ${typeName(value)}.`);
      return [...value].map(([name, entry]) => [text(what, name) ?? '', text(what, entry) ?? '']);
    }),
  };
}

export type OptionReader = ReturnType<typeof optionReader>;
