import { Script, sh } from '../../transport/script.ts';
import { ModuleFailure } from '../failure.ts';
import type { Command } from '../plan.ts';
import { baseName, folderOf, inBatches, operand } from './names.ts';

/** Where new content waits: beside the files that it replaces, so that a rename is atomic, and out of others' reach. */
export interface Stage {
  /** They make it, and leave its path in `$stage`. It is removed when the shell exits. */
  readonly commands: readonly Command[];
  /** The staged copy of a file. */
  spell(path: string): Script;
  /** The same, relative to `$stage`. */
  nameOf(path: string): string;
  /** The last operand of `cp` from a folder to the stage. */
  inward(folder: string): Script;
  /** The last operand of `mv` from the stage to a folder. */
  outward(folder: string): string;
}

const clear = '[ ! -e "$stage" ] || rm -rf "$stage"';

/** Makes way for another stage in the same shell. */
export const unstagingCommand: Command = { script: Script.verbatim(clear) };

const pattern = (folder: string) => `${operand(folder)}/.drover-XXXXXX`;

const commandThatMakes = (make: Script, folder: string): Command => ({
  script: sh`elsewhere=; ${make} && trap ${clear} EXIT`,
  failure: ({ reason }) =>
    new ModuleFailure(`The destination directory (${folder}) is not writable by the current user: ${reason}`),
});

/** Makes a private folder. With `orElsewhere` it may have to be far from the files, which sets `$elsewhere`. */
export function stagingCommand(folder: string, orElsewhere = false): Command {
  const make = sh`stage=$(mktemp -d ${pattern(folder)})`;
  const fallback = sh`{ stage=$(mktemp -d "$DROVER_TMP/stage-XXXXXX") && elsewhere=yes; }`;
  return commandThatMakes(orElsewhere ? sh`${make} 2>/dev/null || ${fallback}` : make, folder);
}

/** A private folder in the first of these, in which files have their final names. */
export function folderStage(folders: readonly string[], orElsewhere: boolean | undefined): Stage {
  const numbers = new Map(folders.map((folder, index) => [folder, folders.length > 1 ? `${index}/` : '']));
  const nameOf = (path: string) => `${numbers.get(folderOf(path))}${baseName(path)}`;
  const inward = (folder: string) => sh`"$stage"/${numbers.get(folder) ?? ''}`;
  const subfolders = folders.length > 1 ? inBatches(folders) : [];
  return {
    commands: [
      stagingCommand(folders[0] ?? '.', orElsewhere),
      ...subfolders.map((batch) => ({ script: sh`mkdir ${batch.map(inward)}` })),
    ],
    spell: (path) => sh`"$stage"/${nameOf(path)}`,
    nameOf,
    inward,
    outward: (folder) => `${operand(folder)}/`,
  };
}

/** One file of mode 0600. It spares the host a folder, and the process that removes it. */
export const fileStage = (path: string): Stage => ({
  commands: [commandThatMakes(sh`stage=$(mktemp ${pattern(folderOf(path))})`, folderOf(path))],
  spell: () => sh`"$stage"`,
  nameOf: () => '',
  inward: () => sh`"$stage"`,
  outward: () => operand(path),
});
