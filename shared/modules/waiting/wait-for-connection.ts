import { ModuleFailure } from '../../host/failure.ts';
import { sh } from '../../transport/script.ts';
import { defineAction } from '../define.ts';
import { poll, secondsSince, tryOnHost } from './waiting.ts';

export const waitForConnection = defineAction({
  name: 'wait_for_connection',
  needsController: true,
  options: {
    connect_timeout: { type: 'int', default: 5 },
    delay: { type: 'int', default: 0 },
    sleep: { type: 'int', default: 1 },
    timeout: { type: 'int', default: 600 },
  },
  skippedWith: {},
  async run({ connect_timeout, delay, sleep, timeout }, context) {
    const start = context.now();
    if (delay > 0) await context.sleep(delay);
    // A connection from before proves nothing about a new login.
    await context.target.reconnect();
    let lastFault = '';
    const answers = async () => {
      const { output, fault = '' } = await tryOnHost(sh`:`, connect_timeout, context);
      lastFault = fault;
      return output;
    };
    const answer = await poll(answers, { deadline: context.now() + timeout * 1000, pause: sleep }, context);
    const elapsed = secondsSince(start, context);
    if (answer !== undefined) return { elapsed };
    throw new ModuleFailure(`timed out waiting for ping module test: ${lastFault}`, { elapsed });
  },
});
