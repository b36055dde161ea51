import { DroverError, undefinedOnFault } from '../utilities/diagnostic.ts';
import { pyCompare } from '../values/compare.ts';
import { pyStr } from '../values/text.ts';
import {
  DateTime,
  type Dict,
  isDict,
  isList,
  sourceText,
  Tuple,
  typeName,
  type Value,
  Vaulted,
} from '../values/value.ts';
import { chooseStyle, isMultiline, type ScalarStyle, ScalarWriter } from './yaml-scalar-writer.ts';
import { readPlainScalar } from './yaml-scalars.ts';

interface YamlDumpOptions {
  readonly indent?: number | undefined;
  /** The column after which text is folded. Negative for never. */
  readonly width?: number | undefined;
  /** Unset, only collections that hold nothing but scalars are written in brackets. */
  readonly flowStyle?: boolean | undefined;
  readonly scalarStyle?: ScalarStyle | undefined;
  /** Writes text of several lines as a `|` block. */
  readonly literalLines?: boolean | undefined;
  /** True unless set. */
  readonly sortKeys?: boolean | undefined;
  readonly explicitStart?: boolean | undefined;
  readonly explicitEnd?: boolean | undefined;
  /** Writes a list or dict that occurs again as an alias (`*id001`). */
  readonly anchors?: boolean | undefined;
}

interface Scalar {
  readonly text: string;
  readonly style: ScalarStyle;
  /** Whether it would be text if it were quoted. */
  readonly isText: boolean;
  readonly tag?: string;
}

const maxSimpleKeyBytes = 128;
const isCollection = (value: Value): value is Value[] | Dict => isList(value) || isDict(value);
const sizeOf = (collection: Value[] | Dict): number => (isList(collection) ? collection.length : collection.size);

/** Text that only has the form of a date or a number, and is no valid one, needs quotes too. */
const readsAsText = (text: string): boolean =>
  text !== '=' && text !== '<<' && undefinedOnFault(() => readPlainScalar(text)) === text;

function nonTextForm(value: Value): string {
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (value instanceof DateTime) return pyStr(value);
  if (typeof value !== 'number') throw new DroverError(`A value of type ${typeName(value)} cannot be written as YAML`);
  return pyStr(value)
    .replace(/inf|nan/, '.$&')
    .replace(/^(-?\d)e/, '$1.0e');
}

function scalarOf(value: Value, style: ScalarStyle): Scalar {
  const text = sourceText(value);
  if (text !== undefined) return { text, isText: true, style: style || (readsAsText(text) ? '' : "'") };
  if (value instanceof Vaulted) return { text: value.envelope, isText: true, style: '|', tag: '!vault' };
  if (!(value instanceof Uint8Array)) return { text: nonTextForm(value), isText: false, style };
  const lines = Buffer.from(value)
    .toString('base64')
    .replace(/.{1,76}/g, '$&\n');
  return { text: lines, isText: true, style: '|', tag: '!!binary' };
}

/** Keys of different kinds have no order, and stay as they are. */
function sortedEntries(dict: Dict): [Value, Value][] {
  const sorted = undefinedOnFault(() =>
    [...dict].sort(([a], [b]) => pyCompare(sourceText(a) ?? a, sourceText(b) ?? b)),
  );
  return sorted ?? [...dict];
}

class Emitter {
  private readonly writer: ScalarWriter;
  private inFlow = false;
  private readonly anchors = new Map<Value, string>();
  private readonly seen = new Set<Value>();
  private readonly written = new Set<Value>();

  constructor(private readonly options: YamlDumpOptions) {
    const { indent = 2, width = 80 } = options;
    const step = indent > 1 && indent < 10 ? indent : 2;
    this.writer = new ScalarWriter(step, width < 0 ? Infinity : width > step * 2 ? width : 80);
  }

  document(root: Value): string {
    const { writer, options } = this;
    if (options.explicitStart) writer.indicator('---');
    if (options.anchors) this.findRepeats(root);
    this.node(root, 'item');
    writer.newLine();
    return options.explicitEnd || writer.openEnded ? `${writer.output}...\n` : writer.output;
  }

