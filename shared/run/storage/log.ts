import { isDict } from '../../values/value.ts';
import type { RunEvent } from '../api.ts';
import type { Decision, DecisionHead, Summary } from '../decision.ts';
import { fromRanges } from '../flow/ranges.ts';
import type { Item } from '../ports.ts';
import { type Outline, outlineOf } from '../shown/outline.ts';
import type { Checkpoint } from '../state/checkpoint.ts';
import { countsOf, type Tally } from '../stats.ts';
import { decisionParts, latestDecision, StoredDecision } from './decisions.ts';
import { packPart, type StoredRecord } from './records.ts';
import { type RunStore, sortKey } from './run-store.ts';
import type { RunKey } from './seal.ts';

// Each slice has a log of numbered entries. An entry is written only if its number is free, so of two executors
// that think they own the slice, one finds out at its next write, and the results are stored once.

export interface NewEntry {
  readonly step: number;
  /** The last entry whose checkpoint is complete in itself. Reading can start there. */
  readonly base: number;
  /** The step's first entry. The one before it may hold the step's decision. */
  readonly firstOfStep: number;
  readonly events: readonly RunEvent[];
  /** What the history keeps of them. */
  readonly keptEvents: readonly RunEvent[];
  /** Stored for check runs, as `drift` reads many of those. */
  readonly isOutlined?: boolean | undefined;
  readonly checkpoint: Checkpoint;
  /** Makes the entry the slice's arrival at the step's barrier. */
  readonly summary?: Summary | undefined;
  /** The next decision, when it concerns this slice alone. */
  readonly next?: Decision | undefined;
}

interface EntryHead {
  readonly step: number;
  readonly base: number;
  readonly firstOfStep: number;
  readonly tally: Tally;
}

const [headPart, eventsPart, checkpointPart, summaryPart, nextPart, wholeEventsPart, outlinePart] = [
  0, 1, 2, 3, 4, 6, 7,
];
const absent = Buffer.alloc(0);

type Withheld = Partial<RunEvent> | null;

/** The fields that the history has less of, or null. */
function withheldOf(event: RunEvent, kept: RunEvent | undefined): Withheld {
  if (event === kept) return null;
  return event.kind === 'result' ? { result: event.result, label: event.label, delegate: event.delegate } : event;
}

const longOutput = 2 ** 20;

/** Whether the event shows a command's long output that the checkpoint holds too, as a registered variable. */
function isRegisteredAndLong(event: RunEvent, { changes }: Checkpoint): boolean {
  const output = event.kind === 'result' && event.result.get('stdout');
  if (typeof output !== 'string' || output.length < longOutput) return false;
  const variables = changes.flatMap(({ values }) => [...(values?.values() ?? [])]);
  return variables.some((value) => isDict(value) && value.get('stdout') === output);
}

export function entryParts(
  { step, base, firstOfStep, events, keptEvents, isOutlined, checkpoint, summary, next }: NewEntry,
  key: RunKey,
): Buffer[] {
  const head: EntryHead = { step, base, firstOfStep, tally: events.flatMap(countsOf) };
  const wholeEvents = events.map((event, index) => withheldOf(event, keptEvents[index]));
  const withholds = wholeEvents.some(Boolean);
  // A part writes a long text only once. So the whole events then join the checkpoint, and their own part is empty.
  const sharesPart = withholds && events.some((event) => isRegisteredAndLong(event, checkpoint));
  return [
    packPart(head),
    packPart(keptEvents),
    packPart(sharesPart ? { ...checkpoint, wholeEvents } : checkpoint, key),
    summary ? packPart(summary, key) : absent,
    ...(next ? decisionParts(next, key) : [absent, absent]),
    withholds ? packPart(sharesPart ? [] : wholeEvents, key) : absent,
    ...(isOutlined ? [packPart(outlineOf(keptEvents))] : []),
  ];
}

/** An entry's events in outline, and those of the decision that it holds. Its head, which is long, is not read. */
export async function outlinesIn(record: StoredRecord): Promise<Outline[]> {
  const own = record.has(outlinePart)
    ? await record.read<Outline>(outlinePart)
    : outlineOf(await record.read(eventsPart));
  return record.has(nextPart) ? [own, outlineOf((await record.read<DecisionHead>(nextPart)).events)] : [own];
}

