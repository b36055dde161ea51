import { listOf, textOf } from '../../engine/written.ts';
import { parseArguments } from '../../modules/arguments.ts';
import { toDict } from '../../values/plain.ts';
import type { ControllerAction } from './action.ts';

const options = { key: { required: true }, parents: { type: 'raw' } } as const;

const groupName = (text: string): string => text.replaceAll(' ', '-');

export const groupBy: ControllerAction = {
  changesInventory: true,
  options,
  run({ context: { run }, args }) {
    const given = parseArguments('group_by', { options }, args);
    const group = groupName(given.key);
    const parents = listOf(given.parents ?? 'all').map((parent) => groupName(textOf(parent)));
    const current = ['all', ...run.view.inventory.groupNames(run.host)];
    const changed = [group, ...parents].some((name) => !current.includes(name));
    return {
      result: toDict({ changed, add_group: group, parent_groups: parents }),
      inventoryChanges: [{ kind: 'groupBy', host: run.host, group, parents }],
    };
  },
};
