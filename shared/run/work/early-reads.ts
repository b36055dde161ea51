// One host's reads ahead of their tasks. A task's read takes along those that the coming tasks are expected to make.
import type { TaskNode, TaskOutline } from '../../engine/api.ts';
import { askTogether } from '../../host/read-ahead/answers.ts';
import type { Question } from '../../host/read-ahead/item.ts';
import { mergeableIn, replyWithPart } from '../../host/reading.ts';
import { type Reply, type SendRead, UnreachableError } from '../../transport/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Read, type Stage, TaskRehearsal } from './rehearsal.ts';

/** What the host's own programs change is seen at most this late. */
const longestUseMilliseconds = 5000;
/** A guess may lead to a mount that hangs. */
export const longestReadingSeconds = 5;
/** Changes tend to come together, and reading past one is wasted. So the reach follows the tasks that have only read. */
const streaks = { least: 3, most: 32, readsForEach: 4 };

const keyOf = ({ login, script, options }: Read): string => `${options?.ignoresAccounts} ${login} ${script.text}`;

/** What the hosts of one executor share. */
export interface Neighbours {
  /** How often one of their tasks has done something else than read and compute. */
  readonly disturbances: number;
  /** Tasks that take too long to evaluate twice. */
  readonly heavyTasks: WeakSet<TaskNode>;
  outlineOf(task: TaskNode): Promise<TaskOutline>;
}

export class EarlyReads {
  /** Those by which the host has answered. */
  readonly logins = new Set<string>();
  /** How many of its last tasks on the host have only read. */
  streak = 0;
  private answers = new Map<string, { readonly reply: Reply; isUsed: boolean }>();
  private expiresAt = Infinity;
  private rehearsals = new Map<TaskNode, TaskRehearsal>();
  private hasFailed = false;

  constructor(private readonly neighbours: Neighbours) {}

  forget(): void {
    if (this.answers.size === 0) return;
    if ([...this.answers.values()].some(({ isUsed }) => !isUsed)) this.streak = 0;
    this.answers = new Map();
    this.expiresAt = Infinity;
    for (const [task, rehearsal] of this.rehearsals) if (rehearsal.hasUsedAnswers) this.rehearsals.delete(task);
  }

  /** `tasks` start with the one that asks. */
  async read(own: Read, send: SendRead, stage: Stage, tasks: Iterable<TaskNode>): Promise<Reply> {
    const { clock } = stage.open.platform;
    if (clock.now() > this.expiresAt) this.forget();
    const known = this.answers.get(keyOf(own));
    if (known) {
      known.isUsed = true;
      return known.reply;
    }
    const { disturbances } = this.neighbours;
    const mayGuess = this.streak >= streaks.least && !this.hasFailed;
    const coming = mayGuess ? await this.comingReads(own, stage, tasks) : [];
    const replies = coming.length > 0 ? await this.readTogether([own, ...coming], send) : undefined;
    if (!replies) return send(own.script, own.options);
    if (disturbances === this.neighbours.disturbances) {
      this.expiresAt = Math.min(this.expiresAt, clock.now() + longestUseMilliseconds);
      for (const [read, reply] of replies) this.answers.set(keyOf(read), { reply, isUsed: read === own });
    } else this.streak = 0;
    return replies.get(own) as Reply;
  }

  /** Undefined if that failed. Only a read by itself tells whose trouble it is. */
  private async readTogether(
    reads: readonly Read[],
    send: SendRead,
    merges = true,
  ): Promise<Map<Read, Reply> | undefined> {
    const questions = reads.map((read): Question => {
      const asked = merges ? mergeableIn(read.script) : undefined;
      return asked ? { ...asked, options: read.options } : read;
    });
    let wasSent = false;
    try {
      const answers = await askTogether(questions, async (script, options) => {
        wasSent = true;
        const reply = await send(script, { ...options, timeoutSeconds: longestReadingSeconds, isRepetitive: true });
        if (reply.rc !== 0) throw new DroverError('The reading was cut short.');
        return reply;
      });
      const replies = questions.map((question) =>
        'survey' in question ? replyWithPart(question, answers.get(question)) : (answers.get(question) as Reply),
      );
      return new Map(reads.map((read, index) => [read, replies[index] as Reply]));
    } catch (error) {
      if (error instanceof UnreachableError) throw error;
      // Not all questions about one path can be merged.
      if (merges && !wasSent) return this.readTogether(reads, send, false);
      // While scouting, the failure comes as a halt. The task's own step must not wait for the same guess again.
      this.hasFailed = true;
      if (error instanceof DroverError) return undefined;
      throw error;
    }
  }

  /** It looks no further than the first task that would act. */
  private async comingReads(own: Read, stage: Stage, tasks: Iterable<TaskNode>): Promise<Read[]> {
    const { neighbours } = this;
    const reach = Math.min(this.streak, streaks.most) * streaks.readsForEach;
    const reads = new Map<string, Read>();
    const setters = new Map<string, TaskNode>();
    const passed = new Set<TaskNode>();
    const earlier = this.rehearsals;
    this.rehearsals = new Map();
    for (const task of tasks) {
      const outline = await neighbours.outlineOf(task);
      if (passed.size > 0 && outline.kind !== 'computes' && !neighbours.heavyTasks.has(task)) {
        let rehearsal = earlier.get(task);
        if (!rehearsal || (rehearsal.awaits && !passed.has(rehearsal.awaits))) {
          rehearsal = new TaskRehearsal(neighbours.heavyTasks);
          await rehearsal.start(stage, task, outline, setters);
        }
        this.rehearsals.set(task, rehearsal);
        const wish = await rehearsal.goOn((read) => this.answers.get(keyOf(read))?.reply);
        if (typeof wish === 'object' && wish.login === own.login) reads.set(keyOf(wish), wish);
        if (wish === 'to act' || reads.size >= reach) break;
      }
      passed.add(task);
      for (const name of outline.sets) setters.set(name, task);
    }
    reads.delete(keyOf(own));
    return [...reads.values()];
  }
}
