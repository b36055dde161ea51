import type { Token } from 'nunjucks/src/lexer.js';
import nunjucks, { type ForeignExpression } from 'nunjucks/src/parser.js';
import type { Value } from '../../values/value.ts';
import { limits } from '../limits.ts';
import { heedingMarkup, settled } from './markup.ts';
import { JinjaTokenizer, type SyntaxOptions } from './tokenizer.ts';
import type { Arguments, ArithmeticOperator, ComparisonOperator, Expression, PluginCall, Statement } from './tree.ts';

const namedConstants = new Map<string, Value>([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);
const lookupFunctions = new Set(['lookup', 'query', 'q']);
const wordsAfterTest = new Set(['else', 'or', 'and', 'if']);
const tokenNames: Readonly<Record<string, string>> = {
  'block-end': 'end of statement block',
  'variable-end': 'end of print statement',
};

const constant = (value: Value): Expression => ({ kind: 'constant', value });

function fromNunjucks(node: ForeignExpression<Expression>): Expression {
  if ('kind' in node) return node;
  if (node.typename === 'Not') return { kind: 'not', operand: fromNunjucks(node.target) };
  const operands = { left: fromNunjucks(node.left), right: fromNunjucks(node.right) };
  if (node.typename === 'Pow') return { kind: 'arithmetic', operator: '**', ...operands };
  return { kind: node.typename === 'Or' ? 'or' : 'and', ...operands };
}

/** Marks the templates inside a literal, as in `lookup('file', '{{ folder }}/key')`. */
function withEmbeddedTemplates(node: Expression): Expression {
  if (node.kind === 'list' || node.kind === 'tuple') return { ...node, items: node.items.map(withEmbeddedTemplates) };
  if (node.kind === 'dict') {
    return { ...node, entries: node.entries.map(([key, entry]) => [key, withEmbeddedTemplates(entry)]) };
  }
  const holdsTemplate = node.kind === 'constant' && typeof node.value === 'string' && /\{[{%#]/.test(node.value);
  return holdsTemplate ? { kind: 'embedded', source: String(node.value) } : node;
}

function lookupArguments(args: Arguments): Arguments {
  return {
    ...args,
    positional: args.positional.map(withEmbeddedTemplates),
    keywords: args.keywords.map(([name, value]) => [name, withEmbeddedTemplates(value)]),
  };
}

/** Jinja2's expression grammar. Token handling, `or`, `and`, `not` and `**` are nunjucks' own. */
export class ExpressionParser extends nunjucks.Parser<Expression, Statement> {
  declare protected readonly tokens: JinjaTokenizer;
  protected namesRead = new Set<string>();
  private depth = 0;

  constructor(
    source: string,
    options: SyntaxOptions,
    private readonly expandsStrings = false,
  ) {
    super(new JinjaTokenizer(source, options));
  }

  parseWhole(): Expression {
    const expression = this.expression();
    if (!this.skip('variable-end')) this.unexpected('the end of the expression');
    return expression;
  }

  protected override fail(message: string): never {
    return this.tokens.fail(message);
  }

  protected unexpected(wanted: string): never {
    const token = this.peek();
    return this.fail(`expected ${wanted}, got '${tokenNames[token.type] ?? token.value}'`);
  }

  protected peek(): Token {
    return this.peekToken() ?? this.fail("unexpected 'end of template'");
  }

  protected isAt(operator: string): boolean {
    const { type, value } = this.peek();
    return type === 'operator' && value === operator;
  }

  protected accept(operator: string): boolean {
    return this.skipValue('operator', operator);
  }

  protected require(operator: string): void {
    if (!this.accept(operator)) this.unexpected(`token '${operator}'`);
  }

  protected name(): string {
    const { value } = this.peek();
    return this.skip('symbol') ? value : this.unexpected('a name');
  }

  protected nested<T>(parse: () => T): T {
    if (++this.depth > limits.syntaxDepth) this.fail(`the nesting is deeper than ${limits.syntaxDepth} levels`);
    const parsed = parse();
    this.depth--;
    return parsed;
  }

  /** Items up to `closing`, with commas between them and perhaps after the last. */
  protected listUntil<T>(closing: string, parseItem: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closing)) {
      items.push(parseItem());
      if (!this.isAt(closing)) this.require(',');
    }
    return items;
  }

  protected override advanceAfterVariableEnd(): void {
    if (!this.skip('variable-end')) this.unexpected("token 'end of print statement'");
  }

  protected override parseExpression(): Expression {
    return this.tuple(() => this.expression());
  }

  /** One item, or a tuple without parentheses. */
  protected tuple(parseItem: () => Expression): Expression {
    const first = parseItem();
    if (!this.isAt(',')) return first;
    const items = [first];
    while (this.accept(',') && !this.isAt(')') && !this.peek().type.endsWith('-end')) items.push(parseItem());
    return { kind: 'tuple', items };
  }

  protected withoutChoice(): Expression {
    return fromNunjucks(this.parseOr());
  }

  protected expression(): Expression {
    return this.nested(() => {
      let node = this.withoutChoice();
      while (this.skipSymbol('if')) {
        const test = this.withoutChoice();
        node = {
          kind: 'choice',
          test,
          chosen: node,
          otherwise: this.skipSymbol('else') ? this.expression() : undefined,
        };
      }
      return node;
    });
  }

  private operatorAmong<Operator extends string>(operators: readonly Operator[]): Operator | undefined {
    const operator = operators.find((candidate) => this.isAt(candidate));
    if (operator) this.nextToken();
    return operator;
  }

  private comparisonOperator(): ComparisonOperator | undefined {
    if (this.skipSymbol('in')) return 'in';
    if (this.skipSymbol('not')) return this.skipSymbol('in') ? 'not in' : this.unexpected("'in'");
    return this.operatorAmong(['==', '!=', '<', '<=', '>', '>=']);
  }

  protected override parseIn(): Expression {
    const first = this.sum();
    const rest: [ComparisonOperator, Expression][] = [];
    for (let operator = this.comparisonOperator(); operator; operator = this.comparisonOperator()) {
      rest.push([operator, this.sum()]);
    }
    return rest.length > 0 ? { kind: 'compare', first, rest } : first;
  }

  private arithmetic(operators: readonly ArithmeticOperator[], operand: () => Expression): Expression {
    let left = operand();
    for (let operator = this.operatorAmong(operators); operator; operator = this.operatorAmong(operators)) {
      left = heedingMarkup({ kind: 'arithmetic', operator, left, right: operand() });
    }
    return left;
  }

  private sum(): Expression {
    return this.arithmetic(['+', '-'], () => this.concatenation());
  }

  private concatenation(): Expression {
    const product = () => this.arithmetic(['*', '/', '//', '%'], () => fromNunjucks(this.parsePow()));
    const first = product();
    const items = [first];
    while (this.accept('~')) items.push(product());
    return items.length > 1 ? { kind: 'concat', items: items.map(settled) } : first;
  }

  protected override parseUnary(): Expression {
    let node = this.signed();
    for (;;) {
      if (this.accept('|')) node = heedingMarkup({ kind: 'filter', input: node, ...this.filterCall() });
      else if (this.skipSymbol('is')) node = this.test(node);
      else if (this.isAt('(')) node = { kind: 'call', callee: node, args: this.arguments() };
      else return node;
    }
  }

  private signed(): Expression {
    const operator = this.operatorAmong(['+', '-']);
    if (!operator) return this.postfix(this.primary());
    return { kind: 'sign', operator, operand: this.nested(() => this.signed()) };
  }

  protected filterCall(): PluginCall {
    return { name: this.parseFilterName().value, args: this.arguments() };
  }

  private test(input: Expression): Expression {
    const isNegated = this.skipSymbol('not');
    const name = this.parseFilterName().value;
    const { type, value } = this.peek();
    const hasBareArgument =
      type === 'symbol'
        ? !wordsAfterTest.has(value)
        : /^(string|int|float)$/.test(type) || this.isAt('[') || this.isAt('{');
    const args = this.arguments();
    if (hasBareArgument) args.positional.push(this.postfix(this.primary()));
    const test = heedingMarkup({ kind: 'test', input, name, args });
    return isNegated ? { kind: 'not', operand: test } : test;
  }

  private arguments(): Arguments {
    const args: Arguments = { positional: [], keywords: [] };
    if (this.accept('(')) this.listUntil(')', () => this.argument(args));
    return args;
  }

  private argument(args: Arguments): void {
    if (this.accept('*')) args.spread = this.expression();
    else if (this.accept('**')) args.spreadKeywords = this.expression();
    else {
      const { type, value: name } = this.peek();
      const value = this.expression();
      const isWord = type === 'symbol' && (value.kind === 'name' || value.kind === 'constant');
      if (isWord && this.accept('=')) {
        if (args.keywords.some(([given]) => given === name)) this.fail(`keyword argument repeated: ${name}`);
        args.keywords.push([name, this.expression()]);
      } else if (args.keywords.length > 0 || args.spread) this.fail('invalid syntax for function call expression');
      else args.positional.push(value);
    }
  }

  private postfix(start: Expression): Expression {
    let target = start;
    for (;;) {
      if (this.accept('.')) {
        const isIndex = this.peek().type === 'int';
        target = isIndex
          ? { kind: 'item', target, key: this.primary() }
          : { kind: 'attribute', target, name: this.name() };
      } else if (this.accept('[')) target = this.subscript(target);
      else if (this.isAt('(')) {
        const isLookup = target.kind === 'name' && lookupFunctions.has(target.name);
        target = {
          kind: 'call',
          callee: target,
          args: isLookup ? lookupArguments(this.arguments()) : this.arguments(),
        };
      } else return target;
    }
  }

  private subscript(target: Expression): Expression {
    const bound = () => (this.isAt(':') || this.isAt(']') ? undefined : this.parseExpression());
    const bounds = [bound()];
    while (bounds.length < 3 && this.accept(':')) bounds.push(bound());
    const key = bounds.length === 1 ? (bounds[0] ?? this.unexpected('an expression')) : undefined;
    this.require(']');
    return key ? { kind: 'item', target, key } : { kind: 'slice', target, bounds };
  }

  private primary(): Expression {
    const { type, value } = this.peek();
    if (type === 'string') return this.strings();
    if (this.skip('int')) return constant(BigInt(value.replaceAll('_', '')));
    if (this.skip('float')) return constant(Number(value.replaceAll('_', '')));
    if (this.skip('symbol')) {
      const named = namedConstants.get(value);
      this.namesRead.add(value);
      return named === undefined ? { kind: 'name', name: value } : constant(named);
    }
    if (this.accept('[')) return { kind: 'list', items: this.listUntil(']', () => this.expression()) };
    if (this.accept('{')) return { kind: 'dict', entries: this.listUntil('}', () => this.entry()) };
    if (!this.accept('(')) this.unexpected('an expression');
    const inner: Expression = this.isAt(')') ? { kind: 'tuple', items: [] } : this.parseExpression();
    this.require(')');
    return inner;
  }

  private strings(): Expression {
    let text = '';
    while (this.peek().type === 'string') text += this.nextToken()?.value;
    return this.expandsStrings ? withEmbeddedTemplates(constant(text)) : constant(text);
  }

  private entry(): [Expression, Expression] {
    const key = this.expression();
    this.require(':');
    return [key, this.expression()];
  }
}
