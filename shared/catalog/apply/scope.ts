import { dirname, relative } from 'node:path';
import type { ProgramOptions } from '../../engine/api.ts';

/**
 * Names the hosts that see each other's exports: those of one inventory. On a stack its place counts from the
 * manifest, since every laptop and schedule has the project somewhere else.
 */
export function usualScope(manifest: string, { settings }: ProgramOptions, isShared: boolean): string {
  const sources = settings.inventory.map((source) =>
    isShared && source.startsWith('/') ? relative(dirname(manifest), source) : source,
  );
  return sources.toSorted().join(' ');
}
