import { VaultError } from '../../formats/vault.ts';
import type { Evaluation } from '../../template/api.ts';
import { isGlobal } from '../../template/runtime/globals.ts';
import { UndefinedError } from '../../template/undefined.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { isTruthy } from '../../values/compare.ts';
import { positionOf } from '../../values/positions.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, sourceText, Template, typeName, type Value } from '../../values/value.ts';
import { type Host, safeGroupName } from '../graph.ts';
import { InventoryVariables } from '../variables.ts';
import { evaluate } from './evaluation.ts';
import { PluginOptions } from './plugin-options.ts';
import type { Source } from './source.ts';

export const constructionOptions = [
  'plugin',
  'strict',
  'compose',
  'groups',
  'keyed_groups',
  'leading_separator',
  'use_extra_vars',
];
const keyedOptions = ['key', 'prefix', 'separator', 'parent_group', 'default_value', 'trailing_separator'];

/** What a `keyed_groups` entry makes of its key's value, before the prefix. */
function keyedNames(key: Value, rule: PluginOptions, separator: string): string[] {
  const fallback = rule.text('default_value');
  const isBlank = (value: Value) => value === '' || value === null;
  const nameOf = (value: Value) => (isBlank(value) && fallback !== undefined ? fallback : pyStr(value));
  if (!isTruthy(key)) return isBlank(key) && fallback !== undefined ? [fallback] : [];
  if (typeof key === 'string') return [key];
  if (isList(key)) return key.map(nameOf);
  if (!isDict(key))
    throw rule.fault('key', `must give text, a list or a mapping, not a ${typeName(key)}`, 'Add "| string".');
  return Array.from(key, ([name, value]) =>
    isBlank(value) && !rule.flag('trailing_separator', true) ? pyStr(name) : pyStr(name) + separator + nameOf(value),
  );
}

/** The `compose`, `groups` and `keyed_groups` options, which several plugins have. */
export class Construction {
  private readonly keyedRules: { rule: PluginOptions; at: Position | undefined }[];
  private readonly reported = new Set<string>();
  /** The variables that were read, by whether the host had them. */
  readonly reads = { found: new Set<string>(), missed: new Set<string>() };

  constructor(
    private readonly source: Source,
    private readonly options: PluginOptions,
    private readonly groupName: (name: string) => string = safeGroupName,
  ) {
    this.keyedRules = options.mappings('keyed_groups').map((entry) => {
      const rule = new PluginOptions(entry, keyedOptions);
      if (entry.has('default_value') && entry.has('trailing_separator'))
        throw rule.fault('default_value', 'excludes "trailing_separator"');
      return { rule, at: positionOf(entry, 'key') };
    });
  }

  async addGroups(host: Host, variables: Dict): Promise<void> {
    const conditions = this.options.mapping('groups');
    for (const [name, condition] of conditions) {
      const at = positionOf(conditions, name);
      const holds = await this.attempt(host, variables, at, (evaluation) =>
        typeof condition === 'string' && condition !== ''
          ? evaluation.condition(new Template(condition, at), at)
          : evaluation.condition(condition, at),
      );
      if (holds) this.source.graph.addMember(this.addGroup(pyStr(name)), host);
    }
    for (const { rule, at } of this.keyedRules) await this.addKeyedGroups(host, variables, rule, at);
  }

  private addGroup(name: string) {
    return this.source.graph.addGroup(this.groupName(name));
  }

  /** Unless `strict` is set, a fault skips the entry. One that is not just a missing variable gets a warning. */
  private async attempt<T>(
    host: Host,
    variables: Dict,
    at: Position | undefined,
    work: (evaluation: Evaluation) => T,
  ): Promise<T | undefined> {
    try {
      return await evaluate(this.source, variables, work, (name) =>
        this.reads[variables.has(name) ? 'found' : 'missed'].add(name),
      );
    } catch (error) {
      if (!(error instanceof DroverError) || error instanceof VaultError) throw error;
      const fault = new DroverError(`For the host ${host.name}: ${error.message}`, { at, remedy: error.remedy });
      if (this.options.flag('strict')) throw fault;
      const place = `${at?.line}:${at?.column}`;
      if (error instanceof UndefinedError || this.reported.has(place)) return undefined;
      this.reported.add(place);
      this.source.warn(fault.describe());
      return undefined;
    }
  }

