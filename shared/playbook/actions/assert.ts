import { isAuthoredAt } from '../../engine/standpoint.ts';
import { withoutMarks } from '../../engine/written.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { parseArguments } from '../../modules/arguments.ts';
import type { Evaluation } from '../../template/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import { positionOf } from '../../values/positions.ts';
import { isList, Template, type Value } from '../../values/value.ts';
import { standpointOf } from '../environment.ts';
import { firstFalse } from '../execute/conditions.ts';
import type { TaskContext } from '../execute/context.ts';
import type { Condition } from '../model.ts';
import { conditionsOf } from '../model.ts';
import type { ControllerAction } from './action.ts';

const options = {
  that: { type: 'raw', required: true },
  fail_msg: { type: 'raw', aliases: ['msg'], default: 'Assertion failed' },
  success_msg: { type: 'raw', default: 'All assertions passed' },
  quiet: { type: 'bool', default: false },
} as const;

const isMessage = (value: Value | undefined): boolean =>
  (isList(value) ? value : [value]).every((line) => typeof line === 'string');

/** `that: "{{ checks }}"` may give the list. Conditions that come from a variable must be the author's text. */
function conditionsIn({ task, site }: TaskContext, evaluation: Evaluation, that: Value): Condition[] {
  const at = positionOf(task.args, 'that') ?? task.at;
  const resolved = that instanceof Template && /^\{\{[^{]*\}\}$/.test(that.source) ? evaluation.resolve(that) : that;
  const isWritten = that !== null && task.args.get('that') === that && !(that instanceof Template && isList(resolved));
  if (isWritten) return conditionsOf(task.args, 'that', at);
  const values = isList(resolved) ? resolved : [resolved ?? null];
  if (values.every((value) => typeof value !== 'string' || isAuthoredAt(standpointOf(site), value))) {
    return values.map((value) => ({ value, at, isUnsafe: false }));
  }
  throw new DroverError('Encountered untrusted template or expression in "that".', {
    at: task.at,
    remedy: 'Write the conditions in the playbook or in a file of variables, and tag that text !unsafe nowhere.',
  });
}

export const assert: ControllerAction = {
  conditionsIn: 'that',
  options,
  keepsWritten: ['that'],
  onlyComputes: true,
  async run({ context, scope, args }) {
    const { that, fail_msg, success_msg, quiet } = parseArguments('assert', { options }, args);
    for (const [name, message] of Object.entries({ fail_msg, success_msg })) {
      if (!isMessage(message)) throw new ModuleFailure(`"${name}" must be text or a list of texts.`);
    }
    const broken = await context.evaluate(scope, (evaluation) =>
      firstFalse(evaluation, conditionsIn(context, evaluation, that ?? null)),
    );
    const result = broken
      ? toDict({ failed: true, evaluated_to: false, assertion: withoutMarks(broken.value), msg: fail_msg })
      : toDict({ changed: false, msg: success_msg });
    return { result, verbose: !quiet };
  },
};
