import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { Deferred } from '../values/deferred.ts';
import { defaultValue, makeHash, PuppetObject, Sensitive } from '../values/objects.ts';
import { Regexp } from '../values/regexp.ts';
import { toText } from '../values/text.ts';
import { DataType, lookupContextType, Reference } from '../values/types.ts';

// Values go to Ruby in its Marshal format, which it reads at C's speed, and come back in the simpler one of
// `lib/values.rb`. An array or a hash keeps its identity both ways, since modules change them in place.

export type Collection = Value[] | Dict;

/** Something of the compiler's that is no value, on its way through Ruby. */
export class Carried<Thing> extends PuppetObject {
  readonly typeName = 'Runtime';

  constructor(
    readonly thing: Thing,
    readonly rubyClass = 'Drover::Opaque',
  ) {
    super();
  }

  toText(): string {
    return this.rubyClass;
  }
}

/** An object of Ruby's that Puppet has no type for. */
export class RubyObject extends PuppetObject {
  readonly typeName = 'Runtime';

  constructor(
    readonly number: number,
    readonly rubyClass: string,
    private readonly asText: (number: number) => string,
  ) {
    super();
  }

  toText(): string {
    return this.asText(this.number);
  }
}

/** Ruby's `Puppet::Resource`, which prints without quotes. */
class RubyResource extends Reference {
  override toText(): string {
    return this.ref;
  }
}

class RubySymbol extends PuppetObject {
  readonly typeName = 'Runtime';

  constructor(private readonly name: string) {
    super();
  }

  toText(): string {
    return this.name;
  }
}

interface Hooks {
  textOf(number: number): string;
  /** Ruby has changed this in place. */
  checkChange(collection: Collection): void;
}

const types = 'Puppet::Pops::Types';

function describeHandle(value: PuppetObject): [rubyClass: string, text: string, details: Value[]] {
  if (value instanceof Carried) return [value.rubyClass, value.rubyClass, []];
  if (value.typeName === lookupContextType) return [lookupContextType, toText(value), []];
  if (!(value instanceof DataType))
    return ['Drover::Opaque', value.typeName === 'Iterator' ? 'Iterator' : toText(value), []];
  const isReference = value instanceof Reference;
  const rubyClass = !isReference ? 'PAnyType' : value.name === 'Class' ? 'PClassType' : 'PResourceType';
  return [`${types}::${rubyClass}`, toText(value), [value.name, (isReference && value.title) || null]];
}

class MarshalWriter {
  private bytes = Buffer.allocUnsafe(4096);
  private length = 0;
  /** Marshal numbers its objects, for links to them. */
  objects = 0;

