import { isAuthoredAt } from '../../engine/standpoint.ts';
import { textOf } from '../../engine/written.ts';
import { parseArguments } from '../../modules/arguments.ts';
import type { Evaluation } from '../../template/api.ts';
import { UndefinedError } from '../../template/undefined.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import { positionOf } from '../../values/positions.ts';
import { isUnsafeEntry } from '../../values/unsafe.ts';
import type { Value } from '../../values/value.ts';
import { standpointOf } from '../environment.ts';
import { unsafeExpression } from '../execute/conditions.ts';
import type { TaskContext } from '../execute/context.ts';
import type { ControllerAction } from './action.ts';

const spec = {
  options: { msg: { type: 'raw' }, var: { type: 'raw' }, verbosity: { type: 'int', default: 0 } },
  mutuallyExclusive: [['msg', 'var']],
} as const;

function evaluateVar({ task, site }: TaskContext, evaluation: Evaluation, source: string): Value {
  const at = positionOf(task.args, 'var') ?? task.at;
  if (isUnsafeEntry(task.args, 'var')) throw unsafeExpression(at);
  if (task.args.get('var') !== source && !isAuthoredAt(standpointOf(site), source)) {
    throw new DroverError(
      'The "var" of debug is an expression, so it must be text that the playbook holds, without !unsafe.',
      {
        at,
        remedy: 'Name the variable without {{ }}, or print the value with "msg".',
      },
    );
  }
  try {
    return evaluation.expression(source, at) ?? null;
  } catch (error) {
    if (error instanceof UndefinedError) return `<< error 1 - ${error.message} >>`;
    throw error;
  }
}

export const debug: ControllerAction = {
  options: spec.options,
  onlyComputes: true,
  async run({ context, scope, args }) {
    const { var: expression, verbosity } = parseArguments('debug', spec, args);
    if (verbosity > context.project.options.settings.verbosity) {
      return { result: toDict({ skipped: true, skipped_reason: 'Verbosity threshold not met.' }) };
    }
    if (expression === undefined) {
      return {
        result: new Map([['msg', args.has('msg') ? (args.get('msg') ?? null) : 'Hello world!']]),
        verbose: true,
      };
    }
    const source = textOf(expression);
    const value = await context.evaluate(scope, (evaluation) => evaluateVar(context, evaluation, source));
    return { result: new Map([[source, value]]), verbose: true };
  },
};
