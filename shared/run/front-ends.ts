import { dirname } from 'node:path';
import type { CatalogStore } from '../catalog/apply/stored.ts';
import { manifestFrontEnd } from '../catalog/front-end.ts';
import type { ProgramOptions } from '../engine/api.ts';
import type { FrontEnd } from '../engine/front-end.ts';
import { adHocFrontEnd, playbookFrontEnd } from '../playbook/front-end.ts';
import type { SidecarOptions } from '../python/sidecar.ts';
import { uploadFrontEnd } from '../upload/front-end.ts';

/** The one place that tells the kinds of source apart. Only loading a manifest needs `catalogs`. */
export function frontEndOf(options: ProgramOptions, catalogs?: CatalogStore): FrontEnd {
  const { source } = options;
  if ('playbooks' in source) return playbookFrontEnd(source.playbooks, options);
  if ('adHoc' in source) return adHocFrontEnd(source.adHoc, options);
  if ('manifest' in source) return manifestFrontEnd(source.manifest, options, catalogs);
  return uploadFrontEnd(source.upload, options);
}

export const playbookFolders = (options: ProgramOptions): string[] =>
  frontEndOf(options).taskFiles.map((path) => dirname(path));

/** For Python that works beside a program. The program's own gets its playbooks from the front end that loads it. */
export const sidecarOptions = (options: ProgramOptions, folders: readonly string[]): SidecarOptions => ({
  ...options,
  playbooks: frontEndOf(options).ansibleCommand.playbooks,
  folders,
});
