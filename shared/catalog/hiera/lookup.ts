import { join } from 'node:path';
import { cached } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isFile, statIfPresent } from '../../utilities/files.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import type { Environment } from '../environment.ts';
import { evaluateType } from '../evaluate/routines.ts';
import type { Scope } from '../evaluate/scope.ts';
import { parseManifest } from '../language/parser.ts';
import { construct } from '../values/convert.ts';
import { asList } from '../values/objects.ts';
import { Regexp } from '../values/regexp.ts';
import { rubyText, toSource, toText } from '../values/text.ts';
import { Answers } from './answers.ts';
import { type Level, loadConfig, Unquoted } from './config.ts';
import { descend, splitKey } from './keys.ts';
import { locationsOf } from './locations.ts';
import { mergeFound } from './merge.ts';
import { functionSource, hashSource, type Source } from './sources.ts';

const functionCall = /^(\w+)\((?:"([^"]+)"|'([^']+)')\)$/;

/** The hashes that a call of `lookup` may give. They count for keys and for variables, also inside `%{...}`. */
interface GivenValues {
  readonly override?: Dict | undefined;
  readonly defaults?: Dict | undefined;
}

/** The data of a hierarchy, the weightiest first, and what its `lookup_options` say about a key. */
interface Data {
  readonly sources: readonly Source[];
  /** A source answers for a dotted key as a whole. */
  readonly digs: boolean;
  optionsFor(key: string): Dict;
}

/** The first value that is there. Undef counts as one. */
const firstOf = (...values: (Value | undefined)[]) => values.find((value) => value !== undefined);

function optionFinder(all: Value | undefined): Data['optionsFor'] {
  const byKey: Dict = isDict(all) ? all : new Map();
  const patterns = [...byKey.keys()].flatMap((key) =>
    typeof key === 'string' && key.startsWith('^') ? new Regexp(key) : [],
  );
  return (key) => {
    const options = byKey.get(key) ?? byKey.get(patterns.find((pattern) => pattern.test(key))?.source ?? null);
    return isDict(options) ? options : new Map();
  };
}

/** Hiera 5, for one compilation. */
export class Hiera {
  private readonly underway = new Set<string>();
  private readonly answers = new Answers();
  private readonly functionSources = new Map<Level, Map<string, Source>>();

  constructor(
    private readonly environment: Environment,
    private readonly given: GivenValues = {},
  ) {}

  /** Undefined if no level has the key. Without `merge`, `lookup_options` decides. */
  lookup(key: string, scope: Scope, merge: Value = null): Value | undefined {
    if (this.given.override?.has(key)) return this.given.override.get(key);
    const [first = null, ...path] = splitKey(key);
    const root = toText(first);
    if (root === 'lookup_options') return undefined;
    if (this.underway.has(key)) {
      throw new DroverError(`Recursive lookup detected in [${[...this.underway].join(', ')}]`);
    }
    this.underway.add(key);
    try {
      const value = this.search('hierarchy', root, path, scope, merge);
      return value === undefined ? this.search('defaultHierarchy', root, path, scope, null) : value;
    } finally {
      this.underway.delete(key);
    }
  }

  private exists(path: string): boolean {
    return !path.includes('\0') && this.environment.remember(`exists ${path}`, () => isFile(path));
  }

  private moduleConfigs(key: string): string[] {
    const folder = key.includes('::') ? this.environment.moduleFolder(key.slice(0, key.indexOf('::'))) : undefined;
    return folder ? [join(folder, 'hiera.yaml')].filter((path) => this.exists(path)) : [];
  }

  private search(part: 'hierarchy' | 'defaultHierarchy', key: string, path: Value[], scope: Scope, merge: Value) {
    const { environment, answers } = this;
    const configs = [...(part === 'hierarchy' ? environment.hieraConfigs : []), ...this.moduleConfigs(key)];
    const levels = () => configs.flatMap((config) => loadConfig(config, environment)[part]);
    // It is asked for again inside the answer, which so comes to depend on the variables that choose the files.
    const data = () => answers.to(`${part} of ${configs}`, scope, () => this.dataOf(levels(), scope));
    const options = data().optionsFor(key);
    const behaviour = merge ?? options.get('merge') ?? null;
    const whole = answers.to(`${part} ${toSource([key, behaviour, data().digs && path])}`, scope, () =>
      mergeFound(this.valuesOf(key, path, data().sources, scope), behaviour),
    );
    const value = descend(whole, path);
    const [type, ...args] = asList(options.get('convert_to') ?? []);
    const [expression] = value === undefined || type === undefined ? [] : parseManifest(toText(type), 'convert_to');
    return expression ? construct(evaluateType(expression, scope), [value ?? null, ...args]) : value;
  }

