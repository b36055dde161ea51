import { encode } from '../../formats/codec.ts';
import type { JournalRecord } from '../../transport/api.ts';
import type { FileWrite, RunEvent } from '../api.ts';
import type { Decision, StateChange, Summary } from '../decision.ts';
import { groupHosts } from '../flow/ranges.ts';
import { interruptOnFailure } from '../interruptions.ts';
import type { Keeper } from '../shown/keeper.ts';
import { Fenced } from '../storage/lease.ts';
import { appendEntries, entryParts, lastEntry, type PackedEntry, readSinceBase } from '../storage/log.ts';
import type { RunStore } from '../storage/run-store.ts';
import type { RunKey } from '../storage/seal.ts';
import { type Checkpoint, emptyCheckpoint, type HostProgress } from './checkpoint.ts';

export interface LedgerHooks {
  onChange(change: StateChange): void;
  /** Left out where no event can hold what a host or the project said. */
  readonly keeper?: Keeper | undefined;
  /** Gives the event as its followers are to see it. */
  onEvent(event: RunEvent): RunEvent;
  /** The log cannot be written. Nothing more may be changed on any host. */
  onFailure(error: unknown): void;
  collectWrites(): Promise<FileWrite[]>;
  /** Changes that amount to the whole state of the slice's hosts. Undefined where the log is seldom read. */
  wholeState: (() => StateChange[]) | undefined;
}

const entriesPerBase = 32;
/** How far tasks that change nothing may run ahead of the store. */
const largestBacklogBytes = 32_000;

const overtaken = () => new Fenced('Another executor has written to this slice.');

/** The state of one slice, as its log has it and as this executor adds to it. */
export class Ledger {
  readonly journals = new Map<number, Map<string, JournalRecord>>();
  private step = -1;
  private arrivedAt = -1;
  private firstOfStep = 0;
  private ofStep = emptyCheckpoint();
  private unsaved = emptyCheckpoint();
  private unsavedEvents: { event: RunEvent; action: string | undefined }[] = [];
  private readonly savedSecrets = new Set<string>();
  /** Hosts that may change nothing until the next write. */
  private readonly mustFlush = new Set<number>();
  private filesTouched = false;
  private nextNumber = 0;
  private base = { number: 0, bytes: 0, bytesSince: 0 };
  /** Entries that wait for the write before them. */
  private backlog = { entries: [] as PackedEntry[], bytes: 0 };
  private writing: Promise<void> = Promise.resolve();
  private queued: Promise<void> | undefined;

  constructor(
    private readonly run: RunStore,
    private readonly key: RunKey,
    private readonly slice: number,
    private readonly hooks: LedgerHooks,
  ) {}

  async load(): Promise<void> {
    for (const entry of await readSinceBase(this.run, this.slice)) {
      const { changes, journals, writes, progress, notes, secrets = [] } = await entry.checkpoint(this.key);
      this.hooks.keeper?.secrets.add(secrets);
      this.begin(entry.head.step);
      for (const change of changes) this.hooks.onChange(change);
      for (const [host, id, record] of journals) this.journalsOf(host).set(id, record);
      for (const [host, hostProgress] of progress) this.ofStep.progress.set(host, hostProgress);
      for (const [name, value] of notes) this.ofStep.notes.set(name, value);
      this.ofStep.writes.push(...writes);
      if (entry.isArrival) this.arrivedAt = entry.head.step;
      this.firstOfStep = entry.head.firstOfStep;
      this.nextNumber = entry.number + 1;
      this.base.number = entry.head.base;
    }
  }

  /** Throws if the log has grown since `load`, as when a write of the last executor has arrived late. */
  async confirmLoaded(): Promise<void> {
    const last = await lastEntry(this.run, this.slice);
    if (last && last.number >= this.nextNumber) throw overtaken();
  }

  begin(step: number): void {
    if (step === this.step) return;
    this.step = step;
    this.firstOfStep = this.nextNumber;
    this.ofStep = emptyCheckpoint();
  }

  hasArrived(step: number): boolean {
    return this.arrivedAt >= step;
  }

  /** Undefined from the slice's arrival until its next step begins. */
  get openStep(): number | undefined {
    return this.step > this.arrivedAt ? this.step : undefined;
  }

  get progress(): ReadonlyMap<number, HostProgress> {
    return this.ofStep.progress;
  }

  get writes(): readonly FileWrite[] {
    return this.ofStep.writes;
  }

  get notes(): ReadonlyMap<string, unknown> {
    return this.ofStep.notes;
  }

  /** With `host`, the note is saved before that host's next change. */
  note(name: string, value: unknown, host?: number): void {
    this.ofStep.notes.set(name, value);
    this.unsaved.notes.set(name, value);
    if (host !== undefined) this.mustFlush.add(host);
  }

  rememberJournal(host: number, id: string, record: JournalRecord): void {
    this.journalsOf(host).set(id, record);
    this.unsaved.journals.push([host, id, record]);
    this.mustFlush.add(host);
  }

  /** `action` is that of the task that a result is of. */
  emit(event: RunEvent, action?: string): void {
    this.unsavedEvents.push({ event: this.hooks.onEvent(event), action });
  }

