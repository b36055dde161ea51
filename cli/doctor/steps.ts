import { DroverError } from '../../shared/utilities/diagnostic.ts';

export interface Step {
  readonly name: string;
  readonly state: 'ok' | 'failed' | 'skipped';
  readonly detail: string;
  readonly remedy?: string | undefined;
}

export const passed = (name: string, detail: string): Step => ({ name, state: 'ok', detail });

export function failed(name: string, error: unknown): Step {
  if (!(error instanceof DroverError)) throw error;
  return { name, state: 'failed', detail: error.describe().split('\n  ', 1)[0] ?? '', remedy: error.remedy };
}

/** Adds a step for `work`, and gives its value unless it failed. */
export async function attempt<T>(
  steps: Step[],
  name: string,
  work: () => T | Promise<T>,
  describe: (value: T) => string,
): Promise<T | undefined> {
  try {
    const value = await work();
    steps.push(passed(name, describe(value)));
    return value;
  } catch (error) {
    steps.push(failed(name, error));
    return undefined;
  }
}

const loginFaults: readonly (readonly [step: string, message: RegExp])[] = [
  ['bastion', /^Jump host:|^The jump host|ProxyCommand/],
  ['network', /Failed to connect/],
  ['host key', /Host key verification failed/],
];

/** The step of a login that a failure belongs to. A stack gives only the message. */
export const stepOfFault = (message: string): string =>
  loginFaults.find(([, pattern]) => pattern.test(message))?.[0] ?? 'login';
