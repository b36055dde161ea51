import { UnreachableError } from '../../transport/api.ts';
import { isPlainMode } from '../../transport/plain-mode.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { HostTarget, Rider } from '../api.ts';
import { type Answers, keyOf, sharedReading } from './answers.ts';
import { FileJoint } from './file-joint.ts';
import type { Joint } from './joint.ts';
import { RewriteJoint } from './rewrite-joint.ts';
import { type Director, type Question, type Ruling, Step, type Turn } from './step.ts';

// Most steps of a loop or a catalog only look at the host. So the coming steps start ahead of their turn, and their
// questions share a round trip. An answer counts only until the host is changed: a step that has used an older one is
// dropped, and starts again. So the steps may depend on each other in any way.

export interface Sequence<T> {
  readonly length: number;
  /** Gives undefined, before it has changed anything, if the step cannot start ahead of its turn. */
  run(index: number, turn: Turn): Promise<T | undefined>;
  /** Whether the step's work may be done with that of the steps from `first` on, which may yet fail. */
  mayJoin?(index: number, first: number): boolean;
}

/** How far to read ahead, counted in questions of a survey. A script of its own takes the host far longer. */
const reaches = { first: 256, least: 64, most: 1024, growth: 4, ofScript: 16 };

export class ReadAhead<T> {
  private readonly steps = new Map<number, Step<T | undefined>>();
  /** For steps whose work was done, or begun, with that of an earlier step. They must not start again. */
  private readonly rulings = new Map<number, Ruling>();
  private answers: Answers = new Map();
  private reach = reaches.first;
  private reachAfterChange = 0;
  private current = 0;
  private joint: Joint | undefined;
  private hasChanged = false;

  private readonly director: Director = {
    isJoining: () => this.joint !== undefined,
    pendingText: (subject) => this.joint?.pendingText?.(subject),
    outdate: (isChange) => this.outdate(isChange),
  };

  constructor(
    private readonly target: HostTarget,
    private readonly sequence: Sequence<T>,
  ) {}

  /** Takes a step to its end. Call it in rising order. If it gives undefined, run the step yourself and `outdate`. */
  async run(index: number): Promise<T | undefined> {
    for (; this.current < index; this.current++) this.steps.delete(this.current);
    this.reachAfterChange = 0;
    const step = await this.stepAt(index);
    if (this.rulings.has(index)) await step.finish(this.rulings.get(index));
    for (;;) {
      const { pause } = step;
      if (pause?.kind === 'ended') return this.conclude(step, pause.ending);
      if (isPlainMode()) await step.finish();
      else if (pause?.kind === 'offer') await step.finish(await this.judge(step));
      else if (pause?.kind !== 'question' || step.wantsHost) await step.finish();
      else if (this.answers.has(pause.question)) await step.answerFrom(this.answers);
      else await this.read(step, pause.question);
    }
  }

  /** Call it when the host may have been changed from outside the steps. */
  outdate(isChange: boolean): void {
    this.answers = new Map();
    this.hasChanged ||= isChange;
    for (const [index, step] of this.steps) {
      // On the controller itself, a step may have read a file without asking.
      const isStale = step.answered.length > 0 || this.target.isLocal;
      if (index > this.current && isStale && !this.rulings.has(index)) this.steps.delete(index);
    }
    // Changes tend to come together, and reading past one is wasted.
    this.reach = this.hasChanged ? this.reachAfterChange : reaches.least;
  }

  private async stepAt(index: number): Promise<Step<T | undefined>> {
    const known = this.steps.get(index);
    if (known) return known;
    const step = new Step<T | undefined>(this.director);
    this.steps.set(index, step);
    await step.start((turn) => this.sequence.run(index, turn));
    return step;
  }

  private conclude(step: Step<T | undefined>, ending: PromiseSettledResult<T | undefined>): T | undefined {
    this.rulings.delete(this.current);
    if (step.answered.length > 0 && !step.hasCome) this.hasChanged = false;
    const following = this.steps.get(this.current + 1)?.pause;
    const isAtEnd = !following || (following.kind === 'question' && !this.answers.has(following.question));
    if (isAtEnd && !step.hasCome && !this.hasChanged) {
      this.reach = Math.min(Math.max(this.reach * reaches.growth, reaches.least), reaches.most);
    }
    if (ending.status === 'rejected') throw ending.reason;
    return ending.value;
  }

