import { textOf } from '../../engine/written.ts';
import { ParseError } from '../../utilities/diagnostic.ts';
import { closest } from '../../utilities/suggest.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, Template, typeName, type Value } from '../../values/value.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

const everywhereInherited = words(`any_errors_fatal become become_exe become_flags become_method become_user check_mode
  connection debugger diff ignore_errors ignore_unreachable no_log port remote_user run_once throttle timeout`);
const base = [...everywhereInherited, ...words('collections environment module_defaults name vars')];
const common = [...base, 'tags'];
const belowPlay = [...common, ...words('delegate_facts delegate_to when')];

/** Keywords that a task takes from the nearest level that sets them. */
export const inheritedKeywords = new Set([...everywhereInherited, 'delegate_facts', 'delegate_to', 'notify']);
/** Keywords that mean something only on the task that runs. */
export const taskOnlyKeywords = words('async changed_when delay failed_when poll register retries until');

const task = [...belowPlay, ...taskOnlyKeywords, ...words('action args local_action loop loop_control notify')];
const include = words(`action args collections debugger ignore_errors loop loop_control name no_log register run_once
  tags timeout vars when`);

export const keywordsOf = {
  play: new Set([
    ...common,
    ...words(`fact_path force_handlers gather_facts gather_subset gather_timeout handlers hosts max_fail_percentage
      order post_tasks pre_tasks roles serial strategy tasks user validate_argspec vars_files vars_prompt`),
  ]),
  'playbook import': new Set([...common, 'when']),
  role: new Set([...belowPlay, 'role']),
  "role's meta file": new Set([...base, ...words('allow_duplicates argument_specs dependencies galaxy_info')]),
  block: new Set([...belowPlay, ...words('always block notify rescue')]),
  task: new Set(task),
  handler: new Set([...task, 'listen']),
  'dynamic include': new Set(include),
  'dynamic include in handlers': new Set([...include, 'listen']),
  loop_control: new Set(words('break_when extended extended_allitems index_var label loop_var pause')),
  'vars_prompt entry': new Set(words('confirm default encrypt name private prompt salt salt_size unsafe')),
};

export function suggestion(given: string, known: Iterable<string>, otherwise: string): string {
  const guess = closest(given, [...known]);
  return guess ? `Rename it to "${guess}".` : otherwise;
}

export function unknownKeyword(owner: Dict, key: Value, kind: keyof typeof keywordsOf): ParseError {
  const name = textOf(key);
  const belongsInApply = kind.startsWith('dynamic include') && keywordsOf.block.has(name);
  return new ParseError(`'${name}' is not a valid keyword for a ${kind}.`, {
    at: positionOf(owner, key),
    remedy: belongsInApply
      ? 'Move it under the include\'s "apply" argument, or onto a block around the include.'
      : suggestion(name, keywordsOf[kind], 'Remove it, or check its indentation.'),
  });
}

export function checkKeywords(owner: Dict, kind: keyof typeof keywordsOf): void {
  for (const key of owner.keys()) {
    if (typeof key !== 'string' || !keywordsOf[kind].has(key)) throw unknownKeyword(owner, key, kind);
  }
}

export function wrongType(owner: Dict, keyword: string, wanted: string): ParseError {
  const value = owner.get(keyword) ?? null;
  const found = value instanceof Template ? 'a template' : `of type ${typeName(value)}`;
  return new ParseError(`'${keyword}' must be ${wanted}, but it is ${found}.`, { at: positionOf(owner, keyword) });
}

export function listKeyword(owner: Dict, keyword: string): Value[] {
  const value = owner.get(keyword) ?? [];
  if (!isList(value)) throw wrongType(owner, keyword, 'a list');
  return value;
}

/** `rescue` and `always` need a `block` with tasks. */
export function checkBlock(written: Dict, hasTasks: boolean): void {
  checkKeywords(written, 'block');
  const orphan = !hasTasks && ['rescue', 'always'].find((name) => listKeyword(written, name).length > 0);
  if (orphan) throw new ParseError(`'${orphan}' cannot be used without 'block'.`, { at: positionOf(written, orphan) });
}

export function dictKeyword(owner: Dict, keyword: string): Dict | undefined {
  const value = owner.get(keyword) ?? undefined;
  if (value !== undefined && !isDict(value)) throw wrongType(owner, keyword, 'a dictionary');
  return value;
}

const reservedWords = new Set(words('False None True false none not true'));

export const isVariableName = (name: Value): name is string =>
  typeof name === 'string' && /^[A-Za-z_]\w*$/.test(name) && !reservedWords.has(name);

export const invalidVariableName = (name: Value): string =>
  `Invalid variable name '${textOf(name)}': use letters, digits and underscores, and do not start with a digit.`;

export function varsKeyword(owner: Dict): Dict | undefined {
  const vars = dictKeyword(owner, 'vars');
  for (const name of vars?.keys() ?? []) {
    if (!isVariableName(name)) throw new ParseError(invalidVariableName(name), { at: vars && positionOf(vars, name) });
  }
  return vars;
}
