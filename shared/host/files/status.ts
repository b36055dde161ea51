import { sh } from '../../transport/script.ts';
import type { PlainObject } from '../../values/plain.ts';
import { formatMode } from './mode.ts';

const kinds = {
  1: 'fifo',
  2: 'character',
  4: 'directory',
  6: 'block',
  8: 'file',
  10: 'link',
  12: 'socket',
} as const;

export type FileKind = (typeof kinds)[keyof typeof kinds];

export const kindOfMode = (rawMode: number): FileKind => kinds[(rawMode >> 12) as keyof typeof kinds] ?? 'file';

/** What `stat` tells about a file. Times are in seconds. */
export interface FileStatus {
  readonly kind: FileKind;
  /** The permission bits alone. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  /** Undefined for an id without an account. */
  readonly owner: string | undefined;
  readonly group: string | undefined;
  readonly size: number;
  readonly links: number;
  readonly inode: bigint;
  readonly device: bigint;
  readonly deviceType: bigint;
  readonly blocks: number;
  readonly blockSize: number;
  readonly atime: number;
  readonly mtime: number;
  readonly ctime: number;
  /** The SELinux label, where SELinux is on. */
  readonly label: string | undefined;
}

/** Owning /etc/passwd shows root without a process. */
export const isRoot = sh`[ -O /etc/passwd ]`;
export const hasSelinux = sh`[ -e /sys/fs/selinux/enforce ]`;

/** Sets `$format` for `stat -c`, in terms that GNU and BusyBox share. No field holds a slash or is empty. */
export const setStatusFormat = sh`format=%f/%u/%g/%s/%h/%i/%d/%t/%T/%b/%o/%X/%x/%Y/%y/%Z/%z/u:%U/g:%G/
if ${hasSelinux}; then format=$format%C; else format=$format?; fi`;

/** Python that defines `status`, which gives a path's line as `$format` does. It does not split a device's number. */
export const statusInPython = `import grp, os, pwd, sys
def name(find, id):
 try: return find(id)[0]
 except KeyError: return "UNKNOWN"
def status(path, follow=False):
 s = os.stat(path, follow_symlinks=follow)
 try: label = os.getxattr(path, "security.selinux", follow_symlinks=follow).decode().strip("\\0")
 except (AttributeError, OSError): label = "?"
 fields = ["%x" % s.st_mode, s.st_uid, s.st_gid, s.st_size, s.st_nlink, s.st_ino, s.st_dev, "-", s.st_rdev, s.st_blocks, s.st_blksize]
 for time in s.st_atime_ns, s.st_mtime_ns, s.st_ctime_ns: fields += [time // 10**9, ".%09d" % (time % 10**9)]
 fields += ["u:" + name(pwd.getpwuid, s.st_uid), "g:" + name(grp.getgrgid, s.st_gid), label]
 return os.fsencode("/".join(map(str, fields)))
`;

export const statusFieldCount = 20;

/** Linux's packing of a device's major and minor numbers. */
const deviceNumber = (major: bigint, minor: bigint) =>
  ((major & 0xfffn) << 8n) | ((major & ~0xfffn) << 32n) | (minor & 0xffn) | ((minor & ~0xffn) << 12n);

export function parseStatus(line: string): FileStatus | undefined {
  const fields = line.split('/');
  if (fields.length !== statusFieldCount) return undefined;
  const text = (index: number) => fields[index] ?? '';
  const time = (index: number) => Number(text(index)) + Number(/\.(\d{9})/.exec(text(index + 1))?.[1] ?? 0) * 1e-9;
  const account = (index: number) => (text(index).slice(2) === 'UNKNOWN' ? undefined : text(index).slice(2));
  const rawMode = Number.parseInt(text(0), 16);
  return {
    kind: kindOfMode(rawMode),
    mode: rawMode & 0o7777,
    uid: Number(text(1)),
    gid: Number(text(2)),
    size: Number(text(3)),
    links: Number(text(4)),
    inode: BigInt(text(5)),
    device: BigInt(text(6)),
    deviceType: text(7) === '-' ? BigInt(text(8)) : deviceNumber(BigInt(`0x${text(7)}`), BigInt(`0x${text(8)}`)),
    blocks: Number(text(9)),
    blockSize: Number(text(10)),
    atime: time(11),
    mtime: time(13),
    ctime: time(15),
    owner: account(17),
    group: account(18),
    label: text(19).includes(':') ? text(19) : undefined,
  };
}

export type FileState = 'absent' | 'link' | 'directory' | 'hard' | 'file';

/** The `state` of the file module. */
export function stateOf(status: FileStatus | undefined): FileState {
  if (!status) return 'absent';
  if (status.kind === 'link' || status.kind === 'directory') return status.kind;
  return status.links > 1 ? 'hard' : 'file';
}

/** The fields that Ansible adds to a result which names an existing path. */
export const describeStatus = (status: FileStatus): PlainObject => ({
  uid: status.uid,
  gid: status.gid,
  owner: status.owner ?? String(status.uid),
  group: status.group ?? String(status.gid),
  mode: formatMode(status.mode),
  state: stateOf(status),
  secontext: status.label,
  size: status.size,
});

/** The same for all names of one file. */
export const identityOf = ({ device, inode }: FileStatus): string => `${device}:${inode}`;
