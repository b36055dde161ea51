import { listOf, textOf } from '../../engine/written.ts';
import { earlyTraitsOf } from '../../modules/early-traits.ts';
import type { Evaluation } from '../../template/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, typeName, type Value } from '../../values/value.ts';
import { takesFreeText } from '../load/action.ts';
import { builtinName, type Task } from '../model.ts';
import type { Project } from '../project.ts';

function resolveDict(evaluation: Evaluation, value: Value, what: string, task: Task): Dict {
  const resolved = evaluation.resolve(value) ?? new Map();
  if (isDict(resolved)) return resolved;
  throw new DroverError(`${what} must be a dictionary, not a value of type ${typeName(resolved)}.`, { at: task.at });
}

/** The `module_defaults` for an action. Those of its groups rank below its own. */
export function defaultArguments(project: Project, task: Task, action: string, evaluation: Evaluation): Dict {
  const { moduleDefaults } = task.lineage;
  if (moduleDefaults.length === 0) return new Map();
  const fullNameOf = (name: string) => builtinName(project.findModule(name, task.search)?.name ?? name);
  const fullName = fullNameOf(action);
  const { sharesDefaultsOf } = earlyTraitsOf(fullName);
  const wanted = sharesDefaultsOf ? [sharesDefaultsOf, fullName] : [fullName];
  // An inner entry for a module replaces the whole of an outer one.
  const entries = new Map<string, Value>();
  for (const [key, defaults] of moduleDefaults.filter(isDict).flatMap((level) => [...level])) {
    const name = textOf(key);
    entries.set(name.startsWith('group/') ? name : fullNameOf(name), defaults);
  }
  const modules = wanted.length > 1 ? wanted : [action];
  const isOwnGroup = (name: string) =>
    name.startsWith('group/') &&
    modules.some((module) => project.findModule(module, task.search)?.isInGroup(name.slice('group/'.length)));
  const names = [...[...entries.keys()].filter(isOwnGroup), ...wanted];
  return new Map(
    names.flatMap((name) => [...resolveDict(evaluation, entries.get(name) ?? null, 'module_defaults', task)]),
  );
}

/** The final arguments. Those named in `keepWritten` are left for the action to evaluate. */
export function resolveArguments(
  project: Project,
  task: Task,
  action: string,
  evaluation: Evaluation,
  keepWritten: readonly string[] = [],
): Dict {
  const args = defaultArguments(project, task, action, evaluation);
  if (task.templatedArgs !== undefined) {
    const further = resolveDict(evaluation, task.templatedArgs, `The arguments of ${action}`, task);
    for (const [name, value] of further) args.set(name, value);
  }
  for (const [key, written] of task.args) {
    const name = typeof key === 'string' ? key : (evaluation.resolve(key) ?? null);
    const value =
      typeof written !== 'object' || keepWritten.includes(textOf(name)) ? written : evaluation.resolve(written);
    if (value === undefined) args.delete(name);
    else args.set(name, value);
  }
  if (args.has('_raw_params') && !takesFreeText(action) && !project.findModule(action, task.search)?.plugin) {
    throw new DroverError(`Action '${action}' does not support raw params.`, {
      at: task.at,
      remedy: 'Write each argument as name=value, and quote values that hold spaces.',
    });
  }
  return args;
}

/** A variable whose fault is tolerated is left out, and the others stay. */
export function resolveEnvironment(task: Task, evaluation: Evaluation, toleratesFailure: (error: unknown) => boolean) {
  const resolve = (written: Value) => {
    try {
      return evaluation.resolve(written);
    } catch (error) {
      if (toleratesFailure(error)) return undefined;
      throw error;
    }
  };
  const parts = task.lineage.environment
    .flatMap(listOf)
    .flatMap((part): Value[] => (isDict(part) ? [...part].map((entry) => new Map([entry])) : [part]));
  const environment = new Map<string, string>();
  for (const part of parts.flatMap((written) => listOf(resolve(written)))) {
    if (!isDict(part)) {
      throw new DroverError(`'environment' must be a dictionary, not a value of type ${typeName(part)}.`, {
        at: task.at,
      });
    }
    for (const [name, value] of part) environment.set(textOf(name), textOf(value));
  }
  return environment;
}
