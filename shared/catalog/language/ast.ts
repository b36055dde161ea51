import type { Position } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';

export type Block = readonly Expression[];

export interface Parameter {
  readonly name: string;
  readonly type: Expression | undefined;
  readonly fallback: Expression | undefined;
  readonly capturesRest: boolean;
  readonly at: Position;
}

/** A lambda, or the code of a class, a defined type, a function or a template. */
export interface Routine {
  readonly parameters: readonly Parameter[];
  readonly returns?: Expression | undefined;
  readonly body: Block;
  readonly at: Position;
}

export interface Template extends Routine {
  readonly declaresParameters: boolean;
}

/** The name `*` stands for a hash of attributes. */
export interface Attribute {
  readonly name: string;
  readonly appends: boolean;
  readonly value: Expression;
  readonly at: Position;
}

export interface ResourceBody {
  readonly title: Expression;
  readonly attributes: readonly Attribute[];
}

export interface Branch {
  readonly options: readonly Expression[];
  readonly body: Block;
}

export type Entry = readonly [key: Expression, value: Expression];
export type ResourceForm = 'regular' | 'virtual' | 'exported';

interface Shapes {
  literal: { value: Value };
  default: object;
  regex: { source: string };
  word: { name: string };
  typeName: { name: string };
  variable: { name: string };
  interpolation: { parts: Block };
  /** A heredoc that names its syntax. */
  checkedText: { syntax: string; text: Expression };
  array: { items: Block };
  hash: { entries: readonly Entry[] };
  group: { inner: Expression };
  unary: { operator: string; operand: Expression };
  binary: { operator: string; left: Expression; right: Expression };
  chain: { operator: string; left: Expression; right: Expression };
  assign: { target: Expression; value: Expression };
  access: { target: Expression; keys: Block };
  call: { name: string; args: Block; lambda: Routine | undefined };
  if: { test: Expression; whenTrue: Block; whenFalse: Block };
  case: { test: Expression; branches: readonly Branch[]; isSelector: boolean };
  resource: { form: ResourceForm; type: Expression; bodies: readonly ResourceBody[] };
  defaults: { type: Expression; attributes: readonly Attribute[] };
  override: { target: Expression; attributes: readonly Attribute[] };
  collector: { type: Expression; exported: boolean; query: Expression | undefined; attributes: readonly Attribute[] };
  render: { value: Expression };
  class: Routine & { name: string; parent: string | undefined };
  define: Routine & { name: string };
  function: Routine & { name: string };
  alias: { name: string; type: Expression };
  node: { matches: Block; body: Block };
}

export type Syntax<Kind extends keyof Shapes> = Readonly<Shapes[Kind]> & { readonly kind: Kind; readonly at: Position };
export type Expression = { [Kind in keyof Shapes]: Syntax<Kind> }[keyof Shapes];
