import type { Excerpt, Excerpts, Reply, RunningCommand, Seen } from '../../transport/api.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { LiveMode, OutputEvent } from '../api.ts';
import { liveSignal } from '../signals.ts';
import type { Ledger } from '../state/ledger.ts';
import type { World } from '../state/world.ts';

/** What all slices of a run share, so that neither the hosts nor the store feel the size of the fleet. */
const ofRun = { hosts: 100, bytesPerLook: 32_000, looksPerSecond: 60 };
const leastBytesPerHost = 512;
const bytesPerLine = 16;
/** Each time that a slice has passed on this much, it passes on half as much with each look. */
const halvingBytes = 2_000_000;
const lookMilliseconds = 300;
/** How long the hosts' answers are gathered for one write. */
const gatherMilliseconds = 100;
/** A command that ends sooner is never looked at. */
const leastAge = { lines: 200, last: 1000 };
const signalMilliseconds = 2000;
/** After this many looks that find nothing, a host makes way for one that is not followed. */
const quietLooks = 10;
const nothingSeen: Seen = [0, 0];

interface Watched {
  readonly command: RunningCommand;
  readonly task: string;
  readonly host: string;
  readonly since: number;
  isBusy: boolean;
  /** It has had a look, even if its end came before the answer. */
  isFollowed: boolean;
  /** A look has failed. Another might count as a failed login. */
  isBlind: boolean;
  quiet: number;
}

const isBreak = (byte: number): boolean => byte === 10 || byte === 13;

/** The whole lines in an excerpt, and where they end. Part of a line could hold part of a secret, which no mask finds. */
function linesIn({ start, bytes }: Excerpt, seen: number, isLast: boolean) {
  const first = bytes.findIndex(isBreak);
  const from = start > seen ? (first < 0 ? bytes.length : first + 1) : 0;
  const to = isLast ? bytes.length : bytes.findLastIndex(isBreak) + 1;
  // Of a line that is drawn anew, as a progress bar is, only the latest form counts.
  const latest = (line: string) => line.split('\r').findLast(Boolean) ?? '';
  const lines = decodeText(bytes.subarray(from, Math.max(from, to)))
    .split('\n')
    .map(latest);
  return { lines: lines.filter(Boolean), end: to === 0 ? seen : start + to, hasGap: start > seen && to > 0 };
}

/** Passes on what a slice's slow commands print, if anyone is watching. */
export class LiveOutput {
  /** In the order in which they get their turn. */
  private readonly running = new Set<Watched>();
  private mode: LiveMode | undefined;
  private isLooking = false;
  private askedAt = 0;
  private passedOn = 0;
  private hasNews = false;
  private crowdedTask: string | undefined;

  constructor(
    private readonly world: World,
    private readonly ledger: Ledger,
    private readonly signal: AbortSignal,
  ) {
    this.mode = world.open.request.live;
  }

  /** Gives the function to call when the command has ended. */
  watch(task: string, host: string, command: RunningCommand): (reply: Reply | undefined) => void {
    const since = this.world.open.platform.clock.now();
    const watched = { command, task, host, since, isBusy: false, isFollowed: false, isBlind: false, quiet: 0 };
    this.running.add(watched);
    if (!this.isLooking) void this.keepLooking();
    return (reply) => {
      this.running.delete(watched);
      const seen = this.mode === 'lines' && reply && (this.seenOf(watched) ?? (watched.isFollowed && nothingSeen));
      if (seen) this.passOn(watched, command.rest(reply, seen, this.bytesPerHost), true);
    };
  }

  get isTracing(): boolean {
    return this.world.open.request.program.settings.verbosity >= 3;
  }

  /** It is stored soon, since what follows may hang. */
  trace(task: string, host: string, text: string): void {
    this.emit({ kind: 'output', task, host, stream: 'trace', lines: text.split('\n') });
    if (!this.isLooking) void this.keepLooking();
  }

  private get slices(): number {
    const { roster, open } = this.world;
    return Math.max(1, Math.ceil(roster.size / open.preparation.hostsPerSlice));
  }

  private get mostHosts(): number {
    return this.mode === 'last' ? 1 : Math.ceil(ofRun.hosts / this.slices);
  }

  private get bytesPerHost(): number {
    const share = ofRun.bytesPerLook / this.slices / 2 ** Math.floor(this.passedOn / halvingBytes);
    const hosts = Math.max(1, Math.min(this.running.size, this.mostHosts));
    return Math.max(leastBytesPerHost, this.mode === 'last' ? 0 : Math.floor(share / hosts));
  }

