import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { settle } from '../../utilities/suspend.ts';
import { type Dict, isDict, isList, Template, type Value, Vaulted } from '../../values/value.ts';
import type { RenderOptions, Scope, TemplateEnvironment } from '../api.ts';
import { LazyDict, ScopeDict } from '../lazy-dict.ts';
import type { Keywords } from '../plugin.ts';
import { parseExpression, parseInline } from '../syntax/parse.ts';
import type { Expression } from '../syntax/tree.ts';
import { omit, TemplateError } from '../undefined.ts';
import { getItem } from './access.ts';
import type { Evaluator, LoadedTemplate } from './api.ts';
import { runTemplate } from './composition.ts';
import { checkCondition } from './conditions.ts';
import { evaluate } from './expressions.ts';
import { renderFile } from './files.ts';
import { Frame, type Source } from './frame.ts';
import { OpenedDict, openList } from './lazy-values.ts';
import { callLookup } from './lookup-call.ts';
import { orUndefined } from './objects.ts';
import { finalize, joinOutput, printed } from './output.ts';
import { callPluginForEach, findFilterOrTest } from './plugin-call.ts';
import { renderOrRepeat } from './repeats.ts';
import { recursionError, Session } from './session.ts';
import { execute } from './statements.ts';

const inlineSource: Source = { headerLines: 0, options: {} };

/** Gives errors a position, and words the engine's own limits as ours. */
function located<T>(at: Position | undefined, work: () => T): T {
  try {
    return work();
  } catch (thrown) {
    let error = thrown;
    if (thrown instanceof RangeError) {
      error = thrown.message.includes('call stack')
        ? recursionError()
        : new TemplateError(`A value is out of range: ${thrown.message}`);
    }
    if (error instanceof DroverError) error.at ??= at;
    throw error;
  }
}

/** Jinja drops a template's last newline; Ansible puts back those that a text result lacks. */
function withFinalNewlines(text: string, { finalNewlines, newline }: LoadedTemplate): string {
  let missing = finalNewlines;
  for (let end = text.length - 1; missing > 0 && text[end] === '\n'; end--) missing--;
  return text + newline.repeat(missing);
}

const unlessOmitted = (value: Value): Value | undefined => (value === omit ? undefined : value);

export class ScopeEvaluator implements Evaluator {
  constructor(
    readonly session: Session,
    readonly scope: Scope,
    private readonly templateFolders?: readonly string[],
  ) {}

  get environment(): TemplateEnvironment {
    return this.session.environment;
  }

  get includePath(): string[] {
    if (!this.templateFolders) return this.environment.searchPath.slice(-1);
    return [...new Set(this.templateFolders.flatMap((folder) => [join(folder, 'templates'), folder]))];
  }

  inScope(scope: Scope, templateFolders?: readonly string[]): Evaluator {
    return new ScopeEvaluator(this.session, scope, templateFolders);
  }

  open(stored: Value): Value {
    if (typeof stored !== 'object' || stored === null) return stored;
    if (isDict(stored)) return new OpenedDict(stored, stored instanceof ScopeDict ? this.inScope(stored.scope) : this);
    if (isList(stored)) return openList(stored, this);
    if (stored instanceof Template) return orUndefined(() => this.renderInline(stored));
    if (!(stored instanceof Vaulted)) return stored;
    const text = this.session.outside.decrypt(stored.envelope, stored.at);
    this.session.decrypted.add(text);
    this.session.traces++;
    return text;
  }

  wasEncrypted(text: string): boolean {
    return this.session.decrypted.has(text);
  }

  readVariable(name: string): Value | undefined {
    const stored = this.scope.get(name);
    return stored === undefined ? undefined : this.open(stored);
  }

  finalize(value: Value): Value {
    return finalize(value, this.session);
  }

  evaluate(expression: Expression): Value {
    return evaluate(expression, new Frame(this, inlineSource));
  }

  render(template: LoadedTemplate): Value {
    if (!template.namesHostvars) return this.run(template);
    return renderOrRepeat(this, template, (scope) =>
      new ScopeEvaluator(this.session, scope, this.templateFolders).run(template),
    );
  }

  private run(template: LoadedTemplate): Value {
    const output: Value[] = [];
    this.session.nested(() => runTemplate(template, new Frame(this, template), output, execute));
    const result = joinOutput(output, this.session);
    return typeof result === 'string' ? withFinalNewlines(result, template) : result;
  }

  private renderInline(template: Template): Value {
    const { session } = this;
    const outer = session.inline;
    session.inline = template;
    try {
      return located(template.at, () => this.render(parseInline(template.source)));
    } finally {
      session.inline = outer;
    }
  }

  aside<T>(scope: Scope, work: (evaluator: Evaluator) => T): Promise<T> {
    const { outside } = this.session;
    // A replay has the plugin's answer and never comes here, so nothing here may take a place among the recorded answers.
    const unrecorded: Partial<TemplateEnvironment> = { record: (ask) => ask(), now: Date.now, randomBytes };
    const session = new Session({ ...outside, ...unrecorded }, true);
    return settle(() => session.attempt(() => work(new ScopeEvaluator(session, scope))));
  }

  resolve(value: Value): Value | undefined {
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Template)
      return unlessOmitted(located(value.at, () => this.finalize(this.renderInline(value))));
    if (isList(value)) return value.map((item) => this.resolve(item)).filter((item) => item !== undefined);
    if (!isDict(value) || value instanceof LazyDict) return unlessOmitted(this.finalize(this.open(value)));
    const resolved: Dict = new Map();
    for (const [key, stored] of value) {
      const entry = this.resolve(stored);
      if (entry !== undefined) resolved.set(key instanceof Template ? key.source : key, entry);
    }
    return resolved;
  }

  variable(name: string): Value | undefined {
    const stored = this.scope.get(name);
    return stored === undefined ? undefined : this.resolve(stored);
  }

  expression(source: string, at?: Position): Value | undefined {
    return unlessOmitted(located(at, () => this.finalize(this.evaluate(parseExpression(source)))));
  }

  condition(condition: Value, at?: Position): boolean {
    return typeof condition === 'boolean' ? condition : located(at, () => checkCondition(condition, this));
  }

  renderFile(path: string, options: RenderOptions = {}, variables: Dict = new Map()): string {
    return located({ file: path, line: 1, column: 1 }, () => {
      const result = this.finalize(renderFile(this, path, options, variables));
      if (result === omit) throw new TemplateError('A template was resolved to an Omit scalar.');
      return printed(result, this.session);
    });
  }

  loopItems(lookup: string, terms: Value, at?: Position, action = ''): Value[] {
    return located(at, () => {
      const opened = this.open(terms);
      const found = callLookup(this, lookup, isList(opened) ? opened : [opened], new Map([['wantlist', true]]), action);
      const items = this.finalize(found);
      return isList(items) ? items : [items];
    });
  }

  callEach(kind: 'filter' | 'test', name: string, inputs: Value[], args: Value[], keywords: Keywords): Value[] {
    return callPluginForEach(this, kind, name, inputs, args, keywords);
  }

  hasPlugin(kind: 'filter' | 'test', name: string): boolean {
    return findFilterOrTest(this, kind, name) !== undefined;
  }

  getItem(target: Value, key: Value): Value {
    return getItem(target, key);
  }

  wait<T>(work: () => Promise<T>): T {
    return this.session.wait(work);
  }

  observe<T>(question: string, look: () => T): T {
    return this.session.observe(question, look);
  }
}
