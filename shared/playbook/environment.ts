import { dirname } from 'node:path';
import type { RunView, Surroundings } from '../engine/api.ts';
import { evaluateNowAt, type Standpoint, templarAt } from '../engine/standpoint.ts';
import type { Evaluation, Scope, Templar } from '../template/api.ts';
import type { Position } from '../utilities/diagnostic.ts';
import type { Lineage } from './model.ts';
import type { Project } from './project.ts';

/** Where in a run something is evaluated. There is no view while the project loads, and no host for a play. */
export interface Site {
  readonly project: Project;
  readonly lineage: Lineage;
  readonly at?: Position | undefined;
  readonly view?: RunView | undefined;
  readonly host?: string | undefined;
  readonly delegate?: string | undefined;
}

/** `ansible_search_path`: the roles from the inside out, the task's folder, then the playbook's. */
export function searchPathOf({ lineage, at }: Site): string[] {
  const folders = lineage.roles.map((role) => role.path).reverse();
  if (at) folders.push(dirname(at.file));
  return [...new Set([...folders, lineage.play.folder])];
}

export const standpointOf = (site: Site): Standpoint => ({
  project: site.project,
  folder: site.lineage.play.folder,
  searchPath: () => searchPathOf(site),
  keywords: site.lineage.keywords,
  at: site.at,
  view: site.view,
  host: site.host,
  delegate: site.delegate,
});

export const templarFor = (site: Site, surroundings: Surroundings): Templar =>
  templarAt(standpointOf(site), surroundings);

export const evaluateNow = <T>(site: Site, scope: Scope, work: (evaluation: Evaluation) => T): T =>
  evaluateNowAt(standpointOf(site), scope, work);
