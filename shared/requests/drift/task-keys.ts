// Which task of one run is which task of another.
import type { Subject, TaskInfo } from '../../run/api.ts';
import { cached } from '../../utilities/cache.ts';
import { groupBy } from '../../utilities/groups.ts';

export interface Place {
  name: string;
  line: number;
}

/** A task over all the runs that had it, with its name and line in the latest. */
export type TaskKey = Readonly<Place>;

const isUnnamed = ({ name, action }: TaskInfo): boolean => name === action || name.endsWith(` : ${action}`);

const named = (places: readonly Place[], { name }: Place) => places.filter((other) => other.name === name);
const onLine = (places: readonly Place[], { line }: Place) => places.filter((other) => other.line === line);
const inFileOrder = (places: Place[]) => places.sort((a, b) => a.line - b.line);

/**
 * Lines move as a file is edited, so a task is known by its name, and among namesakes by its rank. A name with variables
 * changes from run to run, so a new one on the line of one that is gone means the same task.
 */
function earlierOf(place: Place, present: readonly Place[], known: readonly Place[]): Place | undefined {
  const [namesakes, earlier] = [named(present, place), named(known, place)];
  if (namesakes.length === earlier.length) return inFileOrder(earlier)[inFileOrder(namesakes).indexOf(place)];
  if (earlier.length > 0) return onLine(earlier, place)[0];
  const [only, other] = onLine(known, place);
  const isAlone = only && !other && onLine(present, place).length === 1;
  return isAlone && named(present, only).length === 0 ? only : undefined;
}

export class TaskKeys {
  /** By file and module. */
  private readonly known = new Map<string, Place[]>();

  /** By the tasks' ids. Runs must come in their order. */
  of(tasks: readonly TaskInfo[], { source, selection }: Subject): Map<string, TaskKey> {
    const keys = new Map<string, TaskKey>();
    const kindOf = ({ action, at }: TaskInfo) => JSON.stringify([action, at?.file ?? source]);
    for (const [kind, alike] of groupBy(tasks, kindOf)) {
      const known = cached(this.known, kind, () => []);
      const occurrences = [...groupBy(alike, ({ name, at }) => `${at?.line} ${name}`).values()];
      const present = occurrences.map(([first]) => ({ name: first.name, line: first.at?.line ?? 0 }));
      // Among the tasks that tags have left, a rank says nothing.
      const hasOnlyLine = (index: number) => selection !== '' && occurrences[index]?.some(isUnnamed);
      const earlier = present.map((place, index) =>
        hasOnlyLine(index) ? onLine(named(known, place), place)[0] : earlierOf(place, present, known),
      );
      for (const [index, place] of present.entries()) {
        const key = Object.assign(earlier[index] ?? place, place);
        if (key === place) known.push(place);
        for (const { id } of occurrences[index] ?? []) keys.set(id, key);
      }
    }
    return keys;
  }
}
