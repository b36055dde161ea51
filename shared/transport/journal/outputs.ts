import type { TaskAccess } from '../api.ts';
import type { HostLink, JournalPlace, LinkClock } from './link.ts';

/** The next change drops it at no cost, so a request of its own is worth waiting with. */
const idleMilliseconds = 3000;
const errandMilliseconds = 30_000;

/** What the changes of one task have printed into one journal. */
export interface Output {
  readonly link: HostLink;
  readonly journal: JournalPlace;
  readonly access: TaskAccess;
  readonly isSecret: boolean;
}

/** Drops the output of finished tasks from journals that no further change is about to reach. */
export class OutputSweeper {
  private readonly idle = new Map<string, { readonly output: Output; readonly since: number }>();
  private readonly dropping = new Map<string, Promise<unknown>>();
  private isRunning = false;

  constructor(
    private readonly clock: LinkClock,
    private readonly closing: AbortSignal,
  ) {}

  /** Output that is written while a drop is under way would be lost. */
  settled(folder: string): Promise<unknown> | undefined {
    return this.dropping.get(folder);
  }

  /** The journal is in use again, or about to be removed. */
  forget(folder: string): void {
    this.idle.delete(folder);
  }

  /** The task's result has been entered. Secret output is gone when this resolves. */
  async release(output: Output): Promise<void> {
    if (output.isSecret) return this.drop(output);
    this.idle.set(output.journal.folder, { output, since: this.clock.now() });
    if (!this.isRunning) this.dropWhenIdle().catch(() => {});
  }

  private async dropWhenIdle(): Promise<void> {
    this.isRunning = true;
    while (this.idle.size > 0) {
      await this.clock.sleep(idleMilliseconds / 3, this.closing);
      for (const [folder, { output, since }] of this.idle) {
        if (this.clock.now() - since < idleMilliseconds) continue;
        this.idle.delete(folder);
        void this.drop(output);
      }
    }
    this.isRunning = false;
  }

  /** Best effort: the next change, or the end of the run, makes up for a failure. */
  private async drop({ link, journal, access, isSecret }: Output): Promise<void> {
    const { epoch, signal, occurrence } = access;
    const send = async (): Promise<void> => {
      await access.journals.flush();
      const deadline = this.clock.now() + errandMilliseconds;
      await link.dropOutput(journal, occurrence, { epoch, signal, deadline, needsIdleShell: !isSecret });
    };
    const work = Promise.allSettled([send()]);
    this.dropping.set(journal.folder, work);
    await work;
    this.dropping.delete(journal.folder);
  }
}
