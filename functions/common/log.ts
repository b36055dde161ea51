import { Logger } from '@aws-lambda-powertools/logger';
import { Interruption } from '../../shared/utilities/diagnostic.ts';

export const logger = new Logger({ serviceName: 'drover' });

/** An error's text may quote a variable, so the log gets its type and its place. Only AWS's own refusals are spelt out. */
export function describeFailure(error: unknown): { type: string; cause?: string; frames?: string[] } {
  if (!(error instanceof Error)) return { type: typeof error };
  const frames = error.stack?.split('\n').filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line));
  return { type: error.constructor.name, cause: error instanceof Interruption ? error.message : undefined, frames };
}
