import { EmbeddedActionsParser, type ParserMethod, type TokenType, tokenMatcher } from 'chevrotain';
import type { Position } from '../../utilities/diagnostic.ts';
import type { Block, Branch, Entry, Expression, Parameter, Routine } from './ast.ts';
import * as shapes from './shapes.ts';
import { fixed, type Token, tokens, vocabulary } from './tokens.ts';

export type Rule<Result, Args extends unknown[] = []> = ParserMethod<Args, Result>;

/** Values and operators. Chevrotain runs each rule once without input to learn it; `ACTION` hides code from that run. */
export abstract class ExpressionGrammar extends EmbeddedActionsParser {
  protected abstract readonly assignment: Rule<Expression>;
  protected abstract readonly block: Rule<Block>;
  protected abstract readonly construct: Rule<Expression>;

  constructor() {
    super(vocabulary, { maxLookahead: 1, skipValidations: true });
  }

  /** `index` tells apart the uses of one token within a rule. */
  protected take(type: TokenType | string, index = 0): { image: string; at: Position } {
    const { image, payload } = this.consume(index, typeof type === 'string' ? fixed(type) : type) as Token;
    return { image, at: payload };
  }

  protected sees(type: TokenType | string, distance = 1): boolean {
    return tokenMatcher(this.LA(distance), typeof type === 'string' ? fixed(type) : type);
  }

  /** Items between commas, perhaps with one after the last. */
  protected commaList<Item>(item: Rule<Item>): Item[] {
    const items: Item[] = [];
    let isOpen = true;
    this.many(90, {
      GATE: () => isOpen,
      DEF: () => {
        items.push(this.subrule(90, item));
        isOpen = this.option(90, () => this.take(',', 90)) !== undefined;
      },
    });
    return items;
  }

  protected readonly expression: Rule<Expression> = this.RULE('expression', () => {
    const stack = new shapes.OperatorStack();
    let operand = this.SUBRULE(this.unary);
    this.MANY(() =>
      this.OR([
        {
          ALT: () => {
            const { image, at } = this.take(tokens.operator);
            stack.push(operand, image, at);
            operand = this.SUBRULE1(this.unary);
          },
        },
        {
          ALT: () => {
            const selector = this.SUBRULE(this.selector, { ARGS: [stack.reduce(operand, '?')] });
            operand = this.SUBRULE(this.suffixes, { ARGS: [selector] });
          },
        },
      ]),
    );
    return stack.reduce(operand);
  });

  private readonly selector: Rule<Expression, [Expression]> = this.RULE('selector', (test: Expression) => {
    this.take('?');
    this.take('{');
    const entries = this.commaList(this.entry);
    this.take('}');
    return this.ACTION((): Expression => {
      const branches = entries.map(([option, value]): Branch => ({ options: [option], body: [value] }));
      return { kind: 'case', test, branches, isSelector: true, at: test.at };
    });
  });

  private readonly unary: Rule<Expression> = this.RULE('unary', () =>
    this.OR<Expression>([
      {
        ALT: () => {
          const { image: operator, at } = this.take(tokens.prefix);
          return { kind: 'unary', operator, operand: this.SUBRULE(this.unary), at };
        },
      },
      { ALT: () => this.SUBRULE(this.suffixes, { ARGS: [this.SUBRULE(this.primary)] }) },
    ]),
  );

  private readonly suffixes: Rule<Expression, [Expression]> = this.RULE('suffixes', (first: Expression) => {
    let target = first;
    this.MANY({
      GATE: () => !this.sees('(') || shapes.isCallable(target),
      DEF: () => {
        target = this.OR([
          { ALT: () => this.SUBRULE(this.access, { ARGS: [target] }) },
          { ALT: () => this.SUBRULE(this.methodCall, { ARGS: [target] }) },
          { ALT: () => this.SUBRULE(this.functionCall, { ARGS: [target] }) },
          { ALT: () => this.SUBRULE(this.collector, { ARGS: [target] }) },
        ]);
      },
    });
    return target;
  });

  private readonly access: Rule<Expression, [Expression]> = this.RULE('access', (target: Expression) => {
    this.take('[');
    const keys = this.SUBRULE(this.items);
    this.take(']');
    return this.ACTION((): Expression => ({ kind: 'access', target, keys, at: target.at }));
  });

  private readonly functionCall: Rule<Expression, [Expression]> = this.RULE('functionCall', (callee: Expression) => {
    const args = this.SUBRULE(this.argumentList);
    const lambda = this.OPTION(() => this.SUBRULE(this.lambda));
    return this.ACTION(() => shapes.call(callee, args, lambda));
  });

  private readonly methodCall: Rule<Expression, [Expression]> = this.RULE('methodCall', (receiver: Expression) => {
    this.take('.');
    const { image: name, at } = this.take(tokens.label);
    const args = this.OPTION(() => this.SUBRULE(this.argumentList));
    const lambda = this.OPTION1(() => this.SUBRULE(this.lambda));
    return this.ACTION((): Expression => ({ kind: 'call', name, args: [receiver, ...(args ?? [])], lambda, at }));
  });

  private readonly collector: Rule<Expression, [Expression]> = this.RULE('collector', (type: Expression) => {
    const between = (opener: string, closer: string, index: number) => {
      this.take(opener);
      const query = this.option(index, () => this.subrule(index, this.expression));
      this.take(closer);
      return { query, exported: opener === '<<|' };
    };
    const search = this.OR([{ ALT: () => between('<|', '|>', 0) }, { ALT: () => between('<<|', '|>>', 1) }]);
    return this.ACTION((): Expression => ({ kind: 'collector', type, ...search, attributes: [], at: type.at }));
  });

