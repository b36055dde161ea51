import type { ForeignOutput } from 'nunjucks/src/parser.js';
import { ExpressionParser } from './expression-parser.ts';
import { settled } from './markup.ts';
import type { Action, Block, Body, Expression, MacroDefinition, PluginCall, Statement, Target } from './tree.ts';

function fromNunjucks(node: Statement | ForeignOutput<Expression>): Statement {
  if ('kind' in node) return node;
  const [child] = node.children;
  const place = { line: node.lineno + 1, column: node.colno + 1 };
  return 'kind' in child
    ? { kind: 'print', value: settled(child), ...place }
    : { kind: 'text', text: child.value, ...place };
}

/** Jinja2's statements, inside nunjucks' loop over text, tags and nested bodies. */
export class TemplateParser extends ExpressionParser {
  readonly blocks = new Map<string, Block>();

  parseBody(): Body {
    return this.parseNodes().map(fromNunjucks);
  }

  protected override parseStatement(): Statement | null {
    const { value, lineno, colno } = this.peek();
    if (this.breakOnBlocks?.includes(value)) return null;
    const action = this.nested(() => this.action(this.name()));
    this.endTag();
    return { ...action, line: lineno + 1, column: colno + 1 };
  }

  private action(tag: string): Action {
    switch (tag) {
      case 'if':
        return this.conditional();
      case 'for':
        return this.loop();
      case 'set':
        return this.assignment();
      case 'with':
        return this.scope();
      case 'filter':
        return {
          kind: 'capture',
          target: undefined,
          filters: this.filters([this.filterCall()]),
          body: this.bodyOf(tag),
        };
      case 'macro':
        return { kind: 'macro', macro: this.macro(tag, this.name(), this.parameters()) };
      case 'call':
        return this.callBlock();
      case 'include':
        return this.inclusion();
      case 'import':
        return this.moduleImport();
      case 'from':
        return this.namedImport();
      case 'extends':
        return { kind: 'extends', template: this.expression() };
      case 'block':
        return this.block();
      case 'print':
        return { kind: 'print', value: this.expression() };
      default:
        return this.fail(`Encountered unknown tag '${tag}'.${this.expectedTags(this.breakOnBlocks)}`);
    }
  }

  private expectedTags(tags: readonly string[] | null): string {
    return tags ? ` Jinja was looking for the following tags: ${tags.map((tag) => `'${tag}'`).join(' or ')}.` : '';
  }

  private endTag(): void {
    if (!this.skip('block-end')) this.unexpected("token 'end of statement block'");
  }

  private requireWord(word: string): void {
    if (!this.skipSymbol(word)) this.unexpected(`token '${word}'`);
  }

  /** Ends the current tag and reads up to the name of one of `tags`. */
  private bodyUntil(...tags: string[]): Body {
    this.accept(':');
    this.endTag();
    const body = this.parseUntilBlocks(...tags).children.map(fromNunjucks);
    if (!this.peekToken()) this.fail(`Unexpected end of template.${this.expectedTags(tags)}`);
    return body;
  }

  private bodyOf(tag: string): Body {
    const body = this.bodyUntil(`end${tag}`);
    this.nextToken();
    return body;
  }

  private conditional(): Action {
    const branches: [Expression, Body][] = [];
    let tag = 'elif';
    while (tag === 'elif') {
      branches.push([this.parseExpression(), this.bodyUntil('elif', 'else', 'endif')]);
      tag = this.name();
    }
    return { kind: 'if', branches, otherwise: tag === 'else' ? this.bodyOf('if') : [] };
  }

  private singleTarget(): Target {
    if (this.accept('(')) {
      const target = this.nested(() => this.target());
      this.require(')');
      return target;
    }
    const name = this.name();
    if (/^([Tt]rue|[Ff]alse|[Nn]one)$/.test(name)) this.fail(`can't assign to '${name}'`);
    return this.accept('.') ? { kind: 'member', namespace: name, name: this.name() } : { kind: 'name', name };
  }

  private target(): Target {
    const first = this.singleTarget();
    if (!this.isAt(',')) return first;
    const targets = [first];
    while (this.accept(',') && !this.isAt(')')) targets.push(this.singleTarget());
    return { kind: 'unpack', targets };
  }

  private loop(): Action {
    const target = this.target();
    this.requireWord('in');
    const items = this.tuple(() => this.withoutChoice());
    const test = this.skipSymbol('if') ? this.expression() : undefined;
    const isRecursive = this.skipSymbol('recursive');
    const body = this.bodyUntil('endfor', 'else');
    const otherwise = this.name() === 'else' ? this.bodyOf('for') : [];
    return { kind: 'for', target, items, test, isRecursive, body, otherwise };
  }

  private filters(calls: PluginCall[]): PluginCall[] {
    while (this.accept('|')) calls.push(this.filterCall());
    return calls;
  }

  private assignment(): Action {
    const target = this.target();
    if (this.accept('=')) return { kind: 'set', target, value: this.parseExpression() };
    return { kind: 'capture', target, filters: this.filters([]), body: this.bodyOf('set') };
  }

  private scope(): Action {
    const assignments: [Target, Expression][] = [];
    while (this.peek().type !== 'block-end') {
      if (assignments.length > 0) this.require(',');
      const target = this.target();
      this.require('=');
      assignments.push([target, this.expression()]);
    }
    return { kind: 'with', assignments, body: this.bodyOf('with') };
  }

  private parameters(): MacroDefinition['parameters'] {
    this.require('(');
    return this.listUntil(')', () => ({
      name: this.name(),
      fallback: this.accept('=') ? this.expression() : undefined,
    }));
  }

  private macro(tag: string, name: string, parameters: MacroDefinition['parameters']): MacroDefinition {
    const outer = this.namesRead;
    const reads = new Set<string>();
    this.namesRead = reads;
    const body = this.bodyOf(tag);
    for (const read of reads) outer.add(read);
    this.namesRead = outer;
    return { name, parameters, body, reads };
  }

  private callBlock(): Action {
    const parameters = this.isAt('(') ? this.parameters() : [];
    const call = this.expression();
    if (call.kind !== 'call') this.fail('expected call');
    return { kind: 'callBlock', call, caller: this.macro('call', 'caller', parameters) };
  }

  private inclusion(): Action {
    const template = this.expression();
    const ignoreMissing = this.skipSymbol('ignore');
    if (ignoreMissing) this.requireWord('missing');
    return { kind: 'include', template, ignoreMissing, withContext: this.parseWithContext() ?? true };
  }

  private moduleImport(): Action {
    const template = this.expression();
    this.requireWord('as');
    return { kind: 'import', template, alias: this.name(), withContext: this.parseWithContext() ?? false };
  }

  private namedImport(): Action {
    const template = this.expression();
    this.requireWord('import');
    const names: [string, string][] = [];
    let withContext: boolean | null = null;
    while (withContext === null) {
      const name = this.name();
      if (name.startsWith('_')) this.fail('names starting with an underline can not be imported');
      names.push([name, this.skipSymbol('as') ? this.name() : name]);
      const hasMore = this.accept(',');
      withContext = this.parseWithContext() ?? (hasMore ? null : false);
    }
    return { kind: 'from', template, names, withContext };
  }

  private block(): Action {
    const name = this.name();
    const isScoped = this.skipSymbol('scoped');
    const isRequired = this.skipSymbol('required');
    const block: Block = { kind: 'block', name, isScoped, isRequired, body: this.bodyOf('block') };
    this.skipSymbol(name);
    if (this.blocks.has(name)) this.fail(`block '${name}' defined twice`);
    this.blocks.set(name, block);
    return block;
  }
}
