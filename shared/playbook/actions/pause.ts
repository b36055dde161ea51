import { parseArguments } from '../../modules/arguments.ts';
import { TimeoutError } from '../../transport/api.ts';
import { toDict } from '../../values/plain.ts';
import { formatFloat } from '../../values/text.ts';
import type { ControllerAction } from './action.ts';

const spec = {
  options: {
    echo: { type: 'bool', default: true },
    minutes: { type: 'float' },
    seconds: { type: 'float' },
    prompt: {},
  },
  mutuallyExclusive: [['minutes', 'seconds']],
} as const;

function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return shifted.toISOString().replace('T', ' ').replace('Z', '000');
}

export const pause: ControllerAction = {
  options: spec.options,
  firstHostOnly: true,
  asksUser: (args) => !['seconds', 'minutes', '_raw_params'].some((name) => args.has(name)),
  async run({ context: { surroundings, run }, args, prepared: { timeout } }) {
    const { echo, minutes, seconds, prompt } = parseArguments('pause', spec, args);
    const duration = minutes === undefined ? seconds && Math.trunc(seconds) : Math.trunc(minutes) * 60;
    const start = surroundings.now();
    let answer: string | undefined = '';
    if (duration === undefined) {
      const question = `${prompt ?? 'Press enter to continue, Ctrl+C to interrupt'}${echo ? '' : ' (output is hidden)'}`;
      answer = await surroundings.prompt(`[${run.plan.name}]\n${question}:\n`, { echo });
      if (answer === undefined) surroundings.warn('Not waiting for response to prompt as stdin is not interactive');
    } else {
      const wanted = Math.max(1, duration);
      await surroundings.sleep(timeout > 0 ? Math.min(wanted, timeout) : wanted);
      if (timeout > 0 && timeout < wanted) throw new TimeoutError('The pause is longer than the timeout.');
    }
    const stop = surroundings.now();
    const [unit, length] = seconds === undefined ? ['minutes', 60_000] : ['seconds', 1000];
    const paused = Math.round(((stop - start) / length) * 100) / 100;
    const result = toDict({
      changed: false,
      rc: 0,
      stderr: '',
      stdout: `Paused for ${formatFloat(paused)} ${unit}`,
      start: localTime(start),
      stop: localTime(stop),
      delta: Math.trunc((stop - start) / 1000),
      echo,
      user_input: answer ?? '',
    });
    return { result };
  },
};
