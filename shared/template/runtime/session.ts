import { Suspension } from '../../utilities/suspend.ts';
import type { Dict, Template } from '../../values/value.ts';
import type { TemplateEnvironment } from '../api.ts';
import { limits } from '../limits.ts';
import { TemplateError } from '../undefined.ts';
import type { StrayMarks } from './stray-marks.ts';

export const recursionError = (): TemplateError =>
  new TemplateError('Recursive loop detected in template: maximum recursion depth exceeded', {
    remedy: `Look for a variable, macro or include that refers to itself. The limit is ${limits.callDepth} levels.`,
  });

/**
 * One `Templar.compute`, through all its attempts. An attempt asks the world the same questions in the same order
 * as the one before, so answers are kept by their place in that order.
 */
export class Session {
  private readonly answers: (() => unknown)[] = [];
  /** The texts of the `!vault` values read so far. */
  readonly decrypted = new Set<string>();
  /** Undefined until a template has one. */
  strayMarks: StrayMarks | undefined;
  /** The innermost value whose template is being evaluated. */
  inline: Template | undefined;
  /** Where the latest filter or test stands. */
  frame: { assigned(): Dict } | undefined;
  /** Counts what an evaluation does besides reading variables. */
  traces = 0;
  /** What the files showed after each number of waits. */
  private readonly observations: Map<string, unknown>[] = [];
  private asked = 0;
  private waits = 0;
  private depth = 0;
  private steps = 0;
  /** Work that is waited for runs only once, so what it asks is not part of the order. */
  private isEvaluating = false;
  private repeatable: TemplateEnvironment | undefined;

  /** `isAside` if a Python plugin waits for it. */
  constructor(
    readonly outside: TemplateEnvironment,
    readonly isAside = false,
  ) {}

  /** The environment as plugins see it: clock readings, random draws and warnings are not repeated. */
  get environment(): TemplateEnvironment {
    const { outside } = this;
    this.repeatable ??= {
      settings: outside.settings,
      env: outside.env,
      searchPath: outside.searchPath,
      cloud: outside.cloud,
      now: () => this.once(() => outside.now()),
      randomBytes: (length) => this.once(() => outside.randomBytes(length)),
      warn: (message) => this.once(() => outside.warn(message)),
      record: (work) => outside.record(work),
      createOnce: (path, content) => outside.createOnce(path, content),
      decrypt: (envelope, at) => outside.decrypt(envelope, at),
      noteSecret: outside.noteSecret,
      isAuthored: (text) => outside.isAuthored(text),
      matchHosts: (pattern) => outside.matchHosts(pattern),
      findPlugin: (kind, name) => outside.findPlugin(kind, name),
    };
    return this.repeatable;
  }

  attempt<T>(work: () => T): T {
    this.asked = 0;
    this.waits = 0;
    this.depth = 0;
    this.steps = 0;
    this.isEvaluating = true;
    try {
      return work();
    } finally {
      this.isEvaluating = false;
    }
  }

  wait<T>(work: () => Promise<T>): T {
    this.traces++;
    this.waits++;
    const place = this.asked++;
    const answer = this.answers[place];
    if (answer) return answer() as T;
    const outcome = Promise.resolve()
      .then(work)
      .then(
        (value) => () => value,
        (error: unknown) => () => {
          throw error;
        },
      );
    throw new Suspension(outcome.then((settled) => this.answers.splice(place, 1, settled)));
  }

  /** A command that was waited for may have changed a file, and that must not change what came before the wait. */
  observe<T>(question: string, look: () => T): T {
    this.traces++;
    const seen = this.observations[this.waits] ?? new Map<string, unknown>();
    this.observations[this.waits] = seen;
    if (!seen.has(question)) {
      const answer = look();
      const earlier = this.observations[this.waits - 1]?.get(question);
      // A large file that a loop reads between its waits is held once.
      seen.set(question, answer === earlier ? earlier : answer);
    }
    return seen.get(question) as T;
  }

  /** Runs one level deeper in variables, macros or includes. */
  nested<T>(work: () => T): T {
    if (this.depth >= limits.callDepth) throw recursionError();
    this.step();
    this.depth++;
    try {
      return work();
    } finally {
      this.depth--;
    }
  }

  step(): void {
    this.outside.onStep?.();
    if (++this.steps > limits.steps) throw new TemplateError(`The template takes more than ${limits.steps} steps`);
  }

  private once<T>(ask: () => T): T {
    this.traces++;
    if (!this.isEvaluating) return ask();
    let answer = this.answers[this.asked];
    if (!answer) {
      const value = ask();
      answer = () => value;
      this.answers.push(answer);
    }
    this.asked++;
    return answer() as T;
  }
}
