import { parseArguments } from '../../modules/arguments.ts';
import { toDict } from '../../values/plain.ts';
import type { ControllerAction } from './action.ts';

export const fail: ControllerAction = {
  run({ args }) {
    parseArguments('fail', { options: { msg: { type: 'raw' } } }, args);
    return {
      result: toDict({ failed: true }).set(
        'msg',
        args.has('msg') ? (args.get('msg') ?? null) : 'Failed as requested from task',
      ),
    };
  },
};
