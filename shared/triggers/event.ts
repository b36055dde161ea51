import { createHash } from 'node:crypto';
import { DroverError } from '../utilities/diagnostic.ts';
import type { PlainObject } from '../values/plain.ts';
import type { Guards } from './api.ts';

/** An EventBridge event, as JSON gives it. Nothing in it is trusted. */
export type TriggerEvent = PlainObject;

/** Where EC2, Auto Scaling and CloudWatch alarms name an instance. */
export const defaultHostPaths = [
  'detail.instance-id',
  'detail.EC2InstanceId',
  'detail.configuration.metrics[*].metricStat.metric.dimensions.InstanceId',
];

/** The most that EventBridge and an asynchronous invocation carry. */
const maxEventBytes = 2 ** 20;
const maxEventDepth = 100;

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

const isDeeperThan = (depth: number, value: unknown): boolean =>
  isContainer(value) && (depth === 0 || Object.values(value).some((item) => isDeeperThan(depth - 1, item)));

export function checkEvent(event: unknown): TriggerEvent {
  if (!isContainer(event) || Array.isArray(event)) throw new DroverError('An event must be a JSON object');
  if (isDeeperThan(maxEventDepth, event)) throw new DroverError(`The event nests over ${maxEventDepth} levels deep`);
  if (Buffer.byteLength(JSON.stringify(event)) > maxEventBytes) throw new DroverError('The event is over 1 MiB');
  return event as TriggerEvent;
}

export const isEventPath = (path: string): boolean => /^(\$\.)?[^\s.[\]]+(\.[^\s.[\]]+|\[(\d+|\*)\])*$/.test(path);

function children(value: unknown, step: string): unknown[] {
  if (!isContainer(value)) return [];
  if (step === '*') return Object.values(value);
  return Object.hasOwn(value, step) ? [value[step]] : [];
}

/** The distinct texts at these paths. A list gives its members. */
export function textsAt(event: TriggerEvent, paths: readonly string[]): string[] {
  const found = paths.flatMap((path) => {
    const steps = path.replace(/^\$\./, '').match(/[^.[\]]+/g) ?? [];
    return steps.reduce<unknown[]>((values, step) => values.flatMap((value) => children(value, step)), [event]).flat();
  });
  return [...new Set(found.filter((value) => typeof value === 'string'))];
}

/** The same for each delivery of one event. Scheduler gives each attempt a new id, so there the time decides. */
export function eventKey(event: TriggerEvent, { kind }: Guards): string {
  const identity = (kind === 'schedule' ? event.time : undefined) ?? event.id ?? event;
  return createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, 32);
}

/** Short and on one line, for a message. */
const quoted = (text: string): string => JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}...` : text);

export const someOf = (texts: readonly string[]): string =>
  texts.slice(0, 5).map(quoted).join(', ') + (texts.length > 5 ? ` and ${texts.length - 5} more` : '');