  /** The note is stored with the lines, so a successor goes on where they end. */
  private noteOf = ({ task, host, command }: Watched): string => `live/${task}/${host}/${command.name}`;

  private seenOf(watched: Watched): Seen | undefined {
    return this.ledger.notes.get(this.noteOf(watched)) as Seen | undefined;
  }

  private emit(event: OutputEvent): void {
    if (this.signal.aborted) return;
    const { secrets } = this.world.open.workspace;
    this.ledger.emit({ ...event, lines: event.lines.map((line) => secrets.mask(line)) });
    this.hasNews = true;
  }

  private passOn(watched: Watched, excerpts: Excerpts, isLast: boolean): void {
    const { task, host } = watched;
    const before = this.seenOf(watched);
    const mostLines = this.mode === 'last' ? 1 : Math.floor(this.bytesPerHost / bytesPerLine);
    const passStream = (index: 0 | 1, stream: 'stdout' | 'stderr'): number => {
      const { lines, end, hasGap } = linesIn(excerpts[index], before?.[index] ?? 0, isLast);
      const thinned = hasGap || lines.length > mostLines ? 'lines' : undefined;
      if (lines.length > 0 || thinned)
        this.emit({ kind: 'output', task, host, stream, lines: lines.slice(-mostLines), thinned });
      this.passedOn += lines.length > 0 ? excerpts[index].bytes.length : 0;
      return end;
    };
    const seen: Seen = [passStream(0, 'stdout'), passStream(1, 'stderr')];
    const isQuiet = before?.[0] === seen[0] && before[1] === seen[1];
    watched.quiet = isQuiet ? watched.quiet + 1 : 0;
    if (!isQuiet) this.ledger.note(this.noteOf(watched), seen);
  }

  private async look(watched: Watched): Promise<void> {
    watched.isBusy = true;
    watched.isFollowed = true;
    try {
      const excerpts = await watched.command.peek(this.seenOf(watched) ?? nothingSeen, this.bytesPerHost);
      // After its end, the host's log may hold what the next command prints.
      if (!this.running.has(watched)) return;
      if (excerpts) this.passOn(watched, excerpts, false);
      else watched.quiet += 1;
    } catch {
      watched.isBlind = true;
    } finally {
      watched.isBusy = false;
    }
  }

  private choose(mode: LiveMode, now: number): Watched[] {
    const slow = [...this.running].filter(({ since, isBlind }) => !isBlind && now - since >= leastAge[mode]);
    const chosen = slow.slice(0, this.mostHosts);
    const [waiting] = slow.slice(this.mostHosts);
    if (!waiting || mode === 'last') return chosen;
    const { task, host } = waiting;
    if (this.crowdedTask !== task)
      this.emit({ kind: 'output', task, host, stream: 'stdout', lines: [], thinned: 'hosts' });
    this.crowdedTask = task;
    for (const watched of chosen.filter(({ quiet }) => quiet >= quietLooks)) {
      watched.quiet = 0;
      this.running.delete(watched);
      this.running.add(watched);
    }
    return chosen;
  }

  /** Someone may have begun to watch since the run started. */
  private async hearSignals(now: number): Promise<void> {
    const [oldest] = this.running;
    if (this.mode === 'lines' || now - Math.max(this.askedAt, oldest?.since ?? now) < signalMilliseconds) return;
    this.askedAt = now;
    const signals = await this.world.open.run.signals().catch(() => undefined);
    this.mode = (['lines', 'last'] as const).find((mode) => signals?.has(liveSignal(mode))) ?? this.mode;
  }

  private async keepLooking(): Promise<void> {
    const { clock } = this.world.open.platform;
    const { ledger, signal } = this;
    this.isLooking = true;
    try {
      while (this.running.size > 0 || this.hasNews) {
        const interval = Math.max(lookMilliseconds, (1000 * this.slices) / ofRun.looksPerSecond);
        await clock.sleep(interval - gatherMilliseconds, signal);
        await this.hearSignals(clock.now());
        const chosen = this.mode ? this.choose(this.mode, clock.now()) : [];
        for (const watched of chosen) if (!watched.isBusy) void this.look(watched);
        await clock.sleep(gatherMilliseconds, signal);
        const { hasNews } = this;
        this.hasNews = false;
        if (hasNews) await ledger.flush();
      }
      this.isLooking = false;
    } catch {
      // The shift has ended, or the ledger has failed and ends it.
    }
  }
}
