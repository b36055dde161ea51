import type { ShownResult } from '../shared/engine/api.ts';
import type { RunEvent as EngineEvent } from '../shared/run/api.ts';
import { printable } from '../shared/run/shown/fields.ts';
import { isDict, isList, type Value } from '../shared/values/value.ts';
import type { HostResult, Json, JsonObject, Outcome, RunEvent, RunResult, Task } from './api.ts';

function fromPrintable(value: Value): Json {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (isList(value)) return value.map(fromPrintable);
  if (isDict(value)) return Object.fromEntries(Array.from(value, ([key, entry]) => [key, fromPrintable(entry)]));
  return value as Json;
}

export const toJson = (value: Value): Json => fromPrintable(printable(value));

/** Turns one run's events, in order, into the library's. Undefined for those that only shape the CLI's output. */
export function eventTranslator(id: string): (event: EngineEvent) => RunEvent | undefined {
  const tasks = new Map<string, Task>();
  const lastOutcomes = new Map<string, Outcome>();

  const taskOf = (task: string): Task =>
    tasks.get(task) ?? { id: task, name: '', module: '', handler: false, at: undefined };

  const outcomeOf = (task: string, host: string, { status, result }: ShownResult): Outcome => ({
    task: taskOf(task),
    host,
    status,
    result: toJson(result) as JsonObject,
  });

  function resultOf({ end, stats, customStats, notReached = [] }: Extract<EngineEvent, { kind: 'end' }>): RunResult {
    const contacted: [string, HostResult][] = [];
    const unreachable: [string, HostResult][] = [];
    for (const [host, counts] of stats) {
      const last = lastOutcomes.get(host);
      // The recap does not count what `ignore_unreachable` passed over.
      const hosts = counts.unreachable > 0 || last?.status === 'unreachable' ? unreachable : contacted;
      hosts.push([host, { stats: { ...counts }, result: last?.result ?? {} }]);
    }
    return {
      id,
      verdict: end.verdict,
      exitCode: end.exitCode,
      error: end.error,
      contacted: Object.fromEntries(contacted),
      unreachable: Object.fromEntries(unreachable),
      notReached,
      customStats: toJson(new Map(customStats)) as RunResult['customStats'],
    };
  }

  return (event) => {
    switch (event.kind) {
      case 'play':
        return { kind: 'play', name: event.name, time: event.time };
      case 'task': {
        const { id, name, action, handler = false, at } = event.task;
        tasks.set(id, { id, name, module: action, handler, at: at && { ...at } });
        return { kind: 'task', task: taskOf(id), time: event.time };
      }
      case 'progress': {
        const { task, host, progress } = event;
        return progress.kind === 'retry'
          ? { kind: 'retry', task: taskOf(task), host, retriesLeft: progress.retriesLeft }
          : { kind: 'item', label: toJson(progress.label ?? null), ...outcomeOf(task, host, progress) };
      }
      case 'result': {
        const { task, host, ignored = false, rescued = false, startedAt, time, weight } = event;
        const outcome = outcomeOf(task, host, event);
        if (weight !== 0) lastOutcomes.set(host, outcome);
        return { kind: 'result', ignored, rescued, startedAt, time, ...outcome };
      }
      case 'output': {
        const { task, host, stream, lines, thinned } = event;
        return { kind: 'output', task: task ? taskOf(task) : undefined, host, stream, lines, thinned };
      }
      case 'warning':
        return { kind: 'warning', message: event.message };
      case 'end':
        return { kind: 'end', result: resultOf(event) };
      default:
        return undefined;
    }
  };
}