  /** Call it in the same tick as the task's last `emit`, so that result and state are saved together or not at all. */
  finishTask(host: number, progress: HostProgress, changes: readonly StateChange[], filesTouched = false): void {
    for (const change of changes) this.hooks.onChange(change);
    this.unsaved.changes.push(...changes);
    this.ofStep.progress.set(host, progress);
    this.unsaved.progress.set(host, progress);
    this.mustFlush.add(host);
    this.filesTouched ||= filesTouched;
  }

  /** Resolves when all that the host, or else the slice, has noted is durable. Callers at once share one write. */
  flush(host?: number): Promise<void> {
    const due = host === undefined ? this.hasUnsaved : this.mustFlush.has(host);
    // Nothing may follow an arrival in its step: the decision looks for it at the end of the log.
    if (!due || this.arrivedAt === this.step) return this.writing;
    return this.queue();
  }

  /** Saves what has been written on the controller by tasks that are still running. */
  saveWrites(): Promise<void> {
    this.filesTouched = true;
    return this.queue();
  }

  private queue(): Promise<void> {
    this.queued ??= this.writing.then(async () => {
      while (this.filesTouched) await this.collectWrites();
      this.queued = undefined;
      return this.hasUnsaved || this.unsaved.writes.length > 0 ? this.append() : this.writing;
    });
    return this.queued;
  }

  async summarize(): Promise<Summary> {
    await this.queued;
    if (this.filesTouched) await this.collectWrites();
    const hosts = [...this.ofStep.progress];
    const reports = hosts.flatMap(([host, { report }]) => (report ? [[host, report] as const] : []));
    return {
      reports: groupHosts(reports, encode),
      effects: hosts.flatMap(([host, { effects }]) => effects.map((effect) => [host, effect] as const)),
      writes: this.ofStep.writes,
      abort: hosts.find(([, { abort }]) => abort)?.[1].abort,
      secrets: this.hooks.keeper?.unannounced,
    };
  }

  /** Starts the write that is both checkpoint and arrival. Later tasks may read meanwhile: a change waits for it. */
  async arrive(summary: Summary, next?: Decision): Promise<void> {
    await this.queued;
    if (this.backlog.bytes > largestBacklogBytes) await this.writing;
    this.arrivedAt = this.step;
    void this.append(summary, next);
    await this.run.ports.clock.sleep(0);
  }

  private get hasUnsaved(): boolean {
    return this.mustFlush.size + this.unsavedEvents.length + this.unsaved.notes.size > 0;
  }

  private async collectWrites(): Promise<void> {
    this.filesTouched = false;
    const writes = await interruptOnFailure(this.hooks.collectWrites());
    this.ofStep.writes.push(...writes);
    this.unsaved.writes.push(...writes);
  }

  private append(summary?: Summary, next?: Decision): Promise<void> {
    const number = this.nextNumber;
    // A base repeats the whole state, so it comes only once as much again has been written.
    const isBaseDue = number - this.base.number >= entriesPerBase && this.base.bytesSince > this.base.bytes;
    const whole = isBaseDue ? this.wholeCheckpoint() : undefined;
    const base = whole ? number : this.base.number;
    const { keeper } = this.hooks;
    const secrets = keeper?.unannounced.filter((secret) => whole || !this.savedSecrets.has(secret)) ?? [];
    for (const secret of secrets) this.savedSecrets.add(secret);
    const checkpoint = { ...(whole ?? this.unsaved), secrets };
    const events = this.unsavedEvents.map(({ event }) => event);
    const keptEvents = this.unsavedEvents.map(({ event, action }) => keeper?.keep(event, action) ?? event);
    const [{ step, firstOfStep }, isOutlined] = [this, keeper?.isCheckRun];
    const parts = entryParts(
      { step, base, firstOfStep, events, keptEvents, isOutlined, checkpoint, summary, next },
      this.key,
    );
    const bytes = parts.reduce((sum, part) => sum + part.length, 0);
    this.base = whole ? { number, bytes, bytesSince: 0 } : { ...this.base, bytesSince: this.base.bytesSince + bytes };
    this.nextNumber += 1;
    this.unsaved = emptyCheckpoint();
    this.unsavedEvents = [];
    this.mustFlush.clear();
    this.backlog.bytes += bytes;
    if (this.backlog.entries.push({ number, parts }) === 1) {
      this.writing = this.writing.then(() => this.writeBacklog());
      this.writing.catch((error: unknown) => this.hooks.onFailure(error));
    }
    return this.writing;
  }

  private async writeBacklog(): Promise<void> {
    const { entries } = this.backlog;
    this.backlog = { entries: [], bytes: 0 };
    const written = await interruptOnFailure(appendEntries(this.run, this.slice, entries));
    if (!written) throw overtaken();
  }

  private wholeCheckpoint(): Checkpoint | undefined {
    const changes = this.hooks.wholeState?.();
    if (!changes) return undefined;
    const journals = [...this.journals].flatMap(([host, records]) =>
      [...records].map(([id, record]): Checkpoint['journals'][number] => [host, id, record]),
    );
    return { ...this.ofStep, changes, journals };
  }

  private journalsOf(host: number): Map<string, JournalRecord> {
    const journals = this.journals.get(host) ?? new Map<string, JournalRecord>();
    this.journals.set(host, journals);
    return journals;
  }
}
