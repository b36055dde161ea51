import type { Context } from 'aws-lambda';
import { pinnedTriggers } from '../shared/backend/aws/pinned.ts';
import type { OrchestratorEvent, TryReply } from '../shared/backend/aws/resources.ts';
import { startRun } from '../shared/run/orchestrator.ts';
import { decodeTrigger } from '../shared/triggers/encoding.ts';
import { fire, type Trigger } from '../shared/triggers/fire.ts';
import type { Firing } from '../shared/triggers/firings.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { describeFailure, logger } from './common/log.ts';
import { measure } from './common/metrics.ts';
import { functionPlatform } from './common/platform.ts';

const platform = functionPlatform();
const loadPinned = pinnedTriggers(process.env, platform);
const lagSeconds = 30;

async function start(run: string): Promise<undefined> {
  await startRun(platform, run);
  logger.info('Started a run', { run });
}

async function deliver(trigger: Trigger, event: unknown): Promise<Firing> {
  const { firing, toStart } = await fire(platform, trigger, event, { lagSeconds });
  const reasons = firing.suppressed.map(({ reason }) => reason);
  logger.info('A trigger fired', { trigger: trigger.name, run: firing.run, reasons });
  measure({ SuppressedEvents: Number(firing.run === undefined), CappedEvents: Number(reasons.includes('cap')) });
  if (toStart) await start(toStart);
  return firing;
}

async function tryTrigger(trigger: string, event: unknown): Promise<TryReply<Firing>> {
  try {
    return { firing: await deliver(decodeTrigger(trigger), event) };
  } catch (error) {
    if (error instanceof DroverError) return { error: error.describe() };
    throw error;
  }
}

async function handle(request: OrchestratorEvent | null): Promise<TryReply<Firing> | undefined> {
  if (request?.kind === 'start' && typeof request.run === 'string') return start(request.run);
  if (request?.kind === 'try') return tryTrigger(request.trigger, request.event);
  if (request?.kind === 'fire') return { firing: await deliver(await loadPinned(request.assets), request.event) };
  throw new TypeError('The event names no run and no trigger');
}

export async function handler(request: OrchestratorEvent | null, context: Context) {
  logger.addContext(context);
  try {
    return await handle(request);
  } catch (error) {
    // Lambda logs what is thrown, so that too must be free of the user's text.
    const failure = describeFailure(error);
    logger.error('Could not start a run', { run: request?.kind === 'start' ? request.run : undefined, failure });
    throw new Error(failure.cause ?? failure.type);
  }
}