  private compute(
    host: Host,
    variables: Dict,
    expression: Value,
    at: Position | undefined,
  ): Promise<Value | undefined> {
    const { extraVars } = this.source;
    const scope = extraVars && this.options.flag('use_extra_vars') ? new Map([...variables, ...extraVars]) : variables;
    return this.attempt(host, scope, at, (evaluation) => {
      const written = sourceText(expression);
      if (written !== undefined) return evaluation.expression(written, at);
      throw new DroverError(`An expression must be text, not ${typeName(expression)}`, { remedy: 'Put it in quotes.' });
    });
  }

  async compose(host: Host, variables: Dict): Promise<void> {
    const expressions = this.options.mapping('compose');
    const composed: Dict = new Map();
    for (const [name, expression] of expressions) {
      const value = await this.compute(host, variables, expression, positionOf(expressions, name));
      if (value !== undefined) composed.set(name, value);
    }
    this.source.graph.setComputed(host, composed);
  }

  private async addKeyedGroups(
    host: Host,
    variables: Dict,
    rule: PluginOptions,
    at: Position | undefined,
  ): Promise<void> {
    const { graph } = this.source;
    const key = await this.compute(host, variables, rule.value('key') ?? null, at);
    if (key === undefined) return;
    const prefix = rule.text('prefix') ?? '';
    const separator = rule.text('separator') ?? '_';
    const names = keyedNames(key, rule, separator);
    if (names.length === 0) {
      if (this.options.flag('strict') && !isList(key) && !isDict(key))
        throw rule.fault('key', `is empty for the host ${host.name}`);
      return;
    }
    const written = rule.value('parent_group');
    const parent = written
      ? await this.attempt(host, variables, at, (evaluation) => evaluation.resolve(written) ?? null)
      : null;
    if (parent === undefined) return;
    const lead = prefix === '' && !this.options.flag('leading_separator', true) ? '' : prefix + separator;
    for (const name of names) {
      const group = this.addGroup(lead + name);
      graph.addMember(group, host);
      if (isTruthy(parent)) graph.addChild(this.addGroup(pyStr(parent)), group);
    }
  }
}

const factName = /^ansible_(?!(?:host|port|user|connection)$|ssh_|become|python_interpreter)/;
const connectionName = /^ansible_/;

/** Adds variables and groups to the hosts of the sources before it. */
export async function readConstructed(source: Source, written: Dict): Promise<void> {
  const options = new PluginOptions(written, [...constructionOptions, 'use_vars_plugins']);
  const construction = new Construction(source, options);
  const levels = new InventoryVariables(source.graph, options.flag('use_vars_plugins') ? source.folders : [], source);
  for (const host of source.graph.hosts.values()) {
    const variables = () => levels.ofHost(host, [], source.graph.isInAll(host));
    await construction.compose(host, variables());
    await construction.addGroups(host, variables());
  }
  if ((source.settings.factCaching ?? 'memory').split('.').at(-1) === 'memory') return;
  // Where Ansible would find facts in its cache, the groups would silently have other members. A name that no host
  // has may be one that `set_fact` has cached.
  const { found, missed } = construction.reads;
  const isUnknown = (name: string) => !found.has(name) && !connectionName.test(name) && !isGlobal(name);
  const unset = [...missed].filter((name) => factName.test(name) || isUnknown(name));
  if (unset.length > 0) {
    throw new ParseError(`${source.path}: "constructed" cannot see cached facts, such as ${unset.join(', ')}`, {
      remedy: 'Use group_by in a first play, or set the variable in the inventory.',
    });
  }
  source.warn(`${source.path}: cached facts are not visible to the "constructed" inventory`);
}
