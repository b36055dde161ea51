import type { TaskOutcome } from '../../engine/api.ts';
import { aggregateStat } from '../../engine/result.ts';
import { parseArguments } from '../../modules/arguments.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict } from '../../values/value.ts';
import type { ControllerAction } from './action.ts';
import { checkVariableNames } from './set-fact.ts';

type Stats = NonNullable<TaskOutcome['stats']>;

const options = {
  data: { type: 'dict', required: true },
  per_host: { type: 'bool', default: false },
  aggregate: { type: 'bool', default: true },
} as const;

/** The statistics of a loop's items, as one. */
export function combineStats(all: readonly Stats[]): Stats | undefined {
  const data: Dict = new Map();
  for (const stats of all) {
    for (const [name, value] of stats.data)
      data.set(name, stats.aggregate ? aggregateStat(data.get(name), value) : value);
  }
  const last = all.at(-1);
  return last && { ...last, data };
}

export const setStats: ControllerAction = {
  options,
  run({ args }) {
    const { data, per_host, aggregate } = parseArguments('set_stats', { options }, args);
    checkVariableNames(data);
    const result = toDict({ changed: false, ansible_stats: { data, per_host, aggregate } });
    return { result, stats: { data, perHost: per_host, aggregate } };
  },
};
