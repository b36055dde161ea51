import { parseArguments } from '../../modules/arguments.ts';
import { toDict } from '../../values/plain.ts';
import type { ControllerAction } from './action.ts';

const options = { msg: { type: 'raw' } } as const;

export const fail: ControllerAction = {
  options,
  run({ args }) {
    parseArguments('fail', { options }, args);
    return {
      result: toDict({ failed: true }).set(
        'msg',
        args.has('msg') ? (args.get('msg') ?? null) : 'Failed as requested from task',
      ),
    };
  },
};
