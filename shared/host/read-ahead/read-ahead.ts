import { isLoginUnchanged } from '../../transport/login-checks.ts';
import { isPlainMode } from '../../transport/plain-mode.ts';
import { sh } from '../../transport/script.ts';
import { DroverError, undefinedOnFault } from '../../utilities/diagnostic.ts';
import type { HostTarget, Rider } from '../api.ts';
import { askTogether, sharedReading } from './answers.ts';
import { FileJoint } from './file-joint.ts';
import { type Director, Item, type Question, type Ruling, type Turn } from './item.ts';
import type { Joint } from './joint.ts';
import { reachAfter } from './reach.ts';
import { RewriteJoint } from './rewrite-joint.ts';
import { togetherOrAlone, Window } from './window.ts';

// An item is one round of a loop, or one resource of a catalog. Most only look at the host, so they read ahead
// (window.ts). Each change to the host outdates the answers, so the items may depend on each other in any way.

export interface Sequence<T> {
  readonly length: number;
  /** Gives undefined, before it has changed anything, if the item cannot start ahead of its turn. */
  run(index: number, turn: Turn): Promise<T | undefined>;
  /** Whether the item's work may be done with that of the items from `first` on, which may yet fail. */
  mayJoin?(index: number, first: number): boolean;
}

const reaches = { first: 256, least: 64, most: 1024 };

export class ReadAhead<T> implements Director {
  joint: Joint | undefined;
  private readonly window = new Window<number, Item<T | undefined>>();
  /** For items whose work was done, or begun, with that of an earlier item. They must not start again. */
  private readonly rulings = new Map<number, Ruling>();
  private reach = reaches.first;
  private reachAfterChange = 0;
  private current = 0;
  private hasChanged = false;

  constructor(
    private readonly target: HostTarget,
    private readonly sequence: Sequence<T>,
  ) {}

  /** Takes an item to its end. Call it in rising order. If it gives undefined, run the item yourself and `outdate`. */
  async run(index: number): Promise<T | undefined> {
    for (; this.current < index; this.current++) this.window.items.delete(this.current);
    this.reachAfterChange = 0;
    const item = await this.itemAt(index);
    if (this.rulings.has(index)) await item.finish(this.rulings.get(index));
    for (;;) {
      const { pause, wish } = item;
      if (pause?.kind === 'ended') return this.conclude(item, pause.ending);
      if (isPlainMode()) await item.finish();
      else if (pause?.kind === 'offer') await item.finish(await this.judge(item));
      else if (typeof wish !== 'object') await item.finish();
      else if (this.window.answers.has(wish)) await item.answerFrom(this.window.answers);
      else await this.read(item, wish);
    }
  }

  /** Call it when the host may have been changed from outside the items. */
  outdate(isChange: boolean): void {
    // On the controller itself, an item may have read a file without asking.
    this.window.outdate(
      (index, hasUsedAnswers) =>
        (hasUsedAnswers || this.target.isLocal) && index > this.current && !this.rulings.has(index),
    );
    this.hasChanged ||= isChange;
    this.reach = this.hasChanged ? this.reachAfterChange : reaches.least;
  }

  private async itemAt(index: number): Promise<Item<T | undefined>> {
    const known = this.window.items.get(index);
    if (known) return known;
    const item = new Item<T | undefined>(this);
    this.window.items.set(index, item);
    await item.start((turn) => this.sequence.run(index, turn));
    return item;
  }

  private conclude(item: Item<T | undefined>, ending: PromiseSettledResult<T | undefined>): T | undefined {
    this.rulings.delete(this.current);
    if (item.answered.length > 0 && !item.hasCome) this.hasChanged = false;
    const following = this.window.items.get(this.current + 1)?.pause;
    const isAtEnd = !following || (following.kind === 'question' && !this.window.answers.has(following.question));
    if (isAtEnd && !item.hasCome && !this.hasChanged) this.reach = reachAfter(this.reach, reaches);
    if (ending.status === 'rejected') throw ending.reason;
    return ending.value;
  }

