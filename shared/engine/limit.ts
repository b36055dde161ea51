import type { Inventory } from '../inventory/api.ts';
import { limitHosts } from '../inventory/limit.ts';
import type { ProgramOptions } from './api.ts';

/** The hosts that `--limit` allows, if there is one, and those among them that match patterns. */
export function underLimit(inventory: Inventory, options: ProgramOptions, warn: (message: string) => void) {
  const limit = options.limit ? limitHosts(inventory, options.limit, options.cwd, warn) : undefined;
  const hostsOf = (patterns: string | readonly string[]): string[] =>
    inventory.match(patterns, warn).filter((host) => limit?.has(host) ?? true);
  return { limit, hostsOf };
}
