import type { RunRecord, TaskInfo } from '../../run/api.ts';

/** What one run found of one host. `unknown`: the host failed, or was not reached. */
export type HostMark = 'equal' | 'differs' | 'mended' | 'unknown';

/** Hosts that share a run: the first that found them differing, or the one that mended or missed them. */
export interface HostsOfRun {
  readonly run: RunRecord;
  readonly hosts: string[];
}

/** Hosts that differ in one task in the same way. */
export interface Difference {
  readonly task: TaskInfo;
  /** Empty unless the latest check had `--diff`. Where hosts name themselves, it says `<host>`. */
  readonly diff: string;
  /** The loop's items or the manifest's resources that differ. */
  readonly items: readonly string[];
  /** The oldest first. */
  readonly since: readonly HostsOfRun[];
}

/** The hosts of one inventory. Two inventories may well have different machines of one name. */
export interface Estate {
  readonly inventory: string;
  readonly differences: readonly Difference[];
  /** What a real run has put right since the hosts' latest check. */
  readonly mended: readonly (HostsOfRun & { readonly task: TaskInfo })[];
  /** Those whose latest check did not come to its end. */
  readonly unchecked: readonly HostsOfRun[];
  /** Every check, and each real run that mended something, the oldest first. */
  readonly timeline: readonly { readonly run: RunRecord; readonly marks: ReadonlyMap<string, HostMark> }[];
}

export interface Drift {
  readonly estates: readonly Estate[];
  readonly latestCheck: RunRecord;
  readonly checks: number;
  readonly hosts: Readonly<Record<'checked' | 'differing' | 'unchecked', number>>;
}
