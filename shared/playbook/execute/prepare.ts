import { listOf, textOf, withoutMarks } from '../../engine/written.ts';
import { earlyTraitsOf } from '../../modules/early-traits.ts';
import type { Evaluation } from '../../template/api.ts';
import { UndefinedError } from '../../template/undefined.ts';
import { DroverError, type Position, undefinedOnFault } from '../../utilities/diagnostic.ts';
import { underTaskTimeout } from '../../utilities/watchdog.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict } from '../../values/value.ts';
import type { Handling, Prepared } from '../actions/action.ts';
import { controllerActions } from '../actions/index.ts';
import { unknownAction } from '../load/action-names.ts';
import { roleFlag, roleFlags } from '../load/include-arguments.ts';
import { builtinName, type Condition } from '../model.ts';
import { isReplaced } from '../plugins/declared.ts';
import { resolveArguments, resolveEnvironment } from './arguments.ts';
import { keywordsOf, type TaskContext } from './context.ts';

export const skippedResult = ({ value }: Condition): Dict =>
  toDict({
    changed: false,
    skipped: true,
    skip_reason: 'Conditional result was False',
    false_condition: withoutMarks(value),
  });

/** For a task that fails or is skipped before it is prepared. Faults are passed over, so that the first is reported. */
export function readHandling({ task, project }: TaskContext, evaluation: Evaluation): Handling {
  const keywords = keywordsOf(task, evaluation);
  return {
    noLog: undefinedOnFault(() => keywords.flag('no_log') ?? project.options.settings.noLog) ?? true,
    ignoreErrors: undefinedOnFault(() => keywords.flag('ignore_errors')),
  };
}

function chooseWork(context: TaskContext, action: string, evaluation: Evaluation): Prepared['work'] {
  const { task, project } = context;
  // An environment may be built from facts that have not been gathered yet.
  const awaitsFacts = (error: unknown) =>
    error instanceof UndefinedError &&
    (earlyTraitsOf(action).gathersFacts ? /ansible_env|ansible_facts|'env'/ : /ansible_env/).test(error.message);
  const readAccess = () => ({
    connection: keywordsOf(task, evaluation).connection(),
    environment: resolveEnvironment(task, evaluation, awaitsFacts),
  });
  const controllerAction = controllerActions.get(builtinName(action));
  if (controllerAction && !isReplaced(project, task, action)) {
    // A fault in these fails the task in Ansible, even though it makes no connection.
    if (!controllerAction.ignoresAccess) readAccess();
    return { kind: 'controller', action: controllerAction };
  }
  const module = project.findModule(action, task.search);
  if (!module) throw unknownAction(action, task.written);
  const access = readAccess();
  return {
    kind: 'module',
    module,
    ...access,
    ...(earlyTraitsOf(action).ignoresEnvironment && { environment: new Map() }),
  };
}

const longestTimeout = 100_000_000;

function checkedTimeout(seconds: number, at: Position | undefined): number {
  if (seconds >= 0 && seconds <= longestTimeout) return seconds;
  throw new DroverError(`Timeout ${seconds} is invalid.`, { at, remedy: `Give 0 to ${longestTimeout} seconds.` });
}

export function prepare(context: TaskContext, evaluation: Evaluation, delegate: string | undefined): Prepared {
  const { task, project } = context;
  const { settings } = project.options;
  const keywords = keywordsOf(task, evaluation);
  const noLog = keywords.flag('no_log') ?? settings.noLog;
  context.hidden = noLog;
  // The plan has read it leniently. As in Ansible, a fault in it fails the task.
  keywords.flag('any_errors_fatal');
  const action = textOf(evaluation.resolve(task.writtenAction) ?? '');
  const work = chooseWork(context, action, evaluation);
  const retries = keywords.integer('retries') ?? (listOf(task.written.get('until')).length > 0 ? 3 : 0);
  const delay = keywords.number('delay') ?? 5;
  const timeout = checkedTimeout(keywords.integer('timeout') ?? settings.taskTimeout, task.at);
  const diffMode = keywords.flag('diff') ?? settings.diffMode;
  const keptWritten = work.kind === 'controller' ? work.action.keepsWritten : [];
  const args = underTaskTimeout(timeout, () => resolveArguments(project, task, action, evaluation, keptWritten));
  // To Ansible these are keywords, so `ignore_errors` covers a fault in them, and not one in the inclusion.
  if (builtinName(action) === 'include_role') for (const name of roleFlags) roleFlag(args, name, task.at);
  return {
    work,
    args,
    handling: {
      noLog,
      diffMode,
      ignoreErrors: keywords.flag('ignore_errors'),
      ignoreUnreachable: keywords.flag('ignore_unreachable'),
      delegate,
      factsHost: keywords.flag('delegate_facts') ? delegate : undefined,
      notify: listOf(keywords.value('notify')).flatMap(listOf).map(textOf),
    },
    checkMode: keywords.flag('check_mode') ?? settings.checkMode,
    diffMode,
    timeout,
    asyncSeconds: keywords.integer('async') ?? 0,
    pollSeconds: keywords.integer('poll') ?? settings.pollInterval,
    attempts: 1 + Math.max(0, retries),
    delay: delay < 0 ? 1 : delay,
  };
}
