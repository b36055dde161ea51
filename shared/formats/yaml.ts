import {
  type AliasEvent,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import { DroverError, ParseError, type Position } from '../utilities/diagnostic.ts';
import { limits } from '../utilities/limits.ts';
import { positionFinder } from '../utilities/lines.ts';
import { recordPositions } from '../values/positions.ts';
import { keepUnsafeMarks, markUnsafeEntry } from '../values/unsafe.ts';
import { type Dict, isDict, isList, sourceText, trusted, tuple, type Value, Vaulted } from '../values/value.ts';
import { readPlainScalar, taggedScalarReaders } from './yaml-scalars.ts';
import { quoteTemplateRemedy, readEvents } from './yaml-syntax.ts';

export interface YamlOptions {
  readonly file?: string;
  /** Whether the project's author wrote the text, so that its templates may be evaluated. */
  readonly trusted?: boolean;
  /** The last of two equal keys wins. */
  readonly onDuplicateKey?: ((key: Value, at: Position) => void) | undefined;
  /** For YAML that is not Ansible's. */
  readonly dialect?: {
    readScalar(unquoted: string): Value;
    readKey(unquoted: string): Value;
    /** Whether `<<` also replaces the keys above it. */
    readonly mergesInOrder: boolean;
  };
}

type NodeEvent = ScalarEvent | SequenceEvent | MappingEvent;

const pairListTags = ['!!omap', '!!pairs'];
const sequenceTags = new Set(['', '!', '!unsafe', '!!seq', ...pairListTags]);
const mappingTags = new Set(['', '!', '!unsafe', '!!map', '!!python/dict', '!!set']);

// The locators are made out here so that they do not keep the reader and its events alive.
function recordEntries(
  container: Dict | Value[],
  start: number,
  offsets: number[],
  keys: Value[] | undefined,
  locate: (offset: number) => Position,
): void {
  recordPositions(container, (key) => {
    if (key === undefined) return locate(start);
    const offset = offsets[keys ? keys.lastIndexOf(key) : Number(key)];
    return offset === undefined ? undefined : locate(offset);
  });
}

class YamlReader {
  private readonly text: string;
  private readonly events: Event[];
  private readonly locate: (offset: number) => Position;
  private readonly anchors = new Map<string, { value: Value; size: number; isUnsafe: boolean }>();
  private index = 0;
  /** Where the latest node that has a place starts. */
  private offset = 0;
  private valueCount = 0;
  /** Whether the latest node is the author's text under `!unsafe`. */
  private isUnsafe = false;

  constructor(
    written: string,
    private readonly options: YamlOptions,
  ) {
    const { file = '<text>' } = options;
    ({ text: this.text, events: this.events } = readEvents(written, file));
    this.locate = positionFinder(this.text, file);
  }

  readDocuments(most = Infinity): Value[] {
    const documents: Value[] = [];
    while (this.index++ < this.events.length) {
      if (documents.length === most) {
        this.startOfNext();
        this.fail('YAML parsing failed: expected a single document, but found another', 'Remove the second "---".');
      }
      this.anchors.clear();
      documents.push(this.readNode(this.options.trusted ?? false));
      this.index++;
    }
    return documents;
  }

  private fail(cause: string, remedy?: string, offset = this.offset): never {
    throw new ParseError(cause, { at: this.locate(offset), remedy });
  }

  private startOfNext(): number {
    const event = this.events[this.index];
    if (event?.type === EVENT_ID.SCALAR) {
      const isQuoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
      if (event.tagStart >= 0) this.offset = event.tagStart;
      else if (event.valueStart >= 0) this.offset = event.valueStart - (isQuoted ? 1 : 0);
    } else if (event?.type === EVENT_ID.ALIAS) this.offset = event.anchorStart - 1;
    else if (event && 'start' in event) this.offset = event.start;
    return this.offset;
  }

  private takeEnd(): boolean {
    const isEnd = this.events[this.index]?.type === EVENT_ID.POP;
    if (isEnd) this.index++;
    return isEnd;
  }

  private readNode(isTrusted: boolean, isKey = false): Value {
    this.startOfNext();
    const event = this.events[this.index++] as NodeEvent | AliasEvent;
    if (event.type === EVENT_ID.ALIAS) return this.readAlias(event);
    const countBefore = this.valueCount++;
    const tag = this.tagOf(event);
    const staysTrusted = isTrusted && tag !== '!unsafe';
    const value = this.readTagged(event, tag, staysTrusted, isKey);
    this.isUnsafe = this.options.trusted === true && !staysTrusted && typeof value === 'string';
    if (event.anchorStart >= 0) {
      const name = this.text.slice(event.anchorStart, event.anchorEnd);
      this.anchors.set(name, { value, size: this.valueCount - countBefore, isUnsafe: this.isUnsafe });
    }
    return value;
  }

  private readAlias({ anchorStart, anchorEnd }: AliasEvent): Value {
    const name = this.text.slice(anchorStart, anchorEnd);
    const anchor = this.anchors.get(name);
    if (!anchor) {
      this.fail(`The alias "*${name}" has no complete anchor before it`, 'Text that starts with "*" needs quotes.');
    }
    this.valueCount += anchor.size;
    if (this.valueCount - this.index > limits.aliasedValues) {
      this.fail(`The aliases in this file stand for more than ${limits.aliasedValues} values`);
    }
    this.isUnsafe = anchor.isUnsafe;
    return anchor.value;
  }

  private tagOf({ tagStart, tagEnd }: NodeEvent): string {
    return tagStart < 0 ? '' : this.text.slice(tagStart, tagEnd).replace(/^!<tag:yaml.org,2002:(.*)>$/, '!!$1');
  }

  private readTagged(event: NodeEvent, tag: string, isTrusted: boolean, isKey: boolean): Value {
    if (event.type === EVENT_ID.SCALAR) return this.readScalar(event, tag, isTrusted, isKey);
    if (!(event.type === EVENT_ID.SEQUENCE ? sequenceTags : mappingTags).has(tag)) this.refuseTag(tag);
    if (event.type === EVENT_ID.MAPPING) {
      const dict = this.readMapping(event.start, isTrusted);
      return tag === '!!set' ? [...dict.keys()] : dict;
    }
    const items = this.readSequence(event.start, isTrusted);
    return pairListTags.includes(tag) ? items.flatMap((item) => (isDict(item) ? [...item].map(tuple) : [item])) : items;
  }

  private refuseTag(tag: string): never {
    this.fail(`The YAML tag "${tag}" is unknown, or does not fit its value`, 'Text that starts with "!" needs quotes.');
  }

  private readScalar(event: ScalarEvent, tag: string, isTrusted: boolean, isKey: boolean): Value {
    const readPlain = this.options.dialect?.[isKey ? 'readKey' : 'readScalar'] ?? readPlainScalar;
    const text = getScalarValue(this.text, event);
    if (tag === '!vault' || tag === '!vault-encrypted') return new Vaulted(text, this.locate(this.offset));
    let value: Value = text;
    try {
      if (tag !== '') value = (taggedScalarReaders.get(tag) ?? this.refuseTag(tag))(text);
      else if (event.style === SCALAR_STYLE.PLAIN) value = readPlain(text);
    } catch (error) {
      if (error instanceof DroverError) error.at ??= this.locate(this.offset);
      throw error;
    }
    if (!isTrusted || value !== text || trusted(text) === text) return value;
    return trusted(text, this.locate(this.offset));
  }

  private readSequence(start: number, isTrusted: boolean): Value[] {
    const items: Value[] = [];
    const offsets: number[] = [];
    while (!this.takeEnd()) {
      offsets.push(this.startOfNext());
      items.push(this.readNode(isTrusted));
      if (this.isUnsafe) markUnsafeEntry(items, items.length - 1);
    }
    recordEntries(items, start, offsets, undefined, this.locate);
    return items;
  }

  private readMapping(start: number, isTrusted: boolean): Dict {
    const own: Dict = new Map();
    const keys: Value[] = [];
    const offsets: number[] = [];
    let merged: Dict[] | undefined;
    while (!this.takeEnd()) {
      const offset = this.startOfNext();
      const key = this.readNode(isTrusted, true);
      if (isDict(key) || isList(key)) this.refuseKey(offset);
      if (typeof key === 'string' && key.includes(' ')) this.checkKeyLine(offset);
      const value = this.readNode(isTrusted);
      if (key === '<<' && this.text[offset] === '<') {
        const sources = isList(value) ? value.toReversed() : [value];
        if (!sources.every(isDict)) this.fail('"<<" merges only a mapping or a list of mappings', undefined, offset);
        if (!this.options.dialect?.mergesInOrder) merged = [...(merged ?? []), ...sources];
        else for (const entry of sources.flatMap((source) => [...source])) own.set(...entry);
        continue;
      }
      if (own.has(key)) this.options.onDuplicateKey?.(sourceText(key) ?? key, this.locate(offset));
      own.set(key, value);
      if (this.isUnsafe) markUnsafeEntry(own, key);
      keys.push(key);
      offsets.push(offset);
    }
    const dict = merged ? new Map([...merged, own].flatMap((source) => [...source])) : own;
    if (merged) keepUnsafeMarks(dict, [...merged, own]);
    recordEntries(dict, start, offsets, keys, this.locate);
    return dict;
  }

  /** The standard lets a key in braces span lines, and PyYAML does not: a `//` comment would become part of the key. */
  private checkKeyLine(offset: number): void {
    const event = this.events[this.index - 1];
    if (event?.type !== EVENT_ID.SCALAR || !this.text.slice(offset, event.valueEnd).includes('\n')) return;
    if (!/^["']? *:/.test(this.text.slice(event.valueEnd)) || this.text.slice(0, offset).trimEnd().endsWith('?'))
      return;
    if (event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK) return;
    this.fail('YAML parsing failed: a key must be on one line', 'Look for a missing comma, or a "//" comment.', offset);
  }

  private refuseKey(offset: number): never {
    if (this.text.startsWith('{{', offset - 1)) {
      this.fail('YAML parsing failed: this template is read as a mapping', quoteTemplateRemedy, offset - 1);
    }
    this.fail('YAML parsing failed: a list or a mapping cannot be a key', 'Put the key in quotes.', offset);
  }
}

export const parseYamlAll = (text: string, options: YamlOptions = {}): Value[] =>
  new YamlReader(text, options).readDocuments();

/** Reads one document as Ansible does. An empty one is null. */
export const parseYaml = (text: string, options: YamlOptions = {}): Value =>
  new YamlReader(text, options).readDocuments(1)[0] ?? null;