  /** The open questions of the steps from `first` on, as far as `reach` goes. `asked` are known to be among them. */
  private async questionsFrom(first: number, reach: number, asked: readonly Question[]): Promise<Question[]> {
    const questions = [...asked];
    const keys = new Set(asked.map(keyOf));
    const end = Math.min(this.sequence.length, first + reaches.most);
    for (let [index, cost] = [first, 0]; index < end && cost < reach; index++) {
      const step = await this.stepAt(index);
      await step.answerFrom(this.answers);
      if (hasEndedAhead(step)) continue;
      if (step.pause?.kind !== 'question' || step.wantsHost) break;
      const { question } = step.pause;
      cost += 'survey' in question ? 1 : keys.has(keyOf(question)) ? 0 : reaches.ofScript;
      keys.add(keyOf(question));
      questions.push(question);
    }
    return questions;
  }

  private async read(step: Step<T | undefined>, own: Question): Promise<void> {
    const questions = await this.questionsFrom(this.current + 1, this.reach, [own]);
    const ignoresAccounts = questions.every(({ options }) => options?.ignoresAccounts);
    try {
      const { script, read } = sharedReading(questions);
      this.answers = read(await this.target.read(script, { ignoresAccounts }));
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      // Only a reading for one step tells whose trouble it is.
      this.reach = 0;
      if (questions.length === 1 || error instanceof UnreachableError) await step.answer(Promise.reject(error));
    }
  }

  /** Lets the next steps' questions come back with a change. Those that have used an answer start again for it. */
  private async riderFrom(first: number, reach: number): Promise<Rider | undefined> {
    this.outdate(true);
    const next = await this.questionsFrom(first, reach, []);
    const end = next.findIndex((question) => !('survey' in question && question.survey.isPublic(question.about)));
    const questions = end < 0 ? next : next.slice(0, end);
    const reading = questions.length > 0 ? unlessRefused(() => sharedReading(questions)) : undefined;
    if (!reading) return undefined;
    const accept: Rider['accept'] = (reply) => {
      this.answers = unlessRefused(() => reading.read(reply)) ?? new Map();
    };
    return { script: reading.script, accept };
  }

  /** Gathers the steps whose work can be done with that of the current one. Gives their indexes. */
  private async gather(joint: Joint): Promise<number[]> {
    const members = [this.current];
    this.joint = joint;
    for (let index = this.current + 1; this.sequence.mayJoin?.(index, this.current) !== false; index++) {
      const step = this.steps.get(index);
      if (!step) break;
      if (hasEndedAhead(step) && step.answered.length === 0) continue;
      if (!(await joint.admit(step, this.answers))) break;
      members.push(index);
    }
    this.joint = undefined;
    return members;
  }

  /** Decides how the plan that the current step offers is applied. */
  private async judge(step: Step<T | undefined>): Promise<Ruling> {
    const mayJoin = !this.target.isLocal && this.rulings.size === 0;
    const joint = mayJoin ? (FileJoint.startingWith(step, this.answers) ?? RewriteJoint.startingWith(step)) : undefined;
    const members = joint ? await this.gather(joint) : [this.current];
    for (const index of members) this.rulings.set(index, {});
    // Steps that can be joined are likely to be followed by more of the kind.
    if (joint) this.reachAfterChange = Math.min(members.length * reaches.growth, reaches.most);
    const rider = await this.riderFrom(Math.max(...members) + 1, Math.max(this.reachAfterChange, 1));
    if (!joint || members.length === 1) return { rider };
    step.hasCome = true;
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
      else if (index !== this.current && this.rulings.delete(index)) this.steps.delete(index);
    }
    if (rulings.includes(undefined)) [this.reach, this.reachAfterChange] = [0, 0];
  }
}

/** Whether the step is over, unless its answers turn out stale. */
const hasEndedAhead = ({ pause }: Step<unknown>) =>
  pause?.kind === 'ended' && (pause.ending.status === 'rejected' || pause.ending.value !== undefined);

/** A later step's trouble is no reason to fail this one. */
function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}