  private readonly argumentList: Rule<Block> = this.RULE('argumentList', () => {
    this.take('(');
    const args = this.SUBRULE(this.items);
    this.take(')');
    return args;
  });

  private readonly items: Rule<Block> = this.RULE('items', () => {
    const items = this.commaList(this.item);
    return this.ACTION(() => shapes.gatherEntries(items));
  });

  private readonly item: Rule<Expression | Entry> = this.RULE('item', () => {
    const key = this.SUBRULE(this.assignment);
    const entry = this.OPTION((): Entry => {
      this.take('=>');
      return [key, this.SUBRULE1(this.assignment)];
    });
    return entry ?? key;
  });

  private readonly entry: Rule<Entry> = this.RULE('entry', (): Entry => {
    const key = this.SUBRULE(this.assignment);
    this.take('=>');
    return [key, this.SUBRULE1(this.assignment)];
  });

  private readonly lambda: Rule<Routine> = this.RULE('lambda', () => {
    const { at } = this.take('|');
    const parameters = this.commaList(this.parameter);
    this.take('|', 1);
    return {
      parameters,
      returns: this.OPTION(() => this.SUBRULE(this.returnType)),
      body: this.SUBRULE(this.block),
      at,
    };
  });

  protected readonly returnType: Rule<Expression> = this.RULE('returnType', () => {
    this.take('>>');
    return this.SUBRULE(this.dataType);
  });

  private readonly dataType: Rule<Expression> = this.RULE('dataType', () => {
    const { image: name, at } = this.take(tokens.typeName);
    const type: Expression = { kind: 'typeName', name, at };
    return this.OPTION(() => this.SUBRULE(this.access, { ARGS: [type] })) ?? type;
  });

  protected readonly parameter: Rule<Parameter> = this.RULE('parameter', () => {
    const type = this.OPTION(() => this.SUBRULE(this.dataType));
    const capturesRest = this.OPTION1(() => this.take('*')) !== undefined;
    const { image: name, at } = this.take(tokens.variable);
    const fallback = this.OPTION2(() => {
      this.take('=');
      return this.SUBRULE(this.expression);
    });
    return { name, type, fallback, capturesRest, at };
  });

  private leaf(type: TokenType | string, build: (image: string, at: Position) => Expression) {
    return {
      ALT: () => {
        const { image, at } = this.take(type);
        return this.ACTION(() => build(image, at));
      },
    };
  }

  private readonly word = (name: string, at: Position): Expression => ({ kind: 'word', name, at });

  private readonly primaries = [
    this.leaf(tokens.variable, shapes.variable),
    this.leaf(tokens.text, shapes.literal),
    this.leaf(tokens.name, this.word),
    this.leaf(tokens.word, this.word),
    this.leaf(tokens.number, shapes.numberLiteral),
    this.leaf(tokens.typeName, (name, at) => ({ kind: 'typeName', name, at })),
    this.leaf(tokens.regex, (source, at) => ({ kind: 'regex', source, at })),
    this.leaf(tokens.renderText, (text, at) => ({ kind: 'render', value: shapes.literal(text, at), at })),
    this.leaf('true', (_, at) => shapes.literal(true, at)),
    this.leaf('false', (_, at) => shapes.literal(false, at)),
    this.leaf('undef', (_, at) => shapes.literal(null, at)),
    this.leaf('default', (_, at) => ({ kind: 'default', at })),
    { GATE: () => !this.sees(tokens.typeName, 2), ...this.leaf('type', this.word) },
    { GATE: () => !this.sees(tokens.name, 2), ...this.leaf('function', this.word) },
    { GATE: () => this.sees('{', 2), ...this.leaf('class', this.word) },
    { ALT: () => this.SUBRULE(this.quoted) },
    { ALT: () => this.SUBRULE(this.array) },
    { ALT: () => this.SUBRULE(this.hash) },
    { ALT: () => this.SUBRULE(this.group) },
    { ALT: () => this.SUBRULE(this.construct) },
  ];

  protected readonly primary: Rule<Expression> = this.RULE('primary', () => this.OR(this.primaries));

  private readonly array: Rule<Expression> = this.RULE('array', (): Expression => {
    const { at } = this.take(tokens.opening);
    const items = this.SUBRULE(this.items);
    this.take(']');
    return { kind: 'array', items, at };
  });

  private readonly hash: Rule<Expression> = this.RULE('hash', (): Expression => {
    const { at } = this.take('{');
    const entries = this.commaList(this.entry);
    this.take('}');
    return { kind: 'hash', entries, at };
  });

  private readonly group: Rule<Expression> = this.RULE('group', (): Expression => {
    const { at } = this.take(tokens.parenthesis);
    const inner = this.SUBRULE(this.assignment);
    this.take(')');
    return { kind: 'group', inner, at };
  });

  private readonly quoted: Rule<Expression> = this.RULE('quoted', () => {
    const { image, at } = this.take(tokens.quoteStart);
    const parts: Expression[] = [];
    const embedded = () => {
      this.take('{');
      const inner = this.SUBRULE(this.assignment);
      this.take('}');
      return inner;
    };
    this.MANY(() =>
      parts.push(
        this.OR([
          this.leaf(tokens.text, shapes.literal),
          this.leaf(tokens.variable, shapes.variable),
          { ALT: embedded },
        ]),
      ),
    );
    this.take(tokens.quoteEnd);
    return this.ACTION((): Expression => {
      const text = shapes.interpolation(parts, at);
      return image.startsWith(':') ? { kind: 'checkedText', syntax: image.slice(1), text, at } : text;
    });
  });
}
