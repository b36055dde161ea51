import { dirname, resolve } from 'node:path';
import { parseJson } from '../../formats/json.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import type { Environment } from '../environment.ts';
import { asList, PuppetObject } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { parseRubyYaml, refuseUnquoted } from '../values/yaml.ts';

/** One entry of a hierarchy. Its texts still hold their `%{...}`. */
export interface Level {
  readonly folder: string;
  readonly datadir: string;
  readonly paths: readonly string[];
  readonly globs: readonly string[];
  /** A variable that holds a list, a name for each element, and a path that uses that name. */
  readonly mapped: readonly string[];
  read(text: string, file: string): Dict;
}

interface HieraConfig {
  readonly hierarchy: readonly Level[];
  readonly defaultHierarchy: readonly Level[];
}

function asData(data: Value, file: string): Dict {
  if (data === null || isDict(data)) return data ?? new Map();
  throw new DroverError(`${file} does not contain a hash`, { remedy: 'Write it as "key: value" pairs.' });
}

/** A date or a symbol in a data file. It is refused only if its key is looked up. */
export class Unquoted extends PuppetObject {
  readonly typeName = 'Unquoted';

  constructor(private readonly text: string) {
    super();
  }

  toText(): never {
    return refuseUnquoted(this.text);
  }
}

const yamlData = (text: string, file: string): Dict =>
  asData(
    parseRubyYaml(text, file, (unquoted) => new Unquoted(unquoted)),
    file,
  );
const jsonData = (text: string, file: string): Dict => asData(parseJson(text, { file }), file);

const backends = new Map([
  ['data_hash: yaml_data', yamlData],
  ['data_hash: json_data', jsonData],
]);
const backendKeys = ['data_hash', 'lookup_key', 'data_dig', 'hiera3_backend'];
const locationKeys = ['path', 'paths', 'glob', 'globs', 'mapped_paths'];
const levelKeys = ['name', 'datadir', 'options', ...locationKeys, ...backendKeys];

function checkKeys(hash: Dict, known: readonly string[]): void {
  const unknown = [...hash.keys()].find((key) => !known.includes(toText(key)));
  if (unknown === undefined) return;
  throw new DroverError(`The Hiera configuration has the unrecognized key '${toText(unknown)}'`, {
    at: positionOf(hash, unknown),
    remedy: `Use one of: ${known.join(', ')}.`,
  });
}

function backendOf(hash: Dict): string | undefined {
  const key = backendKeys.find((name) => hash.has(name));
  return key && `${key}: ${toText(hash.get(key) ?? null)}`;
}

function readLevel(level: Dict, defaults: Dict, folder: string): Level {
  const backend = backendOf(level) ?? backendOf(defaults) ?? 'data_hash: yaml_data';
  const read = backends.get(backend);
  if (!read) {
    const remedy = 'Use "data_hash: yaml_data" or "data_hash: json_data".';
    throw new DroverError(`The Hiera back end "${backend}" is not supported`, { at: positionOf(level), remedy });
  }
  checkKeys(level, levelKeys);
  if (locationKeys.filter((key) => level.has(key)).length !== 1) {
    throw new DroverError(`A level of the hierarchy needs exactly one of ${locationKeys.join(', ')}`, {
      at: positionOf(level),
    });
  }
  const texts = (...keys: string[]) => keys.flatMap((key) => asList(level.get(key) ?? [])).map(toText);
  const datadir = toText(level.get('datadir') ?? defaults.get('datadir') ?? 'data');
  return {
    folder,
    datadir,
    paths: texts('path', 'paths'),
    globs: texts('glob', 'globs'),
    mapped: texts('mapped_paths'),
    read,
  };
}

function readConfig(path: string, environment: Environment): HieraConfig {
  const config = environment.read(path, yamlData);
  const at = positionOf(config);
  if (config.get('version') !== 5n) {
    throw new DroverError(`${environment.shown(path)} is not a Hiera 5 configuration`, {
      at,
      remedy: 'Convert it to "version: 5".',
    });
  }
  checkKeys(config, ['version', 'defaults', 'hierarchy', 'default_hierarchy', 'plan_hierarchy']);
  const defaults = config.get('defaults') ?? new Map();
  const levels = (list: Value) => {
    if (isDict(defaults) && isList(list) && list.every(isDict))
      return list.map((l) => readLevel(l, defaults, dirname(path)));
    throw new DroverError('In a Hiera configuration, "defaults" is a hash and "hierarchy" a list of hashes', { at });
  };
  return {
    hierarchy: levels(config.get('hierarchy') ?? [new Map([['path', 'common.yaml']])]),
    defaultHierarchy: levels(config.get('default_hierarchy') ?? []),
  };
}

export const loadConfig = (path: string, environment: Environment): HieraConfig =>
  environment.remember(`hiera ${path}`, () => readConfig(path, environment));

/** The folders that hold all the data, whatever the variables are. */
export const dataFolders = (path: string, environment: Environment): string[] =>
  loadConfig(path, environment).hierarchy.map(({ folder, datadir }) =>
    resolve(folder, datadir.replace(/[^/]*%\{.*/s, '')),
  );
