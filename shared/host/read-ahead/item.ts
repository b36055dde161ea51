import type { Reply } from '../../transport/api.ts';
import type { Script } from '../../transport/script.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { HostTarget, ReadOptions, Verdict } from '../api.ts';
import type { Plan } from '../plan.ts';
import { type Asked, surveyReading } from '../reading.ts';

/** What an item of a loop or a catalog uses to start before its turn, and yet leave no trace if it is dropped. */
export interface Turn {
  /** The item's way to the host. Plain reads are shared with other items, and all else waits for the turn. */
  share(target: HostTarget): HostTarget;
  /** Call it before anything else that must happen in order, such as a pause. */
  wait(): Promise<void>;
  /** Whether the item has the host for itself. Until then it may be dropped, so it keeps its warnings to itself. */
  readonly hasCome: boolean;
}

/** A plain script, or one question of a survey. */
export type Question = {
  readonly options: ReadOptions | undefined;
  /** Given where not all items reach the host in the same way. */
  readonly login?: string;
} & ({ readonly script: Script } | Asked);

/** What an answer is held under. It serves the question itself or, given a login, the very same request of anyone. */
export const nameOf = (question: Question): Question | string =>
  question.login !== undefined && 'script' in question
    ? `${question.options?.ignoresAccounts} ${question.login} ${question.script.text}`
    : question;

export type Answers = ReadonlyMap<Question | string, unknown>;

/** What an item needs to go on. Undefined if it is over, unless its answers turn out stale. */
export type Wish = Question | 'its turn' | undefined;

/** The error is that of joined work, such as a lost connection, which is every member's. */
export type Ruling = Verdict | DroverError;

export type Pause<T> =
  | { readonly kind: 'question'; readonly question: Question; resume(answer: Promise<unknown>): void }
  | { readonly kind: 'offer'; readonly plan: Plan; readonly target: HostTarget; resume(ruling: Ruling): void }
  | { readonly kind: 'waiting' }
  | { readonly kind: 'ended'; readonly ending: PromiseSettledResult<T> };

/** What an item tells the read-ahead that runs it, and asks of it. */
export interface Director {
  /** Set while items are gathered to share a change. They then pause even at a plan that has no work. */
  readonly joint: { pendingText?(subject: string): string | undefined } | undefined;
  /** The item is about to do something after which earlier answers no longer count. */
  outdate(isChange: boolean): void;
}

/** Users' own commands come with pipes, and items would share the names of scratch files. */
export const canBeShared = (script: Script, options: ReadOptions | undefined) =>
  !options?.ownPipes && !options?.stdin && !options?.timeoutSeconds && !script.text.includes('DROVER_TMP');

/** One item as a coroutine. Only one moves at a time, so a replayed task makes the same requests. */
export class Item<T> implements Turn {
  pause: Pause<T> | undefined;
  hasCome = false;
  /** The questions whose answers it has been given. */
  readonly answered: Question[] = [];
  private readonly waiting: (() => void)[] = [];
  private askAlone: (() => Promise<unknown>) | undefined;
  private wake = () => {};

  constructor(private readonly director: Director) {}

  /** Lets it move, up to its next pause. */
  advance(resume: () => void): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
      this.pause = undefined;
      resume();
    });
  }

  start(run: (turn: Turn) => Promise<T>): Promise<void> {
    return this.advance(() => Promise.allSettled([run(this)]).then(([ending]) => this.stop({ kind: 'ended', ending })));
  }

  /** Answers the question that it has paused at. */
  answer(answer: Promise<unknown>): Promise<void> {
    const { pause } = this;
    if (pause?.kind !== 'question') throw new TypeError('The item has asked nothing');
    this.answered.push(pause.question);
    return this.advance(() => pause.resume(answer));
  }

  /** Answers its questions for as long as there are answers to them. */
  async answerFrom(answers: Answers): Promise<void> {
    for (let { wish } = this; typeof wish === 'object'; { wish } = this) {
      const name = nameOf(wish);
      if (!answers.has(name)) return;
      await this.answer(Promise.resolve(answers.get(name)));
    }
  }

  /** An item that ends with undefined has found that it cannot run ahead of its turn. */
  get wish(): Wish {
    const { pause } = this;
    if (pause?.kind === 'question' && this.waiting.length === 0) return pause.question;
    const isOver = pause?.kind === 'ended' && (pause.ending.status === 'rejected' || pause.ending.value !== undefined);
    return isOver ? undefined : 'its turn';
  }

  /** Lets it run to its end. The ruling is for the plan that it has offered. */
  finish(ruling: Ruling = {}): Promise<void> {
    const { pause } = this;
    this.hasCome = true;
    return this.advance(() => {
      if (pause?.kind === 'offer') pause.resume(ruling);
      if (pause?.kind === 'question' && this.askAlone) pause.resume(this.askAlone());
      for (const resume of this.waiting.splice(0)) resume();
    });
  }

  async wait(isChange = false): Promise<void> {
    if (!this.hasCome) {
      await new Promise<void>((resume) => {
        this.waiting.push(resume);
        if (!this.pause) this.stop({ kind: 'waiting' });
      });
    }
    this.director.outdate(isChange);
  }

  share(target: HostTarget): HostTarget {
    const inTurn =
      <Arguments extends unknown[], Result>(call: (...args: Arguments) => Promise<Result>, isChange = false) =>
      async (...args: Arguments) => {
        await this.wait(isChange);
        return call(...args);
      };
    return {
      isLocal: target.isLocal,
      describe: (activity) => target.describe?.(activity),
      announce: () => target.announce?.(),
      read: (script, options) =>
        canBeShared(script, options)
          ? this.ask<Reply>({ script, options }, () => target.read(script, options))
          : inTurn(target.read)(script, options),
      change: inTurn(target.change, true),
      reboot: inTurn(target.reboot, true),
      download: inTurn(target.download),
      // An item that is dropped must not keep its place in the queue.
      queueEdit: (subject, edit) => this.wait().then(() => target.queueEdit(subject, edit)),
      ping: inTurn(target.ping),
      reconnect: inTurn(target.reconnect),
      sharing: {
        survey: (survey, about, options) =>
          this.ask({ survey, about, options }, async () => {
            const { script, printsText, read } = surveyReading(survey, [about]);
            return read(await target.read(script, { ...options, printsText }));
          }),
        offer: (plan, own) => this.offer(plan, own),
        pendingText: (subject) => this.director.joint?.pendingText?.(subject),
      },
    };
  }

  private async ask<Answer>(question: Question, askAlone: () => Promise<Answer>): Promise<Answer> {
    // Of two questions at once, the second cannot be paused at.
    if (this.pause && !this.hasCome) await this.wait();
    if (this.hasCome) return askAlone();
    this.askAlone = askAlone;
    return new Promise<unknown>((resume) => this.stop({ kind: 'question', question, resume })) as Promise<Answer>;
  }

  private async offer(plan: Plan, target: HostTarget): Promise<Verdict> {
    if (this.hasCome || (!plan.work && !this.director.joint)) return {};
    const ruling = await new Promise<Ruling>((resume) => this.stop({ kind: 'offer', plan, target, resume }));
    if (ruling instanceof DroverError) throw ruling;
    return ruling;
  }

  private stop(pause: Pause<T>): void {
    this.pause = pause;
    this.wake();
  }
}
