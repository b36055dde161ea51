import type { Reply } from '../../transport/api.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { Reader } from '../api.ts';
import { framed, isolated } from '../frames.ts';
import { type Reading, surveyReading } from '../reading.ts';
import type { Answers, Question } from './item.ts';

/** Questions with one key cost the host little more than one of them. */
export const keyOf = (question: Question): unknown => ('script' in question ? question.script.text : question.survey);

function groupReading(first: Question, group: readonly Question[]): Reading<unknown> {
  if ('script' in first) return { script: first.script, printsText: first.options?.printsText, read: (reply) => reply };
  const questions = group.flatMap((question) => ('about' in question ? [question.about] : []));
  return surveyReading(first.survey, questions);
}

/** One script for many items' questions. Equal scripts run once, and the questions of one survey are merged. */
export function sharedReading(questions: readonly Question[]): Reading<Answers> {
  const groups = [...groupBy(questions, keyOf).values()].map((group) => ({ group, ...groupReading(group[0], group) }));
  const [only] = groups;
  const { script, split } =
    only && groups.length === 1
      ? { script: only.script, split: (reply: Reply) => [reply] }
      : framed(groups.map((group) => isolated(group.script)));
  return {
    script,
    printsText: groups.every(({ printsText }) => printsText),
    read(reply) {
      const replies = split(reply);
      return new Map(
        groups.flatMap(({ group, read }, index) => {
          const answer = read(replies[index] ?? reply);
          return group.map((question) => [question, answer]);
        }),
      );
    },
  };
}

/** Asks all questions in one round trip. */
export async function askTogether(questions: readonly Question[], send: Reader['read']): Promise<Answers> {
  const ignoresAccounts = questions.every(({ options }) => options?.ignoresAccounts);
  const { script, printsText, read } = sharedReading(questions);
  return read(await send(script, { ignoresAccounts, printsText }));
}
