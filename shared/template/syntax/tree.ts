import type { Value } from '../../values/value.ts';

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**';
export type ComparisonOperator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export interface Arguments {
  readonly positional: Expression[];
  readonly keywords: [string, Expression][];
  /** `*args` and `**kwargs`. */
  spread?: Expression;
  spreadKeywords?: Expression;
}

export interface PluginCall {
  readonly name: string;
  readonly args: Arguments;
}

export interface CallExpression {
  readonly kind: 'call';
  readonly callee: Expression;
  readonly args: Arguments;
}

interface Markable {
  /** It gives text that is marked as fit for HTML, and markup.ts does not know where that goes. */
  mayStray?: boolean;
}

export type Expression =
  | { kind: 'constant'; value: Value }
  /** A string literal that holds a template, in one of the places where Ansible expands it. */
  | { kind: 'embedded'; source: string }
  | { kind: 'name'; name: string }
  | { kind: 'list' | 'tuple' | 'concat'; items: Expression[] }
  | { kind: 'dict'; entries: [Expression, Expression][] }
  | { kind: 'attribute'; target: Expression; name: string }
  | { kind: 'item'; target: Expression; key: Expression }
  | { kind: 'slice'; target: Expression; bounds: (Expression | undefined)[] }
  | CallExpression
  | ({ kind: 'filter' | 'test'; input: Expression } & PluginCall & Markable)
  | { kind: 'not'; operand: Expression }
  | { kind: 'sign'; operator: '+' | '-'; operand: Expression }
  | { kind: 'and' | 'or'; left: Expression; right: Expression }
  | ({ kind: 'arithmetic'; operator: ArithmeticOperator; left: Expression; right: Expression } & Markable)
  | { kind: 'compare'; first: Expression; rest: [ComparisonOperator, Expression][] }
  | { kind: 'choice'; test: Expression; chosen: Expression; otherwise: Expression | undefined };

/** What `set`, `for` and `with` assign to. */
export type Target =
  | { kind: 'name'; name: string }
  | { kind: 'member'; namespace: string; name: string }
  | { kind: 'unpack'; targets: Target[] };

export interface MacroDefinition {
  readonly name: string;
  readonly parameters: readonly { name: string; fallback: Expression | undefined }[];
  readonly body: Body;
  /** The names its body reads: `varargs` and `kwargs` among them let it take extra arguments. */
  readonly reads: ReadonlySet<string>;
}

export interface Loop {
  readonly kind: 'for';
  readonly target: Target;
  readonly items: Expression;
  readonly test: Expression | undefined;
  readonly isRecursive: boolean;
  readonly body: Body;
  readonly otherwise: Body;
}

export interface Block {
  readonly kind: 'block';
  readonly name: string;
  readonly isScoped: boolean;
  readonly isRequired: boolean;
  readonly body: Body;
}

export type Action =
  | { kind: 'text'; text: string }
  | { kind: 'print'; value: Expression }
  | { kind: 'if'; branches: [Expression, Body][]; otherwise: Body }
  | Loop
  | { kind: 'set'; target: Target; value: Expression }
  /** A `set` block, or without a target a `filter` block. */
  | { kind: 'capture'; target: Target | undefined; filters: PluginCall[]; body: Body }
  | { kind: 'with'; assignments: [Target, Expression][]; body: Body }
  | { kind: 'macro'; macro: MacroDefinition }
  | { kind: 'callBlock'; call: CallExpression; caller: MacroDefinition }
  | { kind: 'include'; template: Expression; ignoreMissing: boolean; withContext: boolean }
  | { kind: 'import'; template: Expression; alias: string; withContext: boolean }
  | { kind: 'from'; template: Expression; names: [name: string, alias: string][]; withContext: boolean }
  | { kind: 'extends'; template: Expression }
  | Block;

/** Lines and columns count from 1. */
export type Statement = Action & { readonly line: number; readonly column: number };
export type Body = readonly Statement[];

export interface ParsedTemplate {
  readonly body: Body;
  readonly blocks: ReadonlyMap<string, Block>;
  /** How many newlines the source ends with, and how they are written. */
  readonly finalNewlines: number;
  readonly newline: string;
}
