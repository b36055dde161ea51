import { type Script, sh } from '../../transport/script.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { Float, type Plain } from '../../values/plain.ts';
import { strptime } from '../../values/strptime.ts';
import { ModuleFailure } from '../failure.ts';
import type { Command } from '../plan.ts';
import { inBatches, operand } from './names.ts';
import type { FileStatus } from './status.ts';

/** Seconds since 1970. Undefined leaves the time as it is. */
export type WantedTime = number | 'now' | undefined;

export interface WantedTimes {
  readonly mtime: WantedTime;
  readonly atime: WantedTime;
}

/** Prints the seconds for a time given as text, which only the host can do, as it is meant in the host's zone. */
export function timeProbe(text: string | undefined, format: string): Script | undefined {
  if (text === undefined || text === 'now' || text === 'preserve') return undefined;
  try {
    const wallClock = new Date(Number(strptime(text, format).wallClockMicros / 1000n));
    return sh`date -d ${wallClock.toISOString().slice(0, 19).replace('T', ' ')} +%s`;
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    throw new ModuleFailure(
      `Error while obtaining timestamp for time ${text} using format ${format}: ${error.message}`,
    );
  }
}

export function wantedTime(text: string | undefined, probed: string | undefined): WantedTime {
  if (probed === undefined) return text === 'now' ? text : undefined;
  if (!/^-?\d+$/.test(probed)) throw new ModuleFailure(`The time ${text} does not exist in the host's time zone.`);
  return Number(probed);
}

const fields = ['mtime', 'atime'] as const;

/** A file that is yet to be made has no status. */
export const timesDiffer = (status: FileStatus | undefined, wanted: WantedTimes): boolean =>
  fields.some((field) => wanted[field] !== undefined && wanted[field] !== status?.[field]);

export function timesDiff(status: FileStatus | undefined, wanted: WantedTimes, now: number) {
  const before: Record<string, Plain> = {};
  const after: Record<string, Plain> = {};
  for (const field of fields) {
    const time = wanted[field];
    if (time === undefined || time === status?.[field]) continue;
    before[field] = new Float(status?.[field] ?? now);
    after[field] = new Float(time === 'now' ? now : time);
  }
  return { before, after };
}

export function timeCommands(paths: readonly string[], { mtime, atime }: WantedTimes): Command[] {
  const when = (time: number | 'now') => (time === 'now' ? [] : ['-d', `@${time}`]);
  const only = (flag: string, time: WantedTime) => (time === undefined ? [] : [[flag, ...when(time)]]);
  // Setting both times to now needs only the right to write, where setting one needs ownership.
  const calls = mtime !== undefined && mtime === atime ? [when(mtime)] : [...only('-m', mtime), ...only('-a', atime)];
  return inBatches(paths).flatMap((batch) =>
    calls.map((flags) => ({
      script: sh`touch -c ${flags} ${batch.map(operand)}`,
      failure: ({ reason }) =>
        new ModuleFailure(`Error while updating modification or access time: ${reason}`, { path: batch[0] }),
    })),
  );
}
