import type { ByteSource } from '../../transport/api.ts';
import type { Script } from '../../transport/script.ts';
import type { Value } from '../../values/value.ts';
import type { FileStatus } from './status.ts';

// Changes to files, as data.

/** What is left out is left alone. */
export interface Permissions {
  readonly mode?: Value | undefined;
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
  readonly seuser?: string | undefined;
  readonly serole?: string | undefined;
  readonly setype?: string | undefined;
  readonly selevel?: string | undefined;
  readonly attributes?: string | undefined;
  /** Set once an owner or group has been refused, and the mode with it: the rights that new content must not get. */
  readonly withheldRights?: number | undefined;
}

/** Ansible's temporary file, whose mode stays if it cannot be given to the owner and group of the file that it replaces. */
export interface Temporary {
  readonly mode: number;
  /** Its mode if the login lends it to an unprivileged `become` account, which takes `setfacl`. */
  readonly lentMode?: number | undefined;
}

/** What has to be set on one path. */
export interface Adjustment {
  readonly path: string;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
  readonly mode?: number | undefined;
  /** User, role, type and level of the SELinux label. */
  readonly label?: readonly (string | undefined)[] | undefined;
  /** An argument for `chattr`. */
  readonly attributes?: string | undefined;
}

/** What an edit was made from: the SHA-1 of the content, or that there was no file. */
export type Basis = { readonly sha1: string } | 'absent';

export interface Installation {
  readonly path: string;
  /** The bytes, or a script for the host that makes the file at the given word. */
  readonly source: Buffer | ByteSource | ((staged: Script) => Script);
  /** The file that is there now. Its owner, mode, access list and label are kept unless `wanted` says otherwise. */
  readonly replaces: FileStatus | undefined;
  readonly wanted: Permissions;
  /** The mode that `source` gives the file, if not the usual one for a new file. */
  readonly madeWithMode?: number | undefined;
  /** Without it, a replaced file keeps as much of its mode as is safe. */
  readonly temporary?: Temporary | undefined;
  /** The link through which the user named the file. A backup goes beside it. */
  readonly link?: string | undefined;
  /** For an edit: what the new content was made from. The file is written only if it is still that. */
  readonly basis?: Basis | undefined;
}

/** A change to files that is simple enough to be foreseen and repeated, and to share processes with others. */
export type FileEffect =
  | { readonly kind: 'install'; readonly file: Installation }
  | { readonly kind: 'make'; readonly folders: readonly Adjustment[] }
  | { readonly kind: 'link'; readonly path: string; readonly source: string }
  | { readonly kind: 'adjust'; readonly adjustment: Adjustment }
  | { readonly kind: 'remove'; readonly path: string };

/** The path by which the host shows whether an effect has been begun. */
export function pathOf(effect: FileEffect): string {
  if (effect.kind === 'make') return effect.folders[0]?.path ?? '/';
  if (effect.kind === 'install') return effect.file.path;
  return effect.kind === 'adjust' ? effect.adjustment.path : effect.path;
}
