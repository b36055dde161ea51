// One host's reads ahead of their tasks. A task's read takes along those that the coming tasks are expected to make.
import type { TaskNode, TaskOutline } from '../../engine/api.ts';
import { askTogether } from '../../host/read-ahead/answers.ts';
import { type Answers, nameOf, type Question } from '../../host/read-ahead/item.ts';
import { costOfScript, reachAfter } from '../../host/read-ahead/reach.ts';
import { togetherOrAlone, Window } from '../../host/read-ahead/window.ts';
import { mergeableIn, replyWithPart } from '../../host/reading.ts';
import type { Reply, SendRead } from '../../transport/api.ts';
import type { Script } from '../../transport/script.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Stage, TaskRehearsal } from './rehearsal.ts';

/** What the host's own programs change is seen at most this late. */
const longestUseMilliseconds = 5000;
/** A guess may lead to a mount that hangs. */
export const longestReadingSeconds = 5;
const shortestStreak = 3;
const mostReads = 128;

type Read = Question & { readonly login: string; readonly script: Script };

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
  private readonly window = new Window<TaskNode, TaskRehearsal>();
  /** The answers that no task has asked for yet. */
  private readonly unused = new Set<Question | string>();
  private expiresAt = Infinity;
  private hasFailed = false;

  constructor(private readonly neighbours: Neighbours) {}

  forget(): void {
    if (this.window.answers.size === 0) return;
    if (this.unused.size > 0) this.streak = 0;
    this.unused.clear();
    this.expiresAt = Infinity;
    this.window.outdate();
  }

  /** `tasks` start with the one that asks. */
  async read(own: Read, send: SendRead, stage: Stage, tasks: Iterable<TaskNode>): Promise<Reply> {
    const { window, neighbours } = this;
    const { clock } = stage.open.platform;
    if (clock.now() > this.expiresAt) this.forget();
    const name = nameOf(own);
    this.unused.delete(name);
    if (window.answers.has(name)) return window.answers.get(name) as Reply;
    const alone = () => send(own.script, own.options);
    if (this.streak < shortestStreak || this.hasFailed) return alone();
    const { disturbances } = neighbours;
    const reach = reachAfter(this.streak, { most: mostReads }) * costOfScript;
    const reads = await window.questionsOf(this.rehearsalsOf(stage, tasks), reach, own);
    const together = async () => {
      const replies = await repliesTo(reads, send);
      if (disturbances === neighbours.disturbances) {
        this.expiresAt = Math.min(this.expiresAt, clock.now() + longestUseMilliseconds);
        window.answers = new Map([...window.answers, ...replies]);
        for (const other of replies.keys()) if (other !== name) this.unused.add(other);
      } else this.streak = 0;
      return replies.get(name) as Reply;
    };
    return togetherOrAlone(reads, { together, alone, narrow: () => (this.hasFailed = true) });
  }

  /** Those of the tasks after the first. The window keeps only the ones that are reached. */
  private async *rehearsalsOf(stage: Stage, tasks: Iterable<TaskNode>) {
    const { window, neighbours } = this;
    const setters = new Map<string, TaskNode>();
    const passed = new Set<TaskNode>();
    const earlier = window.items;
    window.items = new Map();
    for (const task of tasks) {
      const outline = await neighbours.outlineOf(task);
      if (passed.size > 0 && outline.kind !== 'computes' && !neighbours.heavyTasks.has(task)) {
        let rehearsal = earlier.get(task);
        if (!rehearsal || (rehearsal.awaits && !passed.has(rehearsal.awaits))) {
          rehearsal = new TaskRehearsal(neighbours.heavyTasks);
          await rehearsal.begin(stage, task, outline, setters);
        }
        window.items.set(task, rehearsal);
        yield rehearsal;
      }
      passed.add(task);
      for (const name of outline.sets) setters.set(name, task);
    }
  }
}

/** A task's journal holds replies, so each read gets one that stands for its own. */
async function repliesTo(reads: readonly Question[], send: SendRead, merges = true): Promise<Answers> {
  const pairs = reads.map((read): [Question, Question] => {
    const asked = merges && 'script' in read ? mergeableIn(read.script) : undefined;
    return [read, asked ? { ...asked, options: read.options } : read];
  });
  const questions = pairs.map(([, question]) => question);
  let wasSent = false;
  try {
    const answers = await askTogether(questions, async (script, options) => {
      wasSent = true;
      const reply = await send(script, { ...options, timeoutSeconds: longestReadingSeconds, isRepetitive: true });
      if (reply.rc !== 0) throw new DroverError('The reading was cut short.');
      return reply;
    });
    const replyTo = (question: Question) =>
      'survey' in question ? replyWithPart(question, answers.get(question)) : answers.get(question);
    return new Map(pairs.map(([read, question]) => [nameOf(read), replyTo(question)]));
  } catch (error) {
    // Not all questions about one path can be merged.
    if (merges && !wasSent) return repliesTo(reads, send, false);
    throw error;
  }
}
