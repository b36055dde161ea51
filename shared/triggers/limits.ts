/** The whole numbers that a stack's settings may be, in `drover.yml` and in the construct. */
export const stackLimits = {
  // Each host may take a descriptor, and Lambda has 1,024.
  hostsPerExecutor: { least: 1, most: 500 },
  maxExecutors: { least: 2, most: 1000 },
  retentionDays: { least: 1, most: 3650 },
} as const;

export interface Limit {
  readonly least: number;
  readonly most: number;
}
