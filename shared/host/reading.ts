import type { Reply } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import type { Reader, Survey } from './api.ts';
import { plainEnvironment } from './commands.ts';
import { ModuleFailure, NotNative, requireSuccess } from './failure.ts';
import { framed } from './frames.ts';
import { type Outcome, outcomeOf } from './outcome.ts';

/** A script for one request, and the sense of its reply. */
export interface Reading<Answer> {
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
  const { scripts, read } = kind.prepare(questions);
  const each = readingOf(scripts);
  return { script: each.script, read: (reply) => read(each.read(reply)) };
}

const take = async <Answer>(target: Reader, { script, read }: Reading<Answer>) => read(await target.read(script));

/** Runs scripts that change nothing, in one round trip. */
export const askEach = async (target: Reader, scripts: readonly Script[]): Promise<Outcome[]> =>
  scripts.length > 0 ? (await take(target, readingOf(scripts))).map(outcomeOf) : [];

/** Likewise, by name. A script that is left out counts as one that failed silently. */
export async function ask<Name extends string>(
  target: Reader,
  questions: Readonly<Record<Name, Script | false | undefined>>,
): Promise<Record<Name, Outcome>> {
  const names = Object.keys(questions) as Name[];
  const scripts = names.map((name): Script => questions[name] || sh`false`);
  const outcomes = await askEach(target, scripts);
  return Object.fromEntries(names.map((name, index) => [name, outcomes[index]])) as Record<Name, Outcome>;
}

/** Asks one question of a survey. In a loop or a catalog, the answer may cover other items' questions too. */
export const survey = <Question, Answer>(target: Reader, kind: Survey<Question, Answer>, question: Question) =>
  target.sharing?.survey(kind, question) ?? take(target, surveyReading(kind, [question]));

export function requireNative(probe: Outcome, module: string, needs: string): void {
  if (probe.rc !== 0) throw new NotNative(`The native ${module} module needs ${needs}.`);
}

export function requireProgram(probe: Outcome, program: string): void {
  if (probe.rc !== 0) throw new ModuleFailure(`Failed to find required executable "${program}" in the host's PATH.`);
}
