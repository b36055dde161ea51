import { type Script, sh } from '../transport/script.ts';
import { groupBy } from '../utilities/groups.ts';
import type { Reader, Survey } from './api.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { survey } from './reading.ts';

/** A command that changes nothing and prints text with no secret, such as `dpkg-query -W`. */
export interface Query {
  readonly command: Script;
  /** Its operands. In a loop or a catalog it gets those of other items too, and so tells of more than these. */
  readonly words?: readonly string[] | undefined;
  /** Throws if the command failed. Items that shared it then ask one by one, so that only the one at fault fails. */
  readonly check?: ((outcome: Outcome) => void) | undefined;
}

const commandOf = ({ command }: Query) => command.text;

const queries: Survey<readonly Query[], ReadonlyMap<string, Outcome>> = {
  prepare(questions) {
    const groups = [...groupBy(questions.flat(), commandOf).values()];
    const wordsOf = (group: readonly Query[]) => [...new Set(group.flatMap(({ words = [] }) => words))];
    return {
      scripts: groups.map((group) => sh`${group[0].command} ${wordsOf(group)}`),
      printsText: true,
      read(replies) {
        const outcomes = new Map<string, Outcome>();
        for (const [index, outcome] of replies.map(outcomeOf).entries()) {
          for (const query of groups[index] ?? []) {
            query.check?.(outcome);
            outcomes.set(commandOf(query), outcome);
          }
        }
        return outcomes;
      },
    };
  },
  isPublic: () => true,
};

/** One round trip, in which each command runs once for all items. They get the same object, so its parsing can be kept. */
export async function queryEach<const Asked extends readonly Query[]>(target: Reader, asked: Asked) {
  const outcomes = asked.length > 0 ? await survey(target, queries, asked) : undefined;
  return asked.map((query) => outcomes?.get(commandOf(query))) as { readonly [Place in keyof Asked]: Outcome };
}
