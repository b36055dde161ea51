import type { Dict, Value } from '../values/value.ts';
import type { InventoryData } from './data.ts';

/** What a callback plugin did to the variables that the inventory's sources give one host or group. */
export interface VariablesEdit {
  readonly kind: 'variables';
  readonly owner: 'host' | 'group';
  readonly name: string;
  readonly set: Dict;
  readonly removed: readonly Value[];
  readonly priority?: number | undefined;
}

/** What `add_host`, `group_by` and callback plugins produce. Applying one twice changes nothing. */
export type InventoryChange =
  | VariablesEdit
  | { readonly kind: 'addHost'; readonly host: string; readonly groups: readonly string[]; readonly variables: Dict }
  | { readonly kind: 'groupBy'; readonly host: string; readonly group: string; readonly parents: readonly string[] };

export interface Inventory {
  /** Hosts that match a pattern or list of patterns, in Ansible's order. `--limit` is the caller's business. */
  match(pattern: string | readonly string[], warn?: (message: string) => void, onMismatch?: 'ignore'): string[];
  /** True also for the implicit localhost and its aliases. */
  has(host: string): boolean;
  /** The `groups` variable. The same object until the inventory changes. */
  groups(): Dict;
  groupNames(host: string): string[];
  /**
   * Every inventory level of precedence merged, `group_vars` and `host_vars` beside the sources and in `playbookDirs`
   * included, with `inventory_hostname`, `inventory_file`, `group_names` and their kin. Cached; never change it.
   */
  variables(host: string, playbookDirs: readonly string[]): Dict;
  /** Those of `variables` that the author wrote: none from a script, a plugin or `add_host`. */
  authoredVariables(host: string, playbookDirs: readonly string[]): Dict;
  /** From now on, the files of hosts that have been in no play are read as they are now. Those of the others stay. */
  lookAgain(hasPlayed: (host: string) => boolean): void;
  /** The hosts and groups as they are now, without `group_vars` and `host_vars`. */
  outline(): Pick<InventoryData, 'hosts' | 'groups'>;
  /** Whether the inventory changed. */
  apply(change: InventoryChange): boolean;
}
