// `synchronize` decides on the controller what rsync would do, so that neither end needs rsync. `source-list.ts` finds
// what is to be sent, `compare.ts` what must change, and the two kinds of `Side` look at a machine and change it.
import { ModuleFailure } from '../../host/failure.ts';
import type { FileKind } from '../../host/files/status.ts';

/** What rsync may preserve of a file. */
export interface Attributes {
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  /** In whole seconds, as rsync compares them. */
  readonly modified: number;
}

export interface Entry extends Attributes {
  readonly kind: FileKind;
  readonly size: number;
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
  readonly isUnreadable?: boolean | undefined;
  /** Set for a file with several names, and for a folder. */
  readonly identity?: string | undefined;
  readonly linkText?: string | undefined;
  /** What a link leads to, if anything. */
  readonly target?: Entry | undefined;
  /** On a stack: why it stayed at home. */
  readonly whyMissing?: string | undefined;
}

/** The account that receives, and the ids that names have on its machine. */
export interface Account {
  readonly uid: number;
  readonly memberOf: readonly number[];
  readonly umask: number;
  readonly users: ReadonlyMap<string, number>;
  readonly groups: ReadonlyMap<string, number>;
}

export interface AccountNames {
  readonly users: readonly string[];
  readonly groups: readonly string[];
}

/** One end of a transfer. Paths are absolute, each call is at most one round trip, and what is not there is left out. */
export interface Side {
  look(paths: readonly string[]): Promise<ReadonlyMap<string, Entry>>;
  lookAsReceiver(paths: readonly string[], names: AccountNames): Promise<[ReadonlyMap<string, Entry>, Account]>;
  /** The names in each folder that can be read. Some may turn out not to exist. */
  list(folders: readonly string[]): Promise<ReadonlyMap<string, readonly string[]>>;
  read(paths: readonly string[]): Promise<ReadonlyMap<string, string>>;
  checksums(paths: readonly string[]): Promise<ReadonlyMap<string, string>>;
}

/** Of a path below the root of the changes. An attribute that is undefined is left as it is. */
export type Adjustment = { readonly name: string; readonly kind: FileKind } & {
  readonly [Key in keyof Attributes]?: Attributes[Key] | undefined;
};

export interface Addition extends Adjustment {
  readonly mode: number;
  /** Its path on the sender. */
  readonly source: string;
  readonly size: number;
  readonly linkText?: string | undefined;
}

export interface Removal {
  readonly name: string;
  readonly kind: FileKind;
}

/** What the receiver does, in this order. Names are relative to `root`, which is itself `.`. */
export interface Changes {
  readonly root: string;
  readonly makesRoot: false | 'alone' | 'with its parents';
  /** Read-only folders that their owner must make writable first. An adjustment restores each that stays. */
  readonly unlocked: readonly string[];
  /** These stand where something of another kind is to go. A folder comes after what it holds. */
  readonly obstacles: readonly Removal[];
  /** A folder comes before what it holds. None is put in place before all have arrived. */
  readonly additions: readonly Addition[];
  readonly removals: readonly Removal[];
  readonly adjustments: readonly Adjustment[];
}

/** rsync's exit statuses, which playbooks test. */
export const Status = { usage: 1, selection: 3, fileSystem: 11, partial: 23 } as const;

export const rsyncFailure = (rc: number, message: string): ModuleFailure => new ModuleFailure(message, { rc });

/** Thrown before any file is sent or deleted, for what only the real rsync can do. */
export class NeedsRsync extends ModuleFailure {
  constructor(readonly what: string) {
    super(`synchronize needs rsync for ${what}, and a stack has none. Do without it, or run without --stack.`);
  }
}

export const unsupported = (what: string): ModuleFailure =>
  new ModuleFailure(`synchronize does not support ${what}. Do without it, or run rsync with the command module.`);