/** An entry's events as the history keeps them, or none if its outline says that nothing changed. */
export async function changesIn(record: StoredRecord): Promise<RunEvent[]> {
  const outline = record.has(outlinePart) ? await record.read<Outline>(outlinePart) : undefined;
  return outline?.hasChanges === false ? [] : record.read(eventsPart);
}

export class LogEntry {
  private constructor(
    readonly number: number,
    readonly head: EntryHead,
    private readonly record: StoredRecord,
  ) {}

  static async open(run: RunStore, item: Item): Promise<LogEntry> {
    const record = run.open(item);
    return new LogEntry(Number(item.sort), await record.read(headPart), record);
  }

  get isArrival(): boolean {
    return this.record.has(summaryPart);
  }

  get next(): StoredDecision | undefined {
    return this.record.has(nextPart) ? new StoredDecision(this.head.step + 1, this.record, nextPart) : undefined;
  }

  /** Whole with the key; without it, as the history keeps them. */
  async events(key?: RunKey): Promise<RunEvent[]> {
    const kept = await this.record.read<RunEvent[]>(eventsPart);
    if (!this.record.has(wholeEventsPart)) return kept;
    if (!key) return kept.filter(({ kind }) => kind !== 'output');
    const whole = await this.withheld(key);
    return kept.map((event, index) => Object.assign(event, whole[index]));
  }

  private async withheld(key: RunKey): Promise<Withheld[]> {
    const own = await this.record.read<Withheld[]>(wholeEventsPart, key);
    if (own.length > 0) return own;
    return (await this.record.read<{ wholeEvents: Withheld[] }>(checkpointPart, key)).wholeEvents;
  }

  checkpoint(key: RunKey): Promise<Checkpoint> {
    return this.record.read(checkpointPart, key);
  }

  summary(key: RunKey): Promise<Summary> {
    return this.record.read(summaryPart, key);
  }
}

/** The entries from number `from` on. */
export async function readLog(run: RunStore, slice: number, from = 0, limit?: number): Promise<LogEntry[]> {
  const query = { after: from > 0 ? sortKey(from - 1) : undefined, limit };
  return Promise.all((await run.ports.store.query(run.log(slice), query)).map((item) => LogEntry.open(run, item)));
}

export async function lastEntry(run: RunStore, slice: number): Promise<LogEntry | undefined> {
  const [item] = await run.ports.store.query(run.log(slice), { descending: true, limit: 1 });
  return item && LogEntry.open(run, item);
}

/** The entries that a reader who has seen those before `from` needs to know the slice's present state. */
export async function readSinceBase(run: RunStore, slice: number, from = 0): Promise<LogEntry[]> {
  const last = await lastEntry(run, slice);
  if (!last || last.number < from) return [];
  const first = Math.max(from, last.head.base);
  return first === last.number ? [last] : readLog(run, slice, first);
}

export interface PackedEntry {
  readonly number: number;
  readonly parts: readonly Buffer[];
}

/** Writes entries in their order, so that a crash leaves no gap. False if a number is taken. */
export async function appendEntries(run: RunStore, slice: number, entries: readonly PackedEntry[]): Promise<boolean> {
  const { store } = run.ports;
  const items = await Promise.all(
    entries.map(({ number, parts }) => run.item({ partition: run.log(slice), sort: sortKey(number) }, parts)),
  );
  if (store.createAll) return store.createAll(items);
  for (const item of items) if (!(await store.putIf(item, undefined))) return false;
  return true;
}

/** The newest decision, also if it stands in the arrival of a slice that works alone. */
export async function currentDecision(run: RunStore, key: RunKey): Promise<Decision | undefined> {
  const latest = await (await latestDecision(run))?.whole(key);
  const [slice, ...others] = fromRanges(latest?.slices ?? '');
  if (!latest || slice === undefined || others.length > 0) return latest;
  const last = await lastEntry(run, slice);
  const inLog = last?.next ?? (last && (await readLog(run, slice, last.head.firstOfStep - 1, 1))[0]?.next);
  return inLog && inLog.step > latest.step ? inLog.whole(key) : latest;
}
