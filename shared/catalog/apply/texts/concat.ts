import { parseJson } from '../../../formats/json.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import { decodeText, encodeText } from '../../../utilities/bytes.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../../values/value.ts';
import { rubyJson } from '../../values/json.ts';
import { entryOf, isRubyEqual, makeHash, rubyIdentityOf } from '../../values/objects.ts';
import { toText } from '../../values/text.ts';
import { parseRubyYaml } from '../../values/yaml.ts';
import { rubyYaml } from '../../values/yaml-writer.ts';

export const formats = ['plain', 'yaml', 'json', 'json-array', 'json-pretty', 'json-array-pretty'] as const;

export interface Fragment {
  readonly name: string;
  readonly order: string;
  readonly content: Buffer;
}

export interface Assembly {
  readonly order: 'alpha' | 'numeric';
  readonly format: (typeof formats)[number];
  readonly ensuresNewline: boolean;
  /** Of two values for one key the earlier stays, where that would be an error. */
  readonly force: boolean;
}

/** The concat module joins order and name, and then splits them again in a way of its own for each kind of order. */
function sortKey({ order, name }: Fragment, { order: kind }: Assembly): (bigint | Buffer)[] {
  const [, ...parts] = (kind === 'alpha' ? /^(.*?)__(.*)$/s : /^(.*?)___(.*)$/s).exec(`${order}___${name}`) ?? [];
  return parts.map((part) => (kind === 'numeric' && /^\d+$/.test(part) ? BigInt(part) : encodeText(part)));
}

function inOrder(fragments: readonly Fragment[], assembly: Assembly): Fragment[] {
  const keyed = fragments.map((fragment) => ({ fragment, key: sortKey(fragment, assembly) }));
  keyed.sort((one, other) => {
    for (const [index, left] of one.key.entries()) {
      const right = other.key[index] ?? left;
      if (typeof left !== typeof right) {
        const names = `"${one.fragment.name}" and "${other.fragment.name}"`;
        throw new ModuleFailure(`The fragments ${names} mix numbers with text, which order => 'numeric' cannot sort.`);
      }
      const order = Buffer.isBuffer(left) ? left.compare(right as Buffer) : Number(left - (right as bigint));
      if (order !== 0) return order;
    }
    return 0;
  });
  return keyed.map(({ fragment }) => fragment);
}

const isEmpty = (value: Value) =>
  value === null || (isDict(value) ? value.size === 0 : isList(value) && value.length === 0);

/** Messages name no values, which may be secrets. */
function merged(earlier: Value, later: Value, force: boolean, key?: Value): Value {
  if (key === undefined && (isEmpty(earlier) || isEmpty(later))) return isEmpty(later) ? earlier : later;
  if (isList(earlier) && isList(later)) {
    if (isEmpty(earlier) || isEmpty(later)) return [...earlier, ...later];
    const seen = new Set<string>();
    return [...earlier, ...later].filter((item) => seen.size < seen.add(rubyIdentityOf([item])).size);
  }
  if (isDict(earlier) && isDict(later)) {
    const combined = ([name, value]: [Value, Value]) => {
      const old = entryOf(earlier, name);
      return [name, old === undefined ? value : merged(old, value, force, name)] as const;
    };
    return makeHash([...later].map(combined), earlier);
  }
  if (key === undefined) throw new ModuleFailure('The fragments must be all hashes or all arrays.');
  if (force || isRubyEqual(earlier, later)) return earlier;
  throw new ModuleFailure(
    `Two fragments give different values for '${toText(key)}'. Use force => true to keep the first.`,
  );
}

function dataIn({ name, content }: Fragment, { format }: Assembly): Value {
  try {
    return (format === 'yaml' ? parseRubyYaml : parseJson)(decodeText(content));
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    throw new ModuleFailure(`The fragment "${name}" cannot be read as ${format}: ${error.message}`);
  }
}

/** The content of the file that these fragments make. */
export function assemble(fragments: readonly Fragment[], assembly: Assembly): Buffer {
  const { format, ensuresNewline, force } = assembly;
  const sorted = inOrder(fragments, assembly);
  const ended = (content: Buffer) => (ensuresNewline && content.at(-1) !== 10 ? [content, Buffer.of(10)] : [content]);
  if (format === 'plain') return Buffer.concat(sorted.flatMap(({ content }) => ended(content)));
  const values = sorted.map((one) => dataIn({ ...one, content: Buffer.concat(ended(one.content)) }, assembly));
  const data = format.includes('array')
    ? values
    : values.reduce<Value>((sum, next) => merged(sum, next, force), new Map());
  return encodeText(format === 'yaml' ? rubyYaml(data) : rubyJson(data, format.endsWith('pretty') ? '\n' : ''));
}
