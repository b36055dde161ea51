// The one way to read ahead. Coming items start before their turn and pause at a read, and their questions go along
// with the current one. Loops and catalogs use it (read-ahead.ts), and so do tasks (run/work/early-reads.ts).
import { UnreachableError } from '../../transport/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { keyOf } from './answers.ts';
import { type Answers, type Item, nameOf, type Question } from './item.ts';
import { costOfScript } from './reach.ts';

/** The items that have started ahead of their turn, by their place, and the answers that are held for them. */
export class Window<Place, Coming extends Item<unknown>> {
  items = new Map<Place, Coming>();
  answers: Answers = new Map();

  /** Drops the answers, and each item that has used one, so that it starts again. `isStale` may overrule that. */
  outdate(isStale = (_place: Place, hasUsedAnswers: boolean) => hasUsedAnswers): void {
    this.answers = new Map();
    for (const [place, item] of this.items) if (isStale(place, item.answered.length > 0)) this.items.delete(place);
  }

  /** `own` and the open questions of the coming items, as far as `reach` goes or until one needs its turn. */
  async questionsOf(coming: AsyncIterable<Coming>, reach: number, own?: Question): Promise<Question[]> {
    const questions = new Map(own && [[nameOf(own), own]]);
    const keys = new Set(own && [keyOf(own)]);
    let cost = 0;
    for await (const item of reach > 0 ? coming : []) {
      await item.answerFrom(this.answers);
      const { wish } = item;
      if (wish === 'its turn') break;
      if (!wish || wish.login !== own?.login) continue;
      if ('survey' in wish) cost += 1;
      else if (!keys.has(keyOf(wish))) cost += costOfScript;
      keys.add(keyOf(wish));
      questions.set(nameOf(wish), wish);
      if (cost >= reach) break;
    }
    return [...questions.values()];
  }
}

interface Ways<Result> {
  together(): Promise<Result>;
  /** Asks only the current item's question. */
  alone(): Promise<Result>;
  /** Keeps the next reading from failing in the same way. */
  narrow(): void;
}

/** If a shared reading fails, only a read by itself tells whose trouble it is. */
export async function togetherOrAlone<Result>(questions: readonly Question[], ways: Ways<Result>): Promise<Result> {
  try {
    if (questions.length > 1) return await ways.together();
  } catch (error) {
    if (error instanceof UnreachableError) throw error;
    // Also at an interruption, such as a scout's halt: the task's own step must not wait for the same guess again.
    ways.narrow();
    if (!(error instanceof DroverError)) throw error;
  }
  return ways.alone();
}
