import type { Reply, RequestOptions, Target } from '../transport/api.ts';
import type { Script } from '../transport/script.ts';
import type { Applied, Plan } from './plan.ts';

export interface ReadOptions extends RequestOptions {
  /** The answer depends on accounts and the environment alone, so changes to other files do not outdate it. */
  readonly asksAboutAccounts?: boolean | undefined;
}

export interface PreparedSurvey<Answer> extends Pick<RequestOptions, 'printsText'> {
  readonly scripts: readonly Script[];
  /** Gets the reply of each script. */
  read(replies: readonly Reply[]): Answer;
}

/** A kind of question of which the host answers many with the same few processes, as `stat` does for paths. */
export interface Survey<Question, Answer> {
  /** One answer serves all the questions. */
  prepare(questions: readonly Question[]): PreparedSurvey<Answer>;
  /** Whether the answer holds no secret. It may then come back with a change, whose output the journal stores. */
  isPublic(question: Question): boolean;
  /** Lets tasks merge their questions. Each one's journal must then hold its part of the answer, as plain data. */
  readonly parts?: { take(answer: Answer, question: Question): unknown; restore(part: unknown): Answer };
}

/** Questions of later items that are answered right after a change, in the same request. */
export interface Rider {
  readonly script: Script;
  accept(reply: Reply): void;
}

/** What the read-ahead made of a plan. Without `applied`, the item has to apply the plan itself. */
export interface Verdict {
  readonly applied?: Applied | undefined;
  readonly rider?: Rider | undefined;
}

/** How one item of a loop or a catalog shares requests with the others. Only this layer uses it. */
export interface Sharing {
  survey<Question, Answer>(kind: Survey<Question, Answer>, question: Question, options?: ReadOptions): Promise<Answer>;
  /** Waits until the plan may be applied, or has been together with others. */
  offer(plan: Plan, target: HostTarget): Promise<Verdict>;
  /** What earlier items, which this one is about to join, make of a text. See the effect `rewrite`. */
  pendingText(subject: string): string | undefined;
}

/** A host that can only be looked at. It is all that a planner gets. */
export interface Reader extends Pick<Target, 'isLocal'> {
  read(script: Script, options?: ReadOptions): Promise<Reply>;
  readonly sharing?: Sharing | undefined;
}

export type HostTarget = Omit<Target, 'read'> & Reader;
