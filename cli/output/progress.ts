import type { RunEvent } from '../../shared/run/api.ts';
import { isLost } from '../../shared/run/shown/fields.ts';
import { duration } from './format.ts';
import { hostRange } from './host-range.ts';
import type { Renderer, ResultEvent } from './renderer.ts';
import { clearStatus, isLive, showStatus } from './terminal.ts';

const redrawMilliseconds = 100;
/** A task that takes long must not keep its first results, and failures, from view. */
const redrawsPerFlush = 40;
const slowestShown = 3;

const took = ({ startedAt, time }: ResultEvent): number => time - startedAt;

/** How far the current task has come. Under a free strategy it counts the tasks of the whole play. */
export class TaskProgress {
  private task: { name: string; since: number } | undefined;
  private isFree = false;
  private counts = { expected: 0, done: 0, changed: 0, failed: 0 };
  private slowest: ResultEvent[] = [];
  /** The hosts that have answered in this play, and those of them that have yet to answer this task. */
  private readonly active = new Set<string>();
  private readonly awaited = new Set<string>();
  /** What the hosts that are still at work printed last. The first has been at it longest. */
  private readonly lastLines = new Map<string, string>();

  see(event: RunEvent): void {
    if (event.kind === 'play') {
      [this.isFree, this.task] = [event.free, undefined];
      this.active.clear();
    } else if (event.kind === 'task') {
      if (!this.isFree || !this.task) this.begin();
      this.task = { name: event.task.name, since: (this.isFree && this.task?.since) || event.time };
      this.counts.expected += event.hosts;
    } else if (event.kind === 'result') this.count(event);
    else if (event.kind === 'end') this.task = undefined;
    if (event.kind === 'result' || event.kind === 'progress') this.lastLines.delete(event.host);
    if (event.kind !== 'output' || event.stream === 'trace') return;
    const line = event.lines.at(-1)?.trim();
    if (line) this.lastLines.set(event.host, line);
  }

  private begin(): void {
    [this.counts, this.slowest] = [{ expected: 0, done: 0, changed: 0, failed: 0 }, []];
    this.awaited.clear();
    for (const host of this.active) this.awaited.add(host);
  }

  private count(event: ResultEvent): void {
    const hasFailed = isLost(event.status) && !event.ignored;
    this.counts.done += 1;
    this.counts.changed += Number(event.status === 'changed');
    this.counts.failed += Number(hasFailed);
    this.awaited.delete(event.host);
    if (hasFailed && !event.rescued) this.active.delete(event.host);
    else this.active.add(event.host);
    this.slowest = [...this.slowest, event].sort((a, b) => took(b) - took(a)).slice(0, slowestShown);
  }

  private stragglers(): string {
    const { expected, done } = this.counts;
    for (const [host, line] of this.lastLines) return `${host}: ${line}`;
    // Events name only the hosts that have answered, so the others are known only if the numbers agree.
    if (!this.isFree && done > 0 && done < expected && this.awaited.size === expected - done)
      return `waiting for ${hostRange(this.awaited, slowestShown)}`;
    const times = this.slowest.map((event) => `${event.host} ${duration(took(event))}`);
    return times.length > 0 ? `slowest ${times.join(', ')}` : '';
  }

  line(now: number, width: number): string | undefined {
    if (!this.task) return undefined;
    const { expected, done, changed, failed } = this.counts;
    const { name, since } = this.task;
    const room = Math.max(12, Math.floor(width / 4));
    const title = name.length > room ? `${name.slice(0, room - 3)}...` : name;
    const counts = `${done}/${expected} done, ${changed} changed, ${failed} failed`;
    return [`${title} ${duration(now - since)}`, counts, this.stragglers()].filter(Boolean).join(' | ');
  }
}

/** Keeps a line of progress below a run's output, if that goes to a terminal. */
export class LiveProgress {
  private readonly progress = new TaskProgress();
  private readonly timer: NodeJS.Timeout | undefined;
  private redraws = 0;
  private prompts = 0;

  constructor(private readonly renderer: Renderer) {
    if (isLive() && !renderer.isLeftToPlugin) this.timer = setInterval(() => this.redraw(), redrawMilliseconds).unref();
  }

  see(event: RunEvent): void {
    if (!this.timer) return;
    if (event.kind === 'task' && event.hosts > 1) this.redraws = 0;
    this.progress.see(event);
  }

  private redraw(): void {
    if (this.prompts > 0) return;
    if (++this.redraws % redrawsPerFlush === 0) this.renderer.flush?.();
    const line = this.progress.line(Date.now(), process.stdout.columns);
    if (line === undefined) clearStatus();
    else showStatus(line);
  }

  private giveWay(): void {
    this.renderer.flush?.();
    clearStatus();
  }

  /** Leaves the terminal to a prompt. */
  async pauseFor<T>(ask: () => Promise<T>): Promise<T> {
    this.prompts += 1;
    this.giveWay();
    try {
      return await ask();
    } finally {
      this.prompts -= 1;
    }
  }

  stop(): void {
    clearInterval(this.timer);
    this.giveWay();
  }
}
