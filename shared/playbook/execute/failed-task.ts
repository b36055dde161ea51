import { emptyDict, listOf, withoutMarks } from '../../engine/written.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { type Ending, ownName, type TaskContext } from './context.ts';

const unsetKeywords = `delegate_facts port remote_user run_once ignore_errors ignore_unreachable debugger become_flags
become_exe register retries`.split(/\s/);

const loopControl = toDict({
  loop_var: 'item',
  index_var: null,
  label: null,
  extended: null,
  extended_allitems: true,
  break_when: [],
}).set('pause', 0);

/** Nothing is evaluated for it, as that could run a lookup again. So what the task has not kept is as written. */
export function failedTask({ task, run, project, prepared: last }: TaskContext, ending: Ending): Dict {
  const { settings } = project.options;
  const { lineage, written, loop } = task;
  const prepared = loop ? undefined : last;
  const connection = prepared?.work.connection;
  const keyword = (name: string) => lineage.keywords.get(name)?.at(-1) ?? written.get(name) ?? null;
  const control = keyword('loop_control');
  const asyncValue = prepared ? BigInt(prepared.asyncSeconds) : (keyword('async') ?? 0n);
  const fields: Record<string, Value> = {
    ...Object.fromEntries(unsetKeywords.map((name) => [name, keyword(name)])),
    ...Object.fromEntries(['changed_when', 'failed_when', 'until'].map((name) => [name, [...listOf(keyword(name))]])),
    name: ownName(task, run),
    action: task.action,
    _resolved_action: prepared?.work.module?.name ?? task.action,
    args: prepared?.args ?? task.args,
    tags: [...lineage.tags],
    when: lineage.when.map(({ value }) => value),
    collections: [...lineage.collections],
    environment: [...lineage.environment],
    module_defaults: [...lineage.moduleDefaults],
    vars: written.get('vars') ?? emptyDict,
    no_log: ending.noLog,
    notify: keyword('notify') && [...(ending.notify ?? listOf(keyword('notify')))],
    delegate_to: ending.delegate ?? keyword('delegate_to'),
    connection: connection?.connection ?? keyword('connection') ?? settings.connection,
    become: connection?.become ?? keyword('become') ?? settings.become,
    become_user: connection?.becomeUser ?? keyword('become_user') ?? settings.becomeUser,
    become_method: connection?.becomeMethod ?? keyword('become_method') ?? settings.becomeMethod,
    check_mode: prepared?.checkMode ?? keyword('check_mode') ?? settings.checkMode,
    diff: prepared?.diffMode ?? keyword('diff') ?? settings.diffMode,
    any_errors_fatal: run.plan.anyErrorsFatal,
    throttle: keyword('throttle') ?? 0n,
    timeout: prepared ? BigInt(prepared.timeout) : (keyword('timeout') ?? BigInt(settings.taskTimeout)),
    async: asyncValue,
    async_val: asyncValue,
    poll: prepared ? BigInt(prepared.pollSeconds) : (keyword('poll') ?? BigInt(settings.pollInterval)),
    delay: prepared?.delay ?? keyword('delay') ?? 5,
    loop: loop?.terms ?? null,
    loop_with: loop?.lookup ?? null,
    loop_control: new Map([...loopControl, ...(isDict(control) ? control : [])]),
  };
  return new Map(Object.entries(fields).map(([name, value]) => [name, withoutMarks(value)]));
}