  private sourcesOf(level: Level, scope: Scope): Source[] {
    const { backend } = level;
    const files = locationsOf(level, (key, own) => this.variable(key, scope, own));
    if (typeof backend === 'function') {
      const present = files.filter((file) => this.exists(file));
      return present.map((file) => hashSource(this.environment.read(file, backend), level.isEncrypted));
    }
    const places = [
      ...files.filter((file) => statIfPresent(file)).map((file) => toDict({ path: file })),
      ...level.uris.map((uri) => toDict({ uri: this.interpolate(uri, scope) })),
    ];
    return (level.hasLocations ? places : [new Map()]).map((place) => {
      const options: Dict = new Map([...(this.interpolate(level.options, scope) as Dict), ...place]);
      const known = cached(this.functionSources, level, () => new Map<string, Source>());
      return cached(known, toSource(options), () => functionSource(level, backend, options));
    });
  }

  private dataOf(levels: readonly Level[], scope: Scope): Data {
    const sources = levels.flatMap((level) => this.sourcesOf(level, scope));
    const digs = levels.some(({ backend }) => typeof backend !== 'function' && backend.kind === 'data_dig');
    const options = mergeFound(this.valuesOf('lookup_options', [], sources, scope), 'hash');
    return { sources, digs, optionsFor: optionFinder(options) };
  }

  private *valuesOf(key: string, path: Value[], sources: readonly Source[], scope: Scope): Iterable<Value> {
    const question = { key, path, scope, interpolate: (value: Value) => this.interpolate(value, scope) };
    for (const source of sources) {
      const value = source(question);
      if (value !== undefined) yield value;
    }
  }

  private variable(key: string, scope: Scope, own?: ReadonlyMap<string, Value>): Value {
    if (/^(::)?$|^(["'])(::)?\2$/.test(key)) return null;
    const [first = null, ...path] = splitKey(key);
    const name = toText(first);
    const { override, defaults } = this.given;
    const root = firstOf(own?.get(name), override?.get(name), this.answers.variable(name, scope), defaults?.get(name));
    return descend(root, path) ?? null;
  }

  private interpolate(value: Value, scope: Scope): Value {
    if (isList(value)) return value.map((item) => this.interpolate(item, scope));
    if (isDict(value)) {
      return new Map(Array.from(value, ([key, item]) => [this.interpolate(key, scope), this.interpolate(item, scope)]));
    }
    if (value instanceof Unquoted) return value.toText();
    if (typeof value !== 'string' || !value.includes('%{')) return value;
    const [, single, double] = /^%\{\s*alias\((?:'([^']+)'|"([^"]+)")\)\s*\}$/.exec(value) ?? [];
    const aliased = single ?? double;
    if (aliased !== undefined) return this.lookupInside(aliased, scope);
    return value.replace(/%\{([^}]*)\}/g, (_, code: string) => {
      const text = this.expand(code.trim(), scope);
      // It may come from a host, whose text never becomes code.
      if (/%\{.*\}/s.test(text)) {
        scope.compilation.warn(
          `The value of %{${code}} in Hiera holds "%{...}". Puppet expands that too; here it stays text`,
        );
      }
      return text;
    });
  }

  private lookupInside(key: string, scope: Scope): Value {
    const found = firstOf(this.lookup(key, scope), this.given.defaults?.get(key));
    return found === undefined ? '' : found;
  }

  private expand(code: string, scope: Scope): string {
    const [, method = 'scope', double, single] = functionCall.exec(code) ?? [];
    const argument = double ?? single ?? code;
    if (method === 'literal') return argument;
    if (method === 'scope') return rubyText(this.variable(argument, scope));
    if (method === 'lookup' || method === 'hiera') return rubyText(this.lookupInside(argument, scope));
    throw new DroverError(`Cannot interpolate %{${code}} in Hiera data`, {
      remedy: 'The functions are lookup, hiera, literal, scope and alias. An alias must be the whole string.',
    });
  }
}
