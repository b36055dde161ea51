import type { Reply, Target } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import type { ModuleContext } from './api.ts';
import { printDivider, splitSections } from './files/support/sections.ts';
import { nativeModules } from './native.ts';

// Most steps of a loop or a catalog only look at the host. So the coming steps are rehearsed side by side, and their
// reads share round trips. A rehearsal that asks for nothing else has done all that the step would. One that does is
// dropped with all after it, and so the steps may depend on each other in any way.

/** Gives a context that can only read. */
export type Confine = (context: ModuleContext) => ModuleContext;

/** Gives undefined if the step must run in earnest. It may be dropped at any point, and must then leave no trace. */
export type Rehearse<T> = (index: number, confine: Confine) => Promise<T | undefined>;

interface Question {
  readonly script: Script;
  readonly ignoresAccounts: boolean | undefined;
  answer(reply: Reply): void;
}

type Pause<T> = { readonly outcome: T } | Question | 'dropped';

class Rehearsal<T> {
  pause: Pause<T> | undefined;
  private wake = () => {};

  /** Only one rehearsal moves at a time, so a replayed task makes the same requests. */
  advance(start: () => void): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
      if (this.pause === 'dropped') return resolve();
      this.pause = undefined;
      start();
    });
  }

  stop(pause: Pause<T>): void {
    this.pause = this.pause ? 'dropped' : pause;
    this.wake();
  }

  readonly confine: Confine = (context) => {
    // It never settles, so no handler in a module can take it for the host's answer.
    const drop = () => new Promise<never>(() => this.stop('dropped'));
    const dropAtOnce = (): never => {
      this.stop('dropped');
      throw new DroverError('This step cannot be rehearsed.');
    };
    const read: Target['read'] = (script, options) => {
      // Users' own commands come with pipes, and steps would share the names of scratch files.
      const isPlain = !options?.ownPipes && !options?.stdin && !options?.timeoutSeconds;
      if (!isPlain || script.text.includes('DROVER_TMP')) return drop();
      return new Promise((answer) => this.stop({ script, ignoresAccounts: options?.ignoresAccounts, answer }));
    };
    const { isLocal } = context.target;
    const confined: ModuleContext = {
      ...context,
      target: { isLocal, read, change: drop, download: drop, ping: drop, reconnect: drop, reboot: drop },
      runModule: async (name, args) => (await nativeModules.get(name)?.())?.run(args, confined) ?? drop(),
      runModuleLoop: drop,
      sleep: drop,
      record: drop,
      now: dropAtOnce,
      randomBytes: dropAtOnce,
      warn: dropAtOnce,
    };
    return confined;
  };
}

const mark = 'reply-7b40e2';

/** One round trip, in which equal scripts run once. Undefined if it goes wrong: each step then finds out for itself. */
async function readTogether(target: Target, questions: readonly Question[]): Promise<Map<string, Reply> | undefined> {
  const texts = [...new Set(questions.map(({ script }) => script.text))];
  const divide = printDivider(mark);
  const ignoresAccounts = questions.every((question) => question.ignoresAccounts);
  const framed = texts.map(
    (text) => sh`${divide}; ${divide} >&2; (:\n${Script.verbatim(text)}\n); printf '\\036%s\\037%s' ${mark} "$?"`,
  );
  try {
    const { stdout, stderr } = await target.read(Script.lines(framed), { ignoresAccounts });
    const outputs = splitSections(stdout, texts.length * 2, mark);
    const complaints = splitSections(stderr, texts.length, mark);
    const replyAt = (index: number): Reply => ({
      rc: Number(String(outputs[index * 2 + 1])),
      stdout: outputs[index * 2] ?? Buffer.alloc(0),
      stderr: complaints[index] ?? Buffer.alloc(0),
    });
    return new Map(texts.map((text, index) => [text, replyAt(index)]));
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}

/** The outcomes of the steps from `first` on, up to the first that cannot be rehearsed to its end. */
async function rehearseSteps<T>(target: Target, first: number, count: number, rehearse: Rehearse<T>): Promise<T[]> {
  const rehearsals = Array.from({ length: count }, () => new Rehearsal<T>());
  for (let replies: Map<string, Reply> | undefined = new Map(); replies; ) {
    for (const [offset, rehearsal] of rehearsals.entries()) {
      const { pause } = rehearsal;
      if (pause === undefined) {
        await rehearsal.advance(() =>
          rehearse(first + offset, rehearsal.confine).then(
            (outcome) => rehearsal.stop(outcome === undefined ? 'dropped' : { outcome }),
            () => rehearsal.stop('dropped'),
          ),
        );
      } else if (pause !== 'dropped' && 'script' in pause) {
        const reply = replies.get(pause.script.text);
        if (reply) await rehearsal.advance(() => pause.answer(reply));
      }
      if (rehearsal.pause === 'dropped') rehearsals.length = offset;
    }
    const questions = rehearsals.flatMap(({ pause }) => (typeof pause === 'object' && 'script' in pause ? pause : []));
    replies = questions.length > 0 ? await readTogether(target, questions) : undefined;
  }
  const outcomes: T[] = [];
  for (const { pause } of rehearsals) {
    if (typeof pause !== 'object' || !('outcome' in pause)) break;
    outcomes.push(pause.outcome);
  }
  return outcomes;
}

const [fewestSteps, mostSteps] = [4, 64];

/** Rehearses further ahead for as long as that pays, and not at all while every step changes something. */
export class Lookahead<T> {
  private outcomes: T[] = [];
  private first = 0;
  private reach = fewestSteps;

  constructor(
    private readonly target: Target,
    private readonly steps: number,
    private readonly rehearse: Rehearse<T>,
  ) {}

  /** Ask in rising order. Undefined if the step must run in earnest. */
  async outcomeOf(index: number): Promise<T | undefined> {
    const count = Math.min(this.reach, this.steps - index);
    if (index >= this.first + this.outcomes.length && count > 1) {
      this.first = index;
      this.outcomes = await rehearseSteps(this.target, index, count, this.rehearse);
      this.reach = this.outcomes.length === count ? Math.min(count * 4, mostSteps) : 0;
    }
    return this.outcomes[index - this.first];
  }

  /** Call it after any step that ran in earnest: what was read before no longer counts. */
  ranInEarnest(hasChanged: boolean): void {
    this.outcomes = [];
    this.reach = hasChanged ? 0 : fewestSteps;
  }
}
