import { type Script, sh } from '../../transport/script.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { Float, type Plain } from '../../values/plain.ts';
import { strptime } from '../../values/strptime.ts';
import { ModuleFailure } from '../failure.ts';
import type { Command } from '../plan.ts';
import { inBatches, operand } from './names.ts';
import { orStandIn, standInFunction } from './stand-ins.ts';
import type { FileStatus } from './status.ts';

/** Seconds since 1970. Undefined leaves the time as it is. */
export type WantedTime = number | 'now' | undefined;

export interface WantedTimes {
  readonly mtime: WantedTime;
  readonly atime: WantedTime;
}

const printSeconds = 'import sys, time; print(int(time.mktime(time.strptime(sys.argv[1], "%Y-%m-%d %H:%M:%S"))))';

/** Prints the seconds for a time given as text, which only the host can do, as it is meant in the host's zone. */
export function timeProbe(text: string | undefined, format: string): Script | undefined {
  if (text === undefined || text === 'now' || text === 'preserve') return undefined;
  try {
    const wallClock = new Date(Number(strptime(text, format).wallClockMicros / 1000n));
    const plain = wallClock.toISOString().slice(0, 19).replace('T', ' ');
    const otherwise = orStandIn('date', sh`date -d '2001-01-01 12:00:00' +%s`, printSeconds, sh`${plain}`);
    return sh`${standInFunction}\ndate -d ${plain} +%s ${otherwise}`;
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

/** The one form of a time that every `touch` reads, here in UTC. */
const stampOf = (seconds: number): string =>
  new Date(seconds * 1000)
    .toISOString()
    .slice(0, 19)
    .replace(/:(..)$/, '.$1')
    .replace(/[-T:]/g, '');

/** `ofLinks` sets the times of links themselves, which not every `touch` can. */
export function timeCommands(paths: readonly string[], { mtime, atime }: WantedTimes, ofLinks = false): Command[] {
  const when = (time: number | 'now') => (time === 'now' ? [] : ['-t', stampOf(time)]);
  const only = (flag: string, time: WantedTime) => (time === undefined ? [] : [[flag, ...when(time)]]);
  // Setting both times to now needs only the right to write, where setting one needs ownership.
  const calls = mtime !== undefined && mtime === atime ? [when(mtime)] : [...only('-m', mtime), ...only('-a', atime)];
  return inBatches(paths).flatMap((batch) =>
    calls.map((flags) => ({
      script: sh`TZ=UTC0 touch ${ofLinks ? '-ch' : '-c'} ${flags} ${batch.map(operand)}`,
      failure: ({ reason }) =>
        new ModuleFailure(`Error while updating modification or access time: ${reason}`, { path: batch[0] }),
    })),
  );
}