  private async *itemsFrom(first: number) {
    const end = Math.min(this.sequence.length, first + reaches.most);
    for (let index = first; index < end; index++) yield this.itemAt(index);
  }

  private async read(item: Item<T | undefined>, own: Question): Promise<void> {
    const questions = await this.window.questionsOf(this.itemsFrom(this.current + 1), this.reach, own);
    try {
      this.window.answers = await togetherOrAlone(questions, {
        together: () => askTogether(questions, this.target.read),
        alone: () => askTogether([own], this.target.read),
        narrow: () => (this.reach = 0),
      });
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      this.reach = 0;
      await item.answer(Promise.reject(error));
    }
  }

  /** Lets the next items' questions come back with a change. Those that have used an answer start again for it. */
  private async riderFrom(first: number, reach: number): Promise<Rider | undefined> {
    this.outdate(true);
    const next = await this.window.questionsOf(this.itemsFrom(first), reach);
    const end = next.findIndex((question) => !('survey' in question && question.survey.isPublic(question.about)));
    const questions = end < 0 ? next : next.slice(0, end);
    // A later item's trouble is no reason to fail this one.
    const reading = questions.length > 0 ? undefinedOnFault(() => sharedReading(questions)) : undefined;
    if (!reading) return undefined;
    const accept: Rider['accept'] = (reply) => {
      if (reply.stdout.length > 0) this.window.answers = undefinedOnFault(() => reading.read(reply)) ?? new Map();
    };
    // The answers hold the umask, which the next item's shell may not share.
    return { script: sh`if ${isLoginUnchanged}; then\n${reading.script}\nfi`, accept };
  }

  /** Gathers the items whose work can be done with that of the current one. Gives their indexes. */
  private async gather(joint: Joint): Promise<number[]> {
    const members = [this.current];
    this.joint = joint;
    for (let index = this.current + 1; this.sequence.mayJoin?.(index, this.current) !== false; index++) {
      const item = this.window.items.get(index);
      if (!item) break;
      if (!item.wish && item.answered.length === 0) continue;
      if (!(await joint.admit(item, this.window.answers))) break;
      members.push(index);
    }
    this.joint = undefined;
    return members;
  }

  /** Decides how the plan that the current item offers is applied. */
  private async judge(item: Item<T | undefined>): Promise<Ruling> {
    const mayJoin = !this.target.isLocal && this.rulings.size === 0;
    const joint = mayJoin
      ? (FileJoint.startingWith(item, this.window.answers) ?? RewriteJoint.startingWith(item))
      : undefined;
    const members = joint ? await this.gather(joint) : [this.current];
    for (const index of members) {
      this.rulings.set(index, {});
      const pause = this.window.items.get(index)?.pause;
      if (joint && pause?.kind === 'offer' && pause.plan.work) pause.target.announce?.();
    }
    // Items that can be joined are likely to be followed by more of the kind.
    if (joint) this.reachAfterChange = reachAfter(members.length, { most: reaches.most });
    const rider = await this.riderFrom(Math.max(...members) + 1, Math.max(this.reachAfterChange, 1));
    if (!joint || members.length === 1) return { rider };
    item.hasCome = true;
    await this.applyJoint(joint, members, rider);
    return this.rulings.get(this.current) ?? {};
  }

  private async applyJoint(joint: Joint, members: readonly number[], rider: Rider | undefined): Promise<void> {
    const rulings: (Ruling | undefined)[] = await joint.apply(rider).catch((error: unknown) => {
      if (error instanceof DroverError) return members.map(() => error);
      throw error;
    });
    for (const [place, index] of members.entries()) {
      const ruling = rulings[place];
      if (ruling) this.rulings.set(index, ruling);
      // The first was decided on what was really read, so it goes on alone, and its failure shows.
      else if (index !== this.current && this.rulings.delete(index)) this.window.items.delete(index);
    }
    if (rulings.includes(undefined)) [this.reach, this.reachAfterChange] = [0, 0];
  }
}
