import { DroverError } from '../utilities/diagnostic.ts';
import type { RunEvent } from './api.ts';
import { fromRanges } from './flow/ranges.ts';
import { readDecision, type StoredDecision } from './storage/decisions.ts';
import { readEnd } from './storage/end.ts';
import { type LogEntry, readLog } from './storage/log.ts';
import { RunStore, type StoragePorts } from './storage/run-store.ts';
import type { RunKey } from './storage/seal.ts';
import { readKey } from './storage/submission.ts';
import { interleave } from './stretch.ts';

// Each look costs a read or two, and no reader notices a shorter delay.
const [shortestPause, longestPause, longestLivePause] = [20, 500, 200];
/** A run ends in mid-step only if it is aborted. */
const looksForEndInStep = 8;

/** Reads a run's events in order: each decision's, then those of the slices that carried it out. */
class EventReader {
  private step = 0;
  /** A decision that came with the last arrival. */
  private coming: StoredDecision | undefined;
  /** The slices whose arrival is still to come; undefined until the step's decision is read. */
  private awaited: Set<number> | undefined;
  /** Of a stretch, whose events are held back until all are there. */
  private held: { banners: readonly RunEvent[]; bySlice: RunEvent[][] } | undefined;
  private readonly logs = new Map<number, { next: number; unread: LogEntry[] }>();
  /** The slices whose log the current call has read. */
  private readonly looked = new Set<number>();

  constructor(
    private readonly run: RunStore,
    private readonly key: RunKey | undefined,
  ) {}

  get isInStep(): boolean {
    return this.awaited !== undefined;
  }

  /** All that had been stored before this call and is new, a few events at a time. */
  async *read(): AsyncIterable<readonly RunEvent[]> {
    this.looked.clear();
    for (;;) {
      if (!this.awaited) {
        const decision = this.coming ?? (await readDecision(this.run, this.step));
        const head = await (this.key ? decision?.whole(this.key) : decision?.head());
        if (!head) return;
        this.coming = undefined;
        this.awaited = new Set(fromRanges(head.slices));
        this.held = head.isStretch && { banners: head.events, bySlice: [] };
        if (!this.held) yield head.events;
      }
      const news = await Promise.all([...this.awaited].map((slice) => this.readSlice(slice)));
      if (this.held) this.held.bySlice.push(...news.map((entries) => entries.flat()));
      else yield* news.flat();
      if (this.awaited.size > 0) return;
      yield* this.release();
      this.awaited = undefined;
      this.step += 1;
    }
  }

  /** What is held back. Call it at the run's end too, as an aborted run leaves its last step open. */
  *release(): Iterable<readonly RunEvent[]> {
    const { held } = this;
    this.held = undefined;
    if (held) yield interleave(held.banners, held.bySlice);
  }

  private async readSlice(slice: number): Promise<RunEvent[][]> {
    const log = this.logs.get(slice) ?? { next: 0, unread: [] };
    this.logs.set(slice, log);
    if (!this.looked.has(slice) && !log.unread.some((entry) => entry.isArrival)) {
      this.looked.add(slice);
      const entries = await readLog(this.run, slice, log.next);
      log.next += entries.length;
      log.unread = log.unread.concat(entries);
    }
    const arrival = log.unread.findIndex((entry) => entry.isArrival);
    const entries = log.unread.splice(0, arrival < 0 ? log.unread.length : arrival + 1);
    if (arrival >= 0) {
      this.awaited?.delete(slice);
      this.coming ??= entries.at(-1)?.next;
    }
    return Promise.all(entries.map((entry) => entry.events(this.key)));
  }
}

export interface FollowOptions {
  /** False: stop at what is stored now. */
  readonly wait?: boolean;
  readonly signal?: AbortSignal | undefined;
  /** The follower shows running commands' lines, and so looks more often. */
  readonly isLive?: boolean | undefined;
  /** With it the events are whole, however far the follower lags behind the run's end. Without, they are the history's. */
  readonly key?: RunKey | undefined;
}

/** The key of a run that is not over, for a follower who may read it. One who may only read the history follows that. */
export async function liveKey(ports: StoragePorts, id: string): Promise<RunKey | undefined> {
  try {
    return await readKey(new RunStore(ports, id));
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}

/** A run's events from its start, in small groups, up to and including its `end`. */
export async function* followRunInGroups(
  ports: StoragePorts,
  id: string,
  { wait = true, signal, key, isLive }: FollowOptions = {},
): AsyncIterable<readonly RunEvent[]> {
  const run = new RunStore(ports, id);
  const reader = new EventReader(run, key);
  let looks = 0;
  for (let pause = shortestPause; ; pause = Math.min(pause * 1.1, isLive ? longestLivePause : longestPause)) {
    let hasNews = false;
    for await (const events of reader.read()) {
      hasNews = true;
      // Lines come all the time, and are no sign that the next task is near.
      if (events.length === 0 || events.some(({ kind }) => kind !== 'output')) pause = shortestPause;
      yield events;
    }
    looks = hasNews ? 1 : looks + 1;
    const end = wait && reader.isInStep && looks % looksForEndInStep !== 0 ? undefined : await run.get(run.key('end'));
    if (end) {
      // Whatever came before the end is now sure to be found.
      yield* reader.read();
      yield* reader.release();
      yield [await readEnd(end, key)];
    }
    if (end || !wait) return;
    await ports.clock.sleep(pause, signal);
  }
}

export async function* followRun(ports: StoragePorts, id: string, options?: FollowOptions): AsyncIterable<RunEvent> {
  for await (const events of followRunInGroups(ports, id, options)) yield* events;
}
