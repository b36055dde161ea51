import { listOf, textOf } from '../../engine/written.ts';
import { parseAddress } from '../../inventory/addresses.ts';
import { memoized } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isTruthy, pyEquals } from '../../values/compare.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isList, type Value } from '../../values/value.ts';
import type { TaskContext } from '../execute/context.ts';
import type { ControllerAction } from './action.ts';

const nameArguments = ['name', 'hostname', 'host'];
const groupArguments = ['groupname', 'groups', 'group'];
const notVariables: Value[] = ['name', 'hostname', 'groupname', 'groups'];

/** What the earlier items of a loop added. The inventory changes only when the task has ended. */
const addedBy = memoized((_task: TaskContext) => new Map<string, { groups: string[]; variables: Dict }>());

export const addHost: ControllerAction = {
  changesInventory: true,
  firstHostOnly: true,
  run({ context, args }) {
    const first = (names: string[]) => names.map((name) => args.get(name) ?? null).find((value) => value !== null);
    const address = textOf(first(nameArguments) ?? '');
    if (!address) throw new DroverError('name, host or hostname needs to be provided');
    const { host, port } = parseAddress(address) ?? { host: address };
    const given = first(groupArguments);
    const named = isTruthy(given) ? given : [];
    if (!isList(named) && typeof named !== 'string') throw new DroverError('Groups must be specified as a list.');
    const listed = (isList(named) ? named.map(textOf) : named.split(',')).map((group) => group.trim());
    const groups = [...new Set(listed.filter(Boolean))];
    const variables = new Map([...args].filter(([name]) => !notVariables.includes(name)));
    if (port !== undefined) variables.set('ansible_ssh_port', port);

    const { inventory } = context.run.view;
    const isKnown = listOf(inventory.groups().get('all')).includes(host);
    const known = isKnown ? inventory.variables(host, []) : undefined;
    const before = addedBy(context).get(host) ?? (known && { groups: inventory.groupNames(host), variables: known });
    const changed =
      !before ||
      groups.some((group) => group !== 'all' && !before.groups.includes(group)) ||
      [...variables].some(
        ([name, value]) => !before.variables.has(name) || !pyEquals(before.variables.get(name) ?? null, value),
      );
    addedBy(context).set(host, {
      groups: [...(before?.groups ?? []), ...groups],
      variables: new Map([...(before?.variables ?? []), ...variables]),
    });
    return {
      result: toDict({ changed, add_host: toDict({ host_name: host, groups }).set('host_vars', variables) }),
      inventoryChanges: [{ kind: 'addHost', host, groups, variables }],
    };
  },
};
