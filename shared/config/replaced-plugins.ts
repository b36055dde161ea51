// Plugins that would take the place of one of Ansible's, where Drover has its own code and cannot run theirs.
import { basename } from 'node:path';
import { DroverError } from '../utilities/diagnostic.ts';
import { pythonPluginsIn } from '../utilities/files.ts';

const builtIn = {
  connection: ['ssh', 'local'],
  become: ['sudo', 'su', 'doas'],
  shell: ['sh'],
  strategy: ['linear', 'free', 'host_pinned'],
};

export type ReplaceableKind = keyof typeof builtIn;
export const replaceableKinds = Object.keys(builtIn) as ReplaceableKind[];

export function refuseReplacement(kind: ReplaceableKind, folder: string): void {
  const file = pythonPluginsIn(folder).find((path) => builtIn[kind].includes(basename(path, '.py')));
  if (file === undefined) return;
  throw new DroverError(`${file} replaces Ansible's ${kind} plugin of that name, but Drover runs no ${kind} plugins.`, {
    remedy: 'Remove or rename the file.',
  });
}
