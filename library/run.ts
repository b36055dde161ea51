import { newRunId } from '../shared/run/ids.ts';
import type { Run, RunEvent, RunResult } from './api.ts';

/** A `Run`, as whoever drives it sees it. */
export interface RunControl {
  readonly id: string;
  readonly cancelling: AbortSignal;
  emit(event: RunEvent): void;
  warn(message: string): void;
}

/** Starts at once. `drive` loads the engine only now, so importing the library costs little. */
export function startRun(drive: (control: RunControl) => Promise<RunResult>): Run {
  const id = newRunId(Date.now());
  const cancelling = new AbortController();
  const events: RunEvent[] = [];
  const warned = new Set<string>();
  const readers: (() => void)[] = [];
  let isOver = false;

  function wakeReaders(): void {
    for (const wake of readers.splice(0)) wake();
  }

  function emit(event: RunEvent): void {
    if (event.kind === 'warning' && warned.has(event.message)) return;
    if (event.kind === 'warning') warned.add(event.message);
    events.push(event);
    wakeReaders();
  }

  const warn = (message: string): void => emit({ kind: 'warning', message });
  const result = drive({ id, cancelling: cancelling.signal, emit, warn })
    .then((result) => {
      emit({ kind: 'end', result });
      return result;
    })
    .finally(() => {
      isOver = true;
      wakeReaders();
    });
  // A caller that only iterates gets the error there. Unhandled here, it would end the process.
  result.catch(() => {});

  return {
    id,
    result,
    cancel() {
      cancelling.abort();
      return result;
    },
    async *[Symbol.asyncIterator]() {
      for (let index = 0; !isOver || index < events.length; ) {
        const event = events[index];
        if (event) {
          index++;
          yield event;
        } else await new Promise<void>((resolve) => readers.push(resolve));
      }
      await result;
    },
  };
}
