import { extname, join } from 'node:path';
import { formatPosition, ParseError, type Position } from '../utilities/diagnostic.ts';
import {
  isFolder,
  type LoadListener,
  listFolder,
  readSourceFile,
  sourceFileText,
  statIfPresent,
} from '../utilities/files.ts';
import { isTruthy } from '../values/compare.ts';
import { positionOf } from '../values/positions.ts';
import { type Dict, isDict, isList, typeName, type Value } from '../values/value.ts';
import { JsonError, parseJson } from './json.ts';
import { isVaulted, type Vault } from './vault.ts';
import { parseYaml, type YamlOptions } from './yaml.ts';

export const dataExtensions = ['.yml', '.yaml', '.json'];

/** JSON comes first, because YAML 1.1 reads some of it differently: `1e3` is text there. */
export function parseData(text: string, options: YamlOptions): Value {
  if (/^\s*[[{]/.test(text)) {
    try {
      return parseJson(text, { file: '<text>', ...options });
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
    }
  }
  return parseYaml(text, options);
}

interface LoaderOptions {
  readonly onLoad?: LoadListener | undefined;
  readonly warn?: (message: string) => void;
  readonly duplicateDictKey?: 'warn' | 'error' | 'ignore';
}

/** Reads the project's own files. What it returns is shared: never change it. */
export class DataLoader {
  private readonly loaded = new Map<string, { version: string; value: Value }>();

  constructor(
    readonly vault: Vault,
    private readonly options: LoaderOptions = {},
  ) {}

  /** The file's text, decrypted if it is vaulted. */
  readText(path: string): string {
    const bytes = readSourceFile(path);
    this.options.onLoad?.(path, bytes);
    const text = sourceFileText(bytes, path);
    return isVaulted(text) ? sourceFileText(this.vault.decrypt(text, { file: path, line: 1, column: 1 }), path) : text;
  }

  load(path: string): Value {
    const stats = statIfPresent(path);
    const version = `${stats?.ino} ${stats?.size} ${stats?.mtimeMs} ${stats?.ctimeMs}`;
    const known = this.loaded.get(path);
    if (known?.version === version) return known.value;
    const value = this.parse(this.readText(path), path);
    this.loaded.set(path, { version, value });
    return value;
  }

  /** Reads YAML or JSON that the project's author wrote. */
  parse(text: string, file: string): Value {
    return parseData(text, { file, trusted: true, onDuplicateKey: (key, at) => this.reportDuplicate(key, at) });
  }

  /** An empty file has no variables. */
  loadVariables(path: string): Dict {
    const value = this.load(path);
    if (isDict(value)) return value;
    if (!isTruthy(value)) return new Map();
    throw new ParseError(`A file of variables must hold a mapping, not a ${typeName(value)}`, {
      at: (isList(value) ? positionOf(value) : undefined) ?? { file: path, line: 1, column: 1 },
      remedy: 'Write each variable as "name: value".',
    });
  }

  /** The first of NAME, NAME.yml, NAME.yaml and NAME.json in `folder`; if that is a folder, the files in it. */
  findVariableFiles(folder: string, name: string): string[] {
    for (const extension of ['', ...dataExtensions]) {
      const path = join(folder, name + extension);
      const stats = statIfPresent(path);
      if (stats) return stats.isDirectory() ? variableFilesIn(path, this) : [path];
    }
    return [];
  }

  /** The names in a folder of variable files, which need not exist. */
  listVariableFolder(folder: string): string[] {
    this.options.onLoad?.(`${folder}/`);
    return isFolder(folder) ? listFolder(folder) : [];
  }

  private reportDuplicate(key: Value, at: Position): void {
    const { duplicateDictKey = 'warn', warn } = this.options;
    const cause = `Found duplicate mapping key '${String(key)}'.`;
    if (duplicateDictKey === 'error') throw new ParseError(cause, { at, remedy: 'Remove one of the two.' });
    if (duplicateDictKey === 'warn') warn?.(`${formatPosition(at)}: ${cause} Using last defined value only.`);
  }
}

function variableFilesIn(folder: string, loader: DataLoader): string[] {
  return loader.listVariableFolder(folder).flatMap((name) => {
    if (name.startsWith('.') || name.endsWith('~')) return [];
    const path = join(folder, name);
    const extension = extname(name);
    if (extension !== '' && !dataExtensions.includes(extension)) return [];
    const stats = statIfPresent(path);
    if (stats?.isDirectory()) return extension === '' ? variableFilesIn(path, loader) : [];
    return stats?.isFile() ? [path] : [];
  });
}
