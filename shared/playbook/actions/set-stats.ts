import type { TaskOutcome } from '../../engine/api.ts';
import { parseArguments } from '../../modules/arguments.ts';
import { mergeDicts } from '../../values/merge.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import type { ControllerAction } from './action.ts';
import { checkVariableNames } from './set-fact.ts';

type Stats = NonNullable<TaskOutcome['stats']>;

const options = {
  data: { type: 'dict', required: true },
  per_host: { type: 'bool', default: false },
  aggregate: { type: 'bool', default: true },
} as const;

/** Ansible keeps the earlier value when the two are of different types. */
export function aggregateStat(before: Value | undefined, value: Value): Value {
  if (before === undefined) return value;
  if (isDict(before) && isDict(value)) return mergeDicts(before, value, { recursive: true });
  if (isList(before) && isList(value)) return [...before, ...value];
  if (typeof before === 'bigint' && typeof value === 'bigint') return before + value;
  if (typeof before === 'number' && typeof value === 'number') return before + value;
  return typeof before === 'string' && typeof value === 'string' ? before + value : before;
}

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
  run({ args }) {
    const { data, per_host, aggregate } = parseArguments('set_stats', { options }, args);
    checkVariableNames(data);
    const result = toDict({ changed: false, ansible_stats: { data, per_host, aggregate } });
    return { result, stats: { data, perHost: per_host, aggregate } };
  },
};
