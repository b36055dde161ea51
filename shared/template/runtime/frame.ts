import type { Position } from '../../utilities/diagnostic.ts';
import type { Dict, Template, Value } from '../../values/value.ts';
import type { TemplateOptions } from '../syntax/parse.ts';
import type { Block, Body } from '../syntax/tree.ts';
import { Undefined } from '../undefined.ts';
import type { Evaluator } from './api.ts';
import { findGlobal } from './globals.ts';

/** Where statements come from. A template in a YAML value has no file. */
export interface Source {
  readonly file?: string;
  readonly headerLines: number;
  readonly options: TemplateOptions;
}

/** Runs statements. Those that run other templates are handed it. */
export type Execute = (body: Body, frame: Frame, output: Value[]) => void;

/** A template together with those it extends. */
export interface Inheritance {
  /** Each block's definitions, the most derived first. */
  readonly blocks: Map<string, { block: Block; source: Source }[]>;
  /** Set by `extends`. From then on the top level prints nothing. */
  parent?: { name: Value; printedBefore: number } | undefined;
  readonly top: Frame;
  readonly execute: Execute;
}

/** Only a block of YAML starts in the first column, and only there are the text's lines those of the file. */
function placeOfName({ source, at }: Template, name: string): Position | undefined {
  if (at?.column !== 1) return at;
  const word = new RegExp(`(?<![\\w.])${name}(?!\\w)`);
  const index = source.split('\n').findIndex((line) => /\{[{%]/.test(line) && word.test(line));
  return { ...at, line: at.line + Math.max(0, index) };
}

/** One level of a template's own names. The outermost also holds the variables read so far. */
export class Frame {
  private held: Map<string, Value> | undefined;
  inheritance: Inheritance | undefined;

  constructor(
    readonly evaluator: Evaluator,
    public source: Source,
    private readonly parent?: Frame,
    private readonly seesVariables = true,
  ) {
    this.inheritance = parent?.inheritance;
  }

  child(): Frame {
    return new Frame(this.evaluator, this.source, this);
  }

  /** The names set at this level. */
  own(name: string): Value | undefined {
    return this.held?.get(name);
  }

  /** What the template has set at its top level, which Jinja keeps in its context. */
  assigned(): Dict {
    return new Map(this.inheritance?.top.held);
  }

  set(name: string, value: Value): this {
    this.held ??= new Map();
    this.held.set(name, value);
    return this;
  }

  /** A variable is read once, so that changes to its copy last until the template ends. */
  get(name: string): Value {
    let value = this.own(name);
    if (value !== undefined) return value;
    if (this.parent) return this.parent.get(name);
    if (this.seesVariables) value = this.evaluator.readVariable(name);
    if (value === undefined) value = findGlobal(name, this.evaluator) ?? this.missing(name);
    this.set(name, value);
    return value;
  }

  private missing(name: string): Undefined {
    const template = this.source.file === undefined ? this.evaluator.session.inline : undefined;
    return new Undefined(`'${name}' is undefined`, template && (() => placeOfName(template, name)));
  }
}
