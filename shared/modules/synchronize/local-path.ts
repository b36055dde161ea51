import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { refuseLeftOut } from '../../utilities/left-out.ts';

/** The folders in which a task's relative path may lie. */
export interface Whereabouts {
  readonly role: string | undefined;
  readonly playbook: string;
  /** Expands `~` and variables. */
  expand(path: string): string;
}

/** Ansible looks for both ends of a transfer as for a file to copy. One that is nowhere yet lies beside the playbook. */
export function findLocalPath(written: string, { role, playbook, expand }: Whereabouts): string {
  if (/^[~$]|^\/.*\$/.test(written)) return expand(written) + (/\/\.?$/.test(written) ? '/' : '');
  if (written.startsWith('/')) return written;
  const inRole = role === undefined ? [] : [join(role, 'files'), join(role, 'tasks'), role];
  const candidates = [...inRole, join(playbook, 'files'), playbook].map((folder) => resolve(folder, written));
  const index = candidates.findIndex((candidate) => {
    refuseLeftOut(candidate);
    return existsSync(candidate);
  });
  // Only the first place is taken as it is written, so that a closing "/." still means the folder's contents.
  const ending = written.endsWith('/') || (index === 0 && /(^|\/)\.\.?$/.test(written)) ? '/' : '';
  return (candidates.at(index) ?? playbook).replace(/\/?$/, ending);
}
