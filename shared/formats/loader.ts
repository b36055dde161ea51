import { extname, join } from 'node:path';
import { formatPosition, ParseError, type Position } from '../utilities/diagnostic.ts';
import {
  fileVersion,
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
  /** A file stays as it was first read. Otherwise each `load` gives it as it is then. */
  readonly keepsFirst?: boolean;
  readonly warn?: (message: string) => void;
  readonly duplicateDictKey?: 'warn' | 'error' | 'ignore';
}

interface Reading {
  readonly bytes: Buffer;
  /** What `stat` said. Undefined for a file so new that a further write might leave its times as they are. */
  readonly version: string | undefined;
  value?: Value;
}

const coarsestFileTimeMilliseconds = 2000;

/** Reads the project's own files. What it returns is shared: never change it. */
export class DataLoader {
  private readonly readings = new Map<string, Reading>();

  constructor(
    readonly vault: Vault,
    private readonly options: LoaderOptions = {},
  ) {}

  /** The file's text, decrypted if it is vaulted. */
  readText(path: string): string {
    const bytes = readSourceFile(path);
    this.options.onLoad?.(path, bytes);
    return this.textOf(bytes, path);
  }

  load(path: string): Value {
    const reading = this.read(path);
    if (reading.value === undefined) reading.value = this.parse(this.textOf(reading.bytes, path), path);
    return reading.value;
  }

  hasRead(path: string): boolean {
    return this.readings.has(path);
  }

  /** The bytes that `load` last worked on. It reads them if there are none. */
  bytesOf(path: string): Buffer {
    return (this.readings.get(path) ?? this.read(path)).bytes;
  }

  private read(path: string): Reading {
    const known = this.readings.get(path);
    if (known && this.options.keepsFirst) return known;
    const stats = statIfPresent(path);
    const version = fileVersion(stats);
    // What came from a pipe cannot be read again.
    if (known && (known.version === version || stats?.isFIFO())) return known;
    const isSettled = stats !== undefined && Date.now() - stats.ctimeMs > coarsestFileTimeMilliseconds;
    const bytes = readSourceFile(path);
    const isSame = known?.bytes.equals(bytes);
    if (!isSame) this.options.onLoad?.(path, bytes);
    const reading = { ...(isSame && known), bytes, version: isSettled ? version : undefined };
    this.readings.set(path, reading);
    return reading;
  }

  private textOf(bytes: Buffer, path: string): string {
    const text = sourceFileText(bytes, path);
    return isVaulted(text) ? sourceFileText(this.vault.decrypt(text, { file: path, line: 1, column: 1 }), path) : text;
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
    this.options.onLoad?.(`${folder}/`, undefined, true);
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
