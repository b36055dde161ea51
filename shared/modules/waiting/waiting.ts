import { TimeoutError, UnreachableError } from '../../transport/api.ts';
import type { Script } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { ModuleContext } from '../api.ts';

export const secondsSince = (start: number, context: ModuleContext): number =>
  Math.floor((context.now() - start) / 1000);

/** Tries until `attempt` gives something, or else until the deadline. It is told how many seconds are left. */
export async function poll<T>(
  attempt: (secondsLeft: number) => Promise<T | undefined>,
  { deadline, pause }: { readonly deadline: number; readonly pause: number },
  context: ModuleContext,
): Promise<T | undefined> {
  for (let now = context.now(); now < deadline; now = context.now()) {
    const found = await attempt(Math.ceil((deadline - now) / 1000));
    if (found !== undefined) return found;
    await context.sleep(pause);
  }
  return undefined;
}

/** Runs a script on a host that may be down. Gives its output, or else what went wrong. */
export async function tryOnHost(script: Script, timeoutSeconds: number | undefined, { target }: ModuleContext) {
  try {
    const { rc, stdout, stderr } = await target.read(script, { timeoutSeconds, ownPipes: true });
    return rc === 0 ? { output: decodeText(stdout) } : { fault: decodeText(stderr).trim() || `exit status ${rc}` };
  } catch (error) {
    if (!(error instanceof UnreachableError || error instanceof TimeoutError)) throw error;
    await target.reconnect();
    return { fault: error.message };
  }
}
