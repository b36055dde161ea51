import type { Script } from '../../transport/script.ts';
import type { PlainObject } from '../../values/plain.ts';
import { describeStatus, type FileStatus } from './status.ts';

// What can be asked about paths on a host, and what the answer holds.

export const checksumAlgorithms = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'] as const;
export type ChecksumAlgorithm = (typeof checksumAlgorithms)[number];

export interface PathQuery {
  readonly path: string;
  /** These two apply to a readable regular file, also through a link. */
  readonly checksums?: readonly ChecksumAlgorithm[] | undefined;
  /** All of it, or at most so many bytes. */
  readonly content?: boolean | number | undefined;
  /**
   * More to learn, by name: each script's output. `$path` is set, and the script is run even if nothing is there.
   * Items can share a request only if, for one path, a name stands for the same script in all of them.
   */
  readonly probes?: Readonly<Record<string, Script | undefined>> | undefined;
}

export interface Inquiry {
  readonly paths: readonly PathQuery[];
  readonly users?: readonly string[];
  readonly groups?: readonly string[];
  /** Of a link, tell only whether it leads anywhere: its `target` is then the link itself. */
  readonly skipsLinks?: boolean;
  /** Whoever asks needs no more than a `Forecast` can tell: no times, labels or attributes, and no further reading. */
  readonly isForeseeable?: boolean;
}

export interface PathState {
  readonly path: string;
  /** The entry itself. Undefined if there is none, or it cannot be reached. */
  readonly own: FileStatus | undefined;
  /** What it leads to: the same, unless it is a link. */
  readonly target: FileStatus | undefined;
  readonly linkText: string | undefined;
  /** For a link, the path with all links resolved. Otherwise `path`. */
  readonly resolved: string;
  readonly readable: boolean;
  readonly writable: boolean;
  readonly executable: boolean;
  /** It has the login's own owner and group. Never set for root. */
  readonly owned: boolean;
  readonly checksums: Partial<Record<ChecksumAlgorithm, string>>;
  readonly content: Buffer | undefined;
  readonly probes: Record<string, string>;
}

export interface Snapshot {
  readonly umask: number;
  readonly selinux: boolean;
  readonly isRoot: boolean;
  /** The login runs shell code, which may read any file. */
  readonly isLoginScripted?: boolean | undefined;
  /** As on macOS and the BSDs, a new file takes its folder's group even without the set-group-id bit. */
  readonly foldersGiveGroup?: boolean | undefined;
  /** The ids of the accounts that were asked for and exist. */
  readonly users: ReadonlyMap<string, number>;
  readonly groups: ReadonlyMap<string, number>;
  /** A path that the snapshot does not cover looks like one that is missing. */
  at(path: string): PathState;
  covers(path: string): boolean;
}

export const missingPath = (path: string): PathState => ({
  path,
  own: undefined,
  target: undefined,
  linkText: undefined,
  resolved: path,
  readable: false,
  writable: false,
  executable: false,
  owned: false,
  checksums: {},
  content: undefined,
  probes: {},
});

/** The state of what a link leads to, under its own name. */
export const followed = (state: PathState): PathState =>
  state.linkText === undefined ? state : { ...state, path: state.resolved, own: state.target, linkText: undefined };

/** The fields that Ansible adds to a result which names a path. */
export const describePath = (state: PathState | undefined): PlainObject =>
  state?.own && state.target ? describeStatus(state.own) : {};
