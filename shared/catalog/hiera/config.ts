import { basename, dirname, resolve } from 'node:path';
import { parseJson } from '../../formats/json.ts';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import type { Environment } from '../environment.ts';
import { asList, PuppetObject } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { parseRubyYaml, refuseUnquoted } from '../values/yaml.ts';

/** A function that gives the data. */
export interface Backend {
  readonly kind: string;
  readonly name: string;
}

type Reader = (text: string, file: string) => Dict;

/** One entry of a hierarchy. Its texts still hold their `%{...}`. */
export interface Level {
  readonly folder: string;
  readonly datadir: string;
  readonly paths: readonly string[];
  readonly globs: readonly string[];
  /** A variable that holds a list, a name for each element, and a path that uses that name. */
  readonly mapped: readonly string[];
  readonly uris: readonly string[];
  /** False for a function that needs no location. */
  readonly hasLocations: boolean;
  readonly backend: Backend | Reader;
  /** Its files may hold eyaml's `ENC[...]`. */
  readonly isEncrypted: boolean;
  readonly options: Dict;
  readonly moduleName: string | undefined;
  readonly at: Position;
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

const eyaml = 'lookup_key: eyaml_lookup_key';
const readers = new Map([
  [eyaml, yamlData],
  ['data_hash: yaml_data', yamlData],
  ['data_hash: json_data', jsonData],
]);
const backendKeys = ['data_hash', 'lookup_key', 'data_dig', 'hiera3_backend'];
const locationKeys = ['path', 'paths', 'glob', 'globs', 'mapped_paths', 'uri', 'uris'];
const levelKeys = ['name', 'datadir', 'options', ...locationKeys, ...backendKeys];

function checkKeys(hash: Dict, known: readonly string[]): void {
  const unknown = [...hash.keys()].find((key) => !known.includes(toText(key)));
  if (unknown === undefined) return;
  throw new DroverError(`The Hiera configuration has the unrecognized key '${toText(unknown)}'`, {
    at: positionOf(hash, unknown),
    remedy: `Use one of: ${known.join(', ')}.`,
  });
}

function backendOf(hash: Dict): Backend | undefined {
  const kind = backendKeys.find((name) => hash.has(name));
  return kind === undefined ? undefined : { kind, name: toText(hash.get(kind) ?? null) };
}

function readLevel(level: Dict, defaults: Dict, config: string, environment: Environment): Level {
  const at = positionOf(level) ?? { file: environment.shown(config), line: 1, column: 1 };
  const backend = backendOf(level) ?? backendOf(defaults) ?? { kind: 'data_hash', name: 'yaml_data' };
  const written = `${backend.kind}: ${backend.name}`;
  if (backend.kind === 'hiera3_backend' || backend.name === 'hocon_data') {
    const remedy = 'Use yaml_data, json_data, eyaml_lookup_key, or a function of a module.';
    throw new DroverError(`The Hiera back end "${written}" is not supported`, { at, remedy });
  }
  checkKeys(level, levelKeys);
  const reader = readers.get(written);
  const allowed = locationKeys.filter((key) => !(reader && key.startsWith('uri')));
  const given = locationKeys.filter((key) => level.has(key));
  if (given.length > 1 || (reader && !allowed.includes(given[0] ?? ''))) {
    throw new DroverError(`A level of the hierarchy needs exactly one of ${allowed.join(', ')}`, { at });
  }
  const options = level.get('options') ?? defaults.get('options') ?? new Map();
  if (!isDict(options)) throw new DroverError('The "options" of a level of the hierarchy must be a hash', { at });
  const folder = dirname(config);
  const texts = (...keys: string[]) => keys.flatMap((key) => asList(level.get(key) ?? [])).map(toText);
  const datadir = toText(level.get('datadir') ?? defaults.get('datadir') ?? 'data');
  return {
    folder,
    datadir,
    paths: texts('path', 'paths'),
    globs: texts('glob', 'globs'),
    mapped: texts('mapped_paths'),
    uris: texts('uri', 'uris'),
    hasLocations: given.length > 0,
    backend: reader ?? backend,
    isEncrypted: written === eyaml,
    options,
    moduleName: environment.hieraConfigs.includes(config) ? undefined : basename(folder),
    at,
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
      return list.map((l) => readLevel(l, defaults, path, environment));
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
