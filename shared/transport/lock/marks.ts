import { createHash } from 'node:crypto';

/** Who a run is, as other runs learn it from a host. */
export interface RunIdentity {
  readonly id: string;
  readonly startedAt: number;
  readonly startedBy: string;
}

const harmless = (text: string): string => text.replace(/[^\w.@-]/g, '_').slice(0, 60);

/** One part of a file's name. Of two runs, the older one's sorts first. */
export const runTag = ({ id, startedAt, startedBy }: RunIdentity): string =>
  [String(Math.round(startedAt)).padStart(14, '0'), harmless(id), harmless(startedBy)].join('+');

export function describeRun(tag: string): string {
  const [, id = 'unknown', startedBy = 'unknown'] = tag.split('+').map(harmless);
  return `run ${id} (started by ${startedBy})`;
}

/** Tells apart the marks that one run makes on one machine from several slices, or under several addresses. */
export const holderTag = (slice: number, machine: string): string =>
  createHash('sha256').update(`${slice} ${machine}`).digest('hex').slice(0, 8);

/** The runs that have marks of a kind among these paths. `host/lock.sh` has the format. */
export function runsWithMarks(paths: string, kind: 'hold' | 'wait'): string[] {
  const marks = paths.split(/\s+/).map((path) => path.split(','));
  return [...new Set(marks.flatMap((fields) => (fields[5] === kind && fields[2] ? [fields[2]] : [])))];
}
