import { randomUUID } from 'node:crypto';
import { cached } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { Jump } from '../evaluate/routines.ts';
import type { Scope } from '../evaluate/scope.ts';
import { mapValues } from '../values/objects.ts';
import { kindOf, toSource } from '../values/text.ts';
import type { Backend, Level } from './config.ts';
import { LookupContext } from './context.ts';
import { decryptText } from './eyaml.ts';

export interface Question {
  readonly key: string;
  /** What follows the key after dots. */
  readonly path: readonly Value[];
  readonly scope: Scope;
  interpolate(value: Value): Value;
}

/** One location of one level. It gives a key's whole value, or undefined. */
export type Source = (question: Question) => Value | undefined;

function decrypted(value: Value, { compilation }: Scope): Value {
  const { eyamlKeys = [], noteSecret = () => {} } = compilation.request;
  const open = (inner: Value): Value => {
    if (isList(inner)) return inner.map(open);
    if (isDict(inner)) return mapValues(inner, open);
    return typeof inner === 'string' ? decryptText(inner, eyamlKeys, noteSecret) : inner;
  };
  return open(value);
}

export const hashSource =
  (hash: Dict, isEncrypted = false): Source =>
  ({ key, scope, interpolate }) => {
    const value = hash.get(key);
    try {
      return value === undefined ? undefined : interpolate(isEncrypted ? decrypted(value, scope) : value);
    } catch (error) {
      if (error instanceof DroverError) error.at ??= positionOf(hash, key);
      throw error;
    }
  };

/** Puts what `data_dig` found where the dotted key leads to it. */
function buried(value: Value, path: readonly Value[]): Value {
  return path.reduceRight<Value>(
    (inner, step) => (typeof step === 'bigint' ? [...Array(Number(step)).fill(null), inner] : new Map([[step, inner]])),
    value,
  );
}

/** A back end that is a function, in Ruby or in the Puppet language. It is asked each question once. */
export function functionSource(level: Level, { kind, name }: Backend, options: Dict): Source {
  const id = randomUUID();
  const cache: Dict = new Map();
  const answers = new Map<string, Value | undefined>();

  function ask({ scope, interpolate }: Question, ...args: Value[]): Value | undefined {
    const context = new LookupContext({ name: id, moduleName: level.moduleName, interpolate }, cache);
    const { functions } = scope.compilation;
    try {
      return functions.call({ name, scope, lambda: undefined, at: level.at }, [...args, options, context]);
    } catch (error) {
      if (error instanceof Jump && error.keyword === 'not_found') return undefined;
      if (error instanceof DroverError) error.at ??= level.at;
      throw error;
    }
  }

  function wholeHash(question: Question): Dict {
    const data = cached(answers, '', () => ask(question) ?? new Map());
    if (isDict(data)) return data;
    throw new DroverError(`The Hiera back end '${name}' must give a Hash, and gave ${kindOf(data ?? null)}`, {
      at: level.at,
    });
  }

  return (question) => {
    const { key, path } = question;
    if (kind === 'data_hash') return hashSource(wholeHash(question))(question);
    if (kind === 'lookup_key') return cached(answers, key, () => ask(question, key));
    const found = cached(answers, toSource([key, ...path]), () => ask(question, [key, ...path]));
    return found === undefined ? undefined : buried(found, path);
  };
}
