// Packs what `synchronize` tasks send: all of it, and of a folder outside the project nothing else.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Program } from '../../../engine/api.ts';
import { lineage } from '../../../host/files/names.ts';
import { ownDisk } from '../../../modules/synchronize/controller-disk.ts';
import { ControllerSide } from '../../../modules/synchronize/controller-side.ts';
import { listSource } from '../../../modules/synchronize/source-list.ts';
import { describeTasks } from '../../../playbook/describe.ts';
import { foreseeTransfers } from '../../../playbook/foreseen-transfers.ts';
import { Foresight } from '../../../playbook/foresight.ts';
import { loaded } from '../../../playbook/program.ts';
import { DroverError, formatPosition } from '../../../utilities/diagnostic.ts';
import type { Entry } from '../archive.ts';
import type { Collector } from '../collector.ts';
import type { Original, Originals } from './originals.ts';

/** What cannot be told here is left to the run, which fails if a file that it should send stayed at home. */
export async function addSynchronized(files: Collector, program: Program, warn?: (message: string) => void) {
  const foresight = new Foresight(loaded(program).project);
  const side = new ControllerSide(ownDisk);
  for (const task of describeTasks(program, foresight).tasks) {
    for (const transfer of foreseeTransfers(task, foresight)) {
      if (transfer instanceof DroverError) {
        const place = task.at ? ` (${formatPosition(task.at)})` : '';
        warn?.(`This task will fail if it is reached: "${task.name}"${place}. ${transfer.message}`);
        continue;
      }
      for (const file of transfer.ruleFiles) files.add(file);
      if (transfer.source === undefined) continue;
      const list = await listSource(side, [transfer.source], transfer.options).catch((error: unknown) => {
        if (!(error instanceof DroverError)) throw error;
      });
      if (!list) continue;
      files.addChosen(
        list.items.map(({ path }) => path),
        list.excluded,
      );
      for (const file of list.ruleFiles) files.add(file);
    }
  }
  for (const folder of [...foresight.project.playbookFolders].flatMap(lineage))
    files.add(join(folder, '.rsync-filter'));
}

/** `mayPull`: root then gives files to any account, and needs all their names. */
export function originalsOf(entries: readonly Entry[], mayPull: boolean): Originals {
  const paths = new Set(entries.map(({ path }) => path));
  const originals = [...paths].flatMap((path): [string, Original][] => {
    const entry = ownDisk.entryAt(path);
    return entry ? [[path, [entry.kind, entry.mode, entry.uid, entry.gid, entry.modified]]] : [];
  });
  const isWhole = ({ kind, path }: Entry) =>
    kind === 'folder' && ownDisk.entryAt(path) && readdirSync(path).every((name) => paths.has(join(path, name)));
  const whole = new Set(entries.filter(isWhole).map(({ path }) => path));
  const folders = entries.flatMap(({ kind, path }) => lineage(path).slice(0, kind === 'folder' ? undefined : -1));

  const { uid, memberOf, umask, users, groups } = ownDisk.account();
  const named = (ids: ReadonlyMap<string, number>, used: ReadonlySet<number>) =>
    [...ids].filter(([, id]) => used.has(id) || (mayPull && uid === 0));
  return {
    files: Object.fromEntries(originals.sort(([a], [b]) => (a < b ? -1 : 1))),
    partial: [...new Set(folders)].filter((folder) => !whole.has(folder)).sort(),
    account: {
      uid,
      memberOf,
      umask,
      users: named(users, new Set([uid, ...originals.map(([, [, , owner]]) => owner)])),
      groups: named(groups, new Set([...memberOf, ...originals.map(([, [, , , group]]) => group)])),
    },
  };
}
