// What stands in for a run's plans and views where no run, or no turn, has come yet.
import type { Inventory } from '../inventory/api.ts';
import type { HostState, RunView, TaskPlan } from './api.ts';
import { emptyDict } from './written.ts';

export const blankPlan: TaskPlan = {
  name: '',
  runOnce: false,
  firstHostOnly: false,
  anyErrorsFatal: false,
  throttle: 0,
};

const blankState: HostState = { facts: emptyDict, includedVars: emptyDict, variables: emptyDict };

/** No task has run, and `hosts` are the play's. */
export const blankView = (inventory: Inventory, hosts: string[] = []): RunView => ({
  inventory,
  hostState: () => blankState,
  playHostsAll: hosts,
  playHosts: hosts,
  batch: hosts,
  included: [],
  handlers: [],
});
