import { resolve } from 'node:path';
import type { Runtime } from '../config/runtimes.ts';
import type { Program, ProgramOptions, ProgramServices } from './api.ts';

export type PackedEntry = { readonly path: string } & (
  | { readonly kind: 'file'; readonly content: Buffer }
  | { readonly kind: 'folder' | 'link' | 'leftOut' }
);

/** The files that are being gathered for a stack. */
export interface Packing {
  readonly entries: ReadonlyMap<string, PackedEntry>;
  add(path: string): void;
  /** Also what the ignore files would leave out. */
  addWhole(path: string): void;
  addMentioned(path: string, mayBeFolder: boolean): void;
}

/** How Python plugins see a run: as the call of Ansible's that would have started it. */
export interface AnsibleCommand {
  /** As the user wrote them. */
  readonly playbooks: readonly string[];
  readonly module?: { readonly name: string; readonly args: string };
  /** Where its callback plugins may be, besides the configured folders. Undefined if it calls none. */
  readonly callbacks?: 'inProject' | 'onlyConfigured' | undefined;
}

export interface Preview {
  readonly program: Program;
  /** False if a vaulted file stayed shut. The stack loads the project again before anything runs. */
  readonly isWhole: boolean;
}

/** What the engine and the back ends must know of a run's source. They never ask which kind it is. Paths are absolute. */
export interface FrontEnd {
  load(services: ProgramServices): Promise<Program>;
  /** The source with its paths moved to where a stack has the files. */
  mapPaths(map: (path: string) => string): ProgramOptions['source'];
  /** Where local commands start, and from where relative paths on the controller count. */
  readonly baseFolder: string;
  /** The files of tasks that the user named. */
  readonly taskFiles: readonly string[];
  /** Its tasks are the user's own, so they can be described, and may use any file of the project. */
  readonly hasUsersTasks: boolean;
  /** The project's folders, in which the run may write on the controller. */
  readonly writableFolders: readonly string[];
  /** Files and folders that a stack needs besides, if they exist. */
  readonly neededPaths: readonly string[];
  /** Modules that it may run, though no file names them. */
  readonly modules: readonly string[];
  readonly takesLocks: boolean;
  readonly ansibleCommand: AnsibleCommand;
  /** Names what says how the hosts should be. Undefined for a one-off task. It holds no secret. */
  readonly wantedState?: string | undefined;

  /** In place of `load` before a run on a stack, if loading may need vault passwords that only the stack has. */
  preview?(services: ProgramServices): Promise<Preview>;
  /** Keys that the project names. They are read where the run starts, and join its vault passwords. */
  readSecrets?(): Promise<ProgramOptions['vaultSecrets']>;
  /** Adds what goes on to the hosts. Tells which of the entries that were left out would be missed there. */
  packSentFiles?(files: Packing): Promise<(leftOut: { path: string; unlessNamed?: boolean }) => boolean>;
  /** Adds the files that those already packed name. */
  packNamedFiles?(files: Packing): Promise<void>;
  /** The runtimes that the packed files may need. */
  runtimesFor?(entries: readonly PackedEntry[]): Promise<Runtime[]>;
  /** Throws for a fault in the packed files that `load` does not find. */
  checkFiles?(entries: readonly PackedEntry[]): Promise<void>;
}

export const variableFolders = ['group_vars', 'host_vars'];

/** What holds for a front end whose tasks are written in code. */
export const codedFrontEnd = ({ cwd }: ProgramOptions): Omit<FrontEnd, 'load' | 'mapPaths'> => ({
  baseFolder: resolve(cwd),
  taskFiles: [],
  hasUsersTasks: false,
  writableFolders: [],
  neededPaths: variableFolders.map((name) => resolve(cwd, name)),
  modules: [],
  takesLocks: true,
  // Ansible has no command for it.
  ansibleCommand: { playbooks: [] },
});