  private findRepeats(value: Value): void {
    if (!isCollection(value) || this.anchors.has(value)) return;
    if (this.seen.has(value)) {
      this.anchors.set(value, `id${String(this.anchors.size + 1).padStart(3, '0')}`);
      return;
    }
    if (!(value instanceof Tuple)) this.seen.add(value);
    for (const child of isList(value) ? value : this.pairsOf(value).flat()) this.findRepeats(child);
  }

  private pairsOf(dict: Dict): [Value, Value][] {
    return this.options.sortKeys === false ? [...dict] : sortedEntries(dict);
  }

  private node(value: Value, role: 'item' | 'key' | 'value'): void {
    const { writer, inFlow } = this;
    const anchor = this.anchors.get(value);
    if (anchor) {
      const isAlias = this.written.has(value);
      writer.indicator(`${isAlias ? '*' : '&'}${anchor}`);
      if (isAlias) return;
      this.written.add(value);
    }
    const outer = writer.indent;
    const isBlock = isCollection(value) && !this.writesInFlow(value);
    const sharesIndent = isBlock && isList(value) && role === 'value' && !writer.atLineStart;
    if (outer < 0) writer.indent = isBlock ? 0 : writer.indentStep;
    else if (!sharesIndent) writer.indent += writer.indentStep;
    this.inFlow = isCollection(value) ? !isBlock : inFlow;
    if (!isCollection(value)) this.scalar(value, role === 'key');
    else if (isList(value)) this.entries('[]', value, (item) => this.item(item));
    else this.entries('{}', this.pairsOf(value), (pair) => this.pair(...pair));
    this.inFlow = inFlow;
    writer.indent = outer;
  }

  private writesInFlow(collection: Value[] | Dict): boolean {
    if (this.inFlow || sizeOf(collection) === 0) return true;
    const isSimple = (value: Value) =>
      !isCollection(value) && !(value instanceof Uint8Array || value instanceof Vaulted);
    const children = () => (isList(collection) ? collection : [...collection].flat());
    return this.options.flowStyle ?? (!this.options.scalarStyle && children().every(isSimple));
  }

  private entries<T>(brackets: string, entries: T[], write: (entry: T) => void): void {
    const { writer, inFlow } = this;
    if (inFlow) writer.indicator(brackets.charAt(0), { opens: true });
    for (const [index, entry] of entries.entries()) {
      if (inFlow && index > 0) writer.indicator(',', { spaced: false });
      if (!inFlow || writer.column > writer.width) writer.newLine();
      write(entry);
    }
    if (inFlow) writer.indicator(brackets.charAt(1), { spaced: false });
  }

  private item(value: Value): void {
    if (!this.inFlow) this.writer.indicator('-', { indents: true });
    this.node(value, 'item');
  }

  private pair(key: Value, value: Value): void {
    const { writer, inFlow } = this;
    const keyText = isCollection(key) ? undefined : scalarOf(key, '').text;
    if (keyText !== undefined && !isMultiline(keyText) && Buffer.byteLength(keyText) <= maxSimpleKeyBytes) {
      this.node(key, 'key');
      writer.indicator(':', { spaced: false });
    } else {
      writer.indicator('?', { indents: !inFlow });
      this.node(key, 'value');
      if (!inFlow || writer.column > writer.width) writer.newLine();
      writer.indicator(':', { indents: !inFlow });
    }
    this.node(value, 'value');
  }

  private scalar(value: Value, isKey: boolean): void {
    const isBlock = this.options.literalLines && typeof value === 'string' && isMultiline(value);
    const { text, style: wanted, isText, tag } = scalarOf(value, isBlock ? '|' : (this.options.scalarStyle ?? ''));
    const style = chooseStyle(text, wanted, { inFlow: this.inFlow, isKey });
    if (tag || (style && !isText)) this.writer.indicator(tag ?? '!');
    this.writer.scalar(text, style, !isKey);
  }
}

/** Writes as Ansible does through PyYAML and libyaml. */
export const dumpYaml = (value: Value, options: YamlDumpOptions = {}): string => new Emitter(options).document(value);
