// What one task does on one host, as far as it bears on reading ahead and on scouting.
import type { Status, TaskNode, TaskOutline, TaskRun } from '../../engine/api.ts';
import { canBeShared } from '../../host/read-ahead/item.ts';
import type { SendRead, Target, TargetOptions } from '../../transport/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type EarlyReads, longestReadingSeconds } from './early-reads.ts';
import { loginOf, type Stage } from './rehearsal.ts';

export const mayAct = ({ kind }: TaskOutline): boolean => kind === 'acts' || kind === 'steers';

/** An early read may hang or fail where a timely one would not. The task must not take that for the host's answer. */
const whileScouting =
  (send: SendRead, halt: () => never): SendRead =>
  (script, options) =>
    send(script, { ...options, timeoutSeconds: longestReadingSeconds }).catch((error: unknown) => {
      if (error instanceof DroverError) halt();
      throw error;
    });

/** What the hosts of one occurrence of a task share. */
export interface Watched {
  readonly outline: TaskOutline;
  /** While scouting, it prevents each disturbance. */
  readonly halt: (() => never) | undefined;
  /** From now on no host's earlier answers count. */
  disturb(): void;
  readsOf(host: string): EarlyReads;
}

export class TaskWatch {
  private hasDisturbed = false;
  private reads: EarlyReads | undefined;

  /** `tasks` gives this one and those that are expected after it. */
  constructor(
    private readonly watched: Watched,
    private readonly stage: Stage,
    private readonly tasks: () => Iterable<TaskNode>,
  ) {}

  get scouting(): TaskRun['scouting'] {
    const { halt, outline } = this.watched;
    return halt && { halt, mustBeSkipped: mayAct(outline) };
  }

  /** Call it before the task does anything but read and compute. */
  disturb(): void {
    this.watched.halt?.();
    this.hasDisturbed = true;
    this.watched.disturb();
  }

  target(options: TargetOptions, open: () => Target): Target {
    const { outline, halt } = this.watched;
    if (mayAct(outline)) return this.disturbing(open)();
    const login = loginOf(options);
    this.reads = this.watched.readsOf(this.stage.host);
    // A login may be waiting for what another host has yet to do.
    if (login === undefined || !this.reads.logins.has(login)) halt?.();
    const real = open();
    return {
      ...real,
      read: this.reader(real, login),
      change: this.disturbing(real.change),
      download: this.disturbing(real.download),
      reboot: this.disturbing(real.reboot),
      reconnect: this.disturbing(real.reconnect),
    };
  }

  end(status: Status): void {
    if (this.reads) this.reads.streak = this.hasDisturbed ? 0 : this.reads.streak + 1;
    // Others may have read while it was at work.
    if (this.hasDisturbed || (this.watched.outline.kind === 'acts' && status !== 'skipped')) this.disturb();
  }

  private reader(real: Target, login: string | undefined): Target['read'] {
    const { watched, stage } = this;
    return (script, options) => {
      if (!canBeShared(script, options)) this.disturb();
      if (this.hasDisturbed || login === undefined) return real.read(script, options);
      return real.read(script, options, async (direct) => {
        const reads = watched.readsOf(stage.host);
        const send = watched.halt ? whileScouting(direct, watched.halt) : direct;
        const reply = await (watched.outline.kind === 'reads ahead'
          ? reads.read({ login, script, options }, send, stage, this.tasks())
          : send(script, options));
        reads.logins.add(login);
        return reply;
      });
    };
  }

  private disturbing<Arguments extends unknown[], Result>(call: (...args: Arguments) => Result) {
    return (...args: Arguments): Result => {
      this.disturb();
      return call(...args);
    };
  }
}
