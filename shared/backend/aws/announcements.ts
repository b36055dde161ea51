// Executors may have no route to EventBridge. So the end of a run goes by the sweeps' queue, and is announced from there.
import type { RunEnd, RunRecord } from '../../run/api.ts';
import { functionCaller } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import { eventSource, type FunctionSettings, runFinishedType } from './resources.ts';
import { EventBridgeClient, PutEventsCommand, SendMessageBatchCommand, SQSClient } from './sdk.ts';

/** The `detail` of the "run finished" event. It holds no text of the run's, which might be secret. */
export interface RunFinished extends Pick<RunEnd, 'verdict' | 'exitCode' | 'hosts'> {
  readonly stack: string;
  readonly run: string;
  readonly startedBy: RunRecord['startedBy'];
  readonly seconds: number;
  readonly checkMode: boolean;
  /** A check found hosts that would change. */
  readonly drift: boolean;
  /** Nobody was watching, and the run failed or found drift. */
  readonly needsAttention: boolean;
}

const version = 1;

export const hasFailed = ({ verdict }: Pick<RunEnd, 'verdict'>): boolean => verdict !== 'ok' && verdict !== 'cancelled';

export function describeEnd(stack: string, record: RunRecord, end: RunEnd): RunFinished {
  const { id: run, startedBy, startedAt, checkMode } = record;
  const { verdict, exitCode, hosts, time } = end;
  const drift = checkMode && hosts.changed > 0;
  const needsAttention = startedBy.kind !== 'user' && (drift || hasFailed(end));
  const seconds = Math.round((time - startedAt) / 1000);
  return { stack, run, startedBy, verdict, exitCode, hosts, seconds, checkMode, drift, needsAttention };
}

/** Undefined for any other message. */
export function parseFinished(body: string): RunFinished | undefined {
  const message = JSON.parse(body);
  return message?.version === version && message.kind === 'finished' ? message.detail : undefined;
}

export function announcer(settings: FunctionSettings, env: Environment) {
  let queue: SQSClient | undefined;
  let bus: EventBridgeClient | undefined;
  return {
    passOn: (finished: RunFinished) =>
      functionCaller.drain('pass on the end of a run', [finished], 1, async (left) => {
        queue ??= new SQSClient(clientConfig(env));
        const Entries = [{ Id: '0', MessageBody: JSON.stringify({ version, kind: 'finished', detail: finished }) }];
        const { Failed } = await queue.send(new SendMessageBatchCommand({ QueueUrl: settings.sweepQueue, Entries }));
        return Failed?.length ? left : [];
      }),
    publish: (finished: RunFinished) =>
      functionCaller.drain('send an event to EventBridge', [finished], 1, async (left) => {
        bus ??= new EventBridgeClient(clientConfig(env));
        const Entries = [{ Source: eventSource, DetailType: runFinishedType, Detail: JSON.stringify(finished) }];
        return (await bus.send(new PutEventsCommand({ Entries }))).FailedEntryCount ? left : [];
      }),
  };
}