  raw(part: Uint8Array | readonly number[]): this {
    if (this.length + part.length > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], 2 * (this.length + part.length));
    this.bytes.set(part, this.length);
    this.length += part.length;
    return this;
  }

  tag(letter: string): this {
    return this.raw([letter.charCodeAt(0)]);
  }

  count(value: number): this {
    return this.raw(
      value < 123 ? [value && value + 5] : [4, value & 255, (value >> 8) & 255, (value >> 16) & 255, value >> 24],
    );
  }

  sized(part: Uint8Array): this {
    return this.count(part.length).raw(part);
  }

  symbol(name: string): this {
    if (/^[\0-\x7f]*$/.test(name)) return this.tag(':').sized(Buffer.from(name));
    return this.tag('I').tag(':').sized(Buffer.from(name)).count(1).symbol('E').tag('T');
  }

  /** Starts an object. */
  open(letter: string): this {
    this.objects++;
    return this.tag(letter);
  }

  inUtf8(letter: string, text: string, ...flags: number[]): void {
    this.tag('I').open(letter).sized(encodeText(text)).raw(flags).count(1).symbol('E').tag('T');
  }

  integer(value: bigint): void {
    if (value >= 0n && value < 2n ** 30n) return void this.tag('i').count(Number(value));
    const digits = (value < 0n ? -value : value).toString(16);
    const shorts = Math.ceil(digits.length / 4);
    this.open('l')
      .tag(value < 0n ? '-' : '+')
      .count(shorts);
    this.raw(Buffer.from(digits.padStart(4 * shorts, '0'), 'hex').reverse());
  }

  float(value: number): void {
    const text = Object.is(value, -0) ? '-0' : String(value).replace('Infinity', 'inf').toLowerCase();
    this.open('f').sized(Buffer.from(text));
  }

  finish(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

const isUnchanged = (before: readonly Value[], after: readonly Value[]): boolean =>
  before.length === after.length &&
  before.every((item, index) => {
    const other = after[index] ?? null;
    if (item instanceof Uint8Array && other instanceof Uint8Array) return Buffer.compare(item, other) === 0;
    return Object.is(item, other) || (item instanceof PuppetObject && item.equals(other));
  });

/** What one compilation and Ruby both know. */
export class Wire {
  readonly collections: Collection[] = [];
  private readonly numbers = new Map<Collection, number>();
  private readonly handles: PuppetObject[] = [];

  constructor(private readonly hooks: Hooks) {}

  /** The message itself is not among the collections that Ruby keeps. */
  write(message: readonly Value[]): Buffer {
    const out = new MarshalWriter().raw([4, 8]);
    const fresh = new Map<Collection, number>();
    const list = (items: readonly Value[]) => {
      out.open('[').count(items.length);
      for (const item of items) write(item);
    };
    const object = (rubyClass: string, fields: Value) => {
      out.open('U').symbol(rubyClass);
      write(fields);
    };
    const known = (rubyClass: string, number: number) =>
      out
        .open('u')
        .symbol(rubyClass)
        .sized(Buffer.from(`${number}`));
    const collection = (value: Collection) => {
      const [link, number] = [fresh.get(value), this.numbers.get(value)];
      if (link !== undefined) return out.tag('@').count(link);
      if (number !== undefined) return known('Drover::Lent', number);
      fresh.set(value, out.objects);
      if (isList(value)) return list(value);
      out.open('{').count(value.size);
      for (const entry of value) entry.forEach((part) => void write(part));
    };
    const write = (value: Value): unknown => {
      if (typeof value === 'string') return out.inUtf8('"', value);
      if (value === null || typeof value === 'boolean') return out.tag(value === null ? '0' : value ? 'T' : 'F');
      if (typeof value === 'bigint') return out.integer(value);
      if (typeof value === 'number') return out.float(value);
      if (isList(value) || isDict(value)) return collection(value);
      if (value instanceof Uint8Array)
        return out.open('U').symbol(`${types}::PBinaryType::Binary`).open('"').sized(value);
      if (value === defaultValue) return out.symbol('default');
      if (value instanceof RubySymbol) return out.symbol(value.toText());
      if (value instanceof Regexp) return out.inUtf8('/', value.source, 0);
      if (value instanceof Sensitive) return object(`${types}::PSensitiveType::Sensitive`, value.secret);
      if (value instanceof Deferred) return object('Drover::Deferred', [value.name, value.args]);
      if (value instanceof RubyObject) return known('Drover::Kept', value.number);
      if (!(value instanceof PuppetObject)) throw new TypeError(`Ruby cannot be given a ${value.typeName}`);
      const [rubyClass, text, details] = describeHandle(value);
      return object(rubyClass, [BigInt(this.handles.push(value) - 1), text, details]);
    };
    out.open('[').count(3);
    list(message);
    // A hash of another class has something to say when a key is missing.
    for (const chosen of [[...fresh], [...fresh].filter(([one]) => isDict(one) && one.constructor !== Map)]) {
      out.open('[').count(chosen.length);
      for (const [, link] of chosen) out.tag('@').count(link);
    }
    for (const one of fresh.keys()) this.numbers.set(one, this.collections.push(one) - 1);
    return out.finish();
  }

  read(bytes: Buffer): Value[] {
    let offset = 0;
    const take = (length: number) => {
      offset += length;
      return bytes.subarray(offset - length, offset);
    };
    const read = (): Value => {
      const head = take(bytes.indexOf(';', offset) + 1 - offset).toString('latin1');
      const text = head.slice(1, -1);
      switch (head[0]) {
        case 's':
          return decodeText(take(Number(text)));
        case 'n':
          return null;
        case 't':
        case 'u':
          return head[0] === 't';
        case 'i':
          return BigInt(text);
        case 'f':
          return Number(text);
        case 'a':
        case 'h': {
          const [size, number] = text.split(',');
          const parts = Array.from({ length: Number(size) * (head[0] === 'h' ? 2 : 1) }, read);
          return this.collect(head[0] === 'h', parts, number ? this.collections[Number(number)] : undefined);
        }
        case 'd':
          return defaultValue;
        case 'H':
          return this.handles[Number(text)] ?? null;
        case 'O':
          return new RubyObject(Number(text), toText(read()), this.hooks.textOf);
        default:
          return wrap(head[0], read());
      }
    };
    return read() as Value[];
  }

  /** The collection with these parts, which is the one that Ruby was given if there is one. */
  private collect(isHash: boolean, parts: Value[], lent: Collection | undefined): Collection {
    if (lent && isUnchanged(isList(lent) ? lent : [...lent].flat(), parts)) return lent;
    const pairs = () =>
      Array.from(
        { length: parts.length / 2 },
        (_, pair) => [parts[2 * pair] ?? null, parts[2 * pair + 1] ?? null] as const,
      );
    if (!lent) return isHash ? makeHash(pairs()) : parts;
    this.hooks.checkChange(lent);
    if (isList(lent)) {
      lent.length = 0;
      for (const part of parts) lent.push(part);
    } else {
      lent.clear();
      for (const [key, value] of pairs()) lent.set(key, value);
    }
    return lent;
  }
}

function wrap(tag: string | undefined, inner: Value): Value {
  if (tag === 'S') return new Sensitive(inner);
  if (tag === 'Y') return new RubySymbol(toText(inner));
  if (tag === 'R') return new Regexp(toText(inner));
  if (tag === 'B') return encodeText(toText(inner));
  const [first = null, second = null] = isList(inner) ? inner : [];
  if (tag === 'C') return new RubyResource(toText(first), toText(second) || undefined);
  if (tag === 'D' && isList(second)) return new Deferred(toText(first), second);
  throw new DroverError('Ruby sent a value that cannot be read');
}
