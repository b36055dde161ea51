import { deserialize, serialize } from 'node:v8';
import type { Reply, RequestOptions } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import type { Reader, Survey } from './api.ts';
import { plainEnvironment } from './commands.ts';
import { ModuleFailure, NotNative, requireSuccess } from './failure.ts';
import { framed } from './frames.ts';
import { type Outcome, outcomeOf } from './outcome.ts';

/** A script for one request, and the sense of its reply. */
export interface Reading<Answer> extends Pick<RequestOptions, 'printsText'> {
  readonly script: Script;
  read(reply: Reply): Answer;
}

/** The scripts share a shell. Only `exit` in one of them is a failure. */
function readingOf(scripts: readonly Script[]): Reading<Reply[]> {
  const { script, split } = framed(scripts);
  return {
    script: Script.lines([plainEnvironment, script]),
    read(reply) {
      const replies = split(reply);
      if (reply.rc !== 0) requireSuccess(replies.at(-1) ?? reply);
      return replies;
    },
  };
}

export function surveyReading<Question, Answer>(
  kind: Survey<Question, Answer>,
  questions: readonly Question[],
): Reading<Answer> {
  const { scripts, printsText, read } = kind.prepare(questions);
  const each = readingOf(scripts);
  return { script: each.script, printsText, read: (reply) => read(each.read(reply)) };
}

type AskOptions = Pick<RequestOptions, 'printsText'>;

/** Runs scripts that change nothing, in one round trip. */
export async function askEach(target: Reader, scripts: readonly Script[], options?: AskOptions): Promise<Outcome[]> {
  if (scripts.length === 0) return [];
  const { script, read } = readingOf(scripts);
  return read(await target.read(script, options)).map(outcomeOf);
}

/** Likewise, by name. A script that is left out counts as one that failed silently. */
export async function ask<Name extends string>(
  target: Reader,
  questions: Readonly<Record<Name, Script | false | undefined>>,
  options?: AskOptions,
): Promise<Record<Name, Outcome>> {
  const names = Object.keys(questions) as Name[];
  const scripts = names.map((name): Script => questions[name] || sh`false`);
  const outcomes = await askEach(target, scripts, options);
  return Object.fromEntries(names.map((name, index) => [name, outcomes[index]])) as Record<Name, Outcome>;
}

/** One question of a survey. */
export interface Asked {
  readonly survey: Survey<unknown, unknown>;
  readonly about: unknown;
}

const askedBy = new WeakMap<Script, Asked>();
/** No framed output starts with it. */
const partMark = Buffer.from('\0part');

/** What a script asks, if other tasks' questions can be merged with that. */
export const mergeableIn = (script: Script): Asked | undefined => askedBy.get(script);

/** Stands for the reply to the question's own script. */
export const replyWithPart = ({ survey, about }: Asked, merged: unknown): Reply => ({
  rc: 0,
  stdout: Buffer.concat([partMark, serialize(survey.parts?.take(merged, about))]),
  stderr: Buffer.alloc(0),
});

async function surveyAlone<Question, Answer>(target: Reader, kind: Survey<Question, Answer>, about: Question) {
  const { script, printsText, read } = surveyReading(kind, [about]);
  if (kind.parts) askedBy.set(script, { survey: kind, about });
  const reply = await target.read(script, { printsText });
  const isPart = partMark.equals(reply.stdout.subarray(0, partMark.length));
  return kind.parts && isPart ? kind.parts.restore(deserialize(reply.stdout.subarray(partMark.length))) : read(reply);
}

/** Asks one question of a survey. In a loop or a catalog, the answer may cover other items' questions too. */
export const survey = <Question, Answer>(target: Reader, kind: Survey<Question, Answer>, question: Question) =>
  target.sharing?.survey(kind, question) ?? surveyAlone(target, kind, question);

export function requireNative(probe: Pick<Outcome, 'rc'>, module: string, needs: string): void {
  if (probe.rc !== 0) throw new NotNative(`The native ${module} module needs ${needs}.`);
}

export function requireProgram(probe: Pick<Outcome, 'rc'>, program: string): void {
  if (probe.rc !== 0) throw new ModuleFailure(`Failed to find required executable "${program}" in the host's PATH.`);
}
