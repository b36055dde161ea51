import { ModuleFailure } from '../../host/failure.ts';
import { absenceProbe, inspect } from '../../host/files/inspect.ts';
import { checksumAlgorithms, type PathState } from '../../host/files/path-state.ts';
import { splitLabel } from '../../host/files/permissions.ts';
import type { FileStatus } from '../../host/files/status.ts';
import { reasonIn } from '../../host/system-errors.ts';
import { sh } from '../../transport/script.ts';
import { Float, type PlainObject } from '../../values/plain.ts';
import { defineModule } from '../define.ts';

export const checksumOption = {
  default: 'sha1',
  choices: checksumAlgorithms,
  aliases: ['checksum', 'checksum_algo'],
} as const;

const attributeNames: Readonly<Record<string, string>> = {
  A: 'noatime',
  a: 'append',
  c: 'compressed',
  C: 'nocow',
  d: 'nodump',
  D: 'dirsync',
  e: 'extents',
  E: 'encrypted',
  h: 'blocksize',
  i: 'immutable',
  I: 'indexed',
  j: 'journalled',
  N: 'inline',
  s: 'zero',
  S: 'synchronous',
  t: 'notail',
  T: 'blockroot',
  u: 'undelete',
  X: 'compressedraw',
  Z: 'compresseddirty',
};

/** The fields that the stat and find modules share. */
export function statusFields(status: FileStatus): PlainObject {
  const { kind, mode } = status;
  const has = (bit: number) => (mode & bit) !== 0;
  return {
    mode: mode.toString(8).padStart(4, '0'),
    isdir: kind === 'directory',
    ischr: kind === 'character',
    isblk: kind === 'block',
    isreg: kind === 'file',
    isfifo: kind === 'fifo',
    islnk: kind === 'link',
    issock: kind === 'socket',
    uid: status.uid,
    gid: status.gid,
    size: status.size,
    inode: status.inode,
    dev: status.device,
    nlink: status.links,
    atime: new Float(status.atime),
    mtime: new Float(status.mtime),
    ctime: new Float(status.ctime),
    wusr: has(0o200),
    rusr: has(0o400),
    xusr: has(0o100),
    wgrp: has(0o020),
    rgrp: has(0o040),
    xgrp: has(0o010),
    woth: has(0o002),
    roth: has(0o004),
    xoth: has(0o001),
    isuid: has(0o4000),
    isgid: has(0o2000),
  };
}

function mimeFields(output: string): PlainObject {
  const [, mimetype = 'unknown', charset = 'unknown'] = /^(\S+); charset=(\S+)$/.exec(output) ?? [];
  return { mimetype, charset };
}

function attributeFields(output: string): PlainObject {
  const [, version = null, marks = ''] = /^\s*(\d+)\s+(\S+)/.exec(output) ?? [];
  const flags = marks.replaceAll('-', '');
  return { version, attributes: [...flags].flatMap((flag) => attributeNames[flag] ?? []), attr_flags: flags };
}

function describe(state: PathState, status: FileStatus): PlainObject {
  return {
    exists: true,
    path: state.path,
    ...statusFields(status),
    blocks: status.blocks,
    block_size: status.blockSize,
    device_type: status.deviceType,
    readable: state.readable,
    writeable: state.writable,
    executable: state.executable,
    ...(status.kind === 'link' && { lnk_source: state.resolved, lnk_target: state.linkText }),
    pw_name: status.owner,
    gr_name: status.group,
  };
}

const ifInstalled = (program: string, ...flags: string[]) =>
  sh`{ [ -e "$path" ] || [ -L "$path" ]; } && command -v ${program} >/dev/null && ${program} ${flags} "$path" 2>/dev/null`;

export const stat = defineModule({
  name: 'stat',
  options: {
    path: { type: 'path', required: true, aliases: ['dest', 'name'] },
    follow: { type: 'bool', default: false },
    get_checksum: { type: 'bool', default: true },
    get_mime: { type: 'bool', default: true, aliases: ['mime', 'mime_type', 'mime-type'] },
    get_attributes: { type: 'bool', default: true, aliases: ['attr', 'attributes'] },
    get_selinux_context: { type: 'bool', default: false },
    checksum_algorithm: checksumOption,
  },
  ignoresAccounts: true,
  async plan(args, { target }) {
    const { path, checksum_algorithm: algorithm } = args;
    const probes = {
      absence: absenceProbe,
      mime: args.get_mime ? ifInstalled('file', '-b', '--mime-type', '--mime-encoding') : undefined,
      attributes: args.get_attributes ? ifInstalled('lsattr', '-vd') : undefined,
    };
    const inquiry = { paths: [{ path, checksums: args.get_checksum ? [algorithm] : [], probes }] };
    const snapshot = await inspect(target, inquiry);
    const state = snapshot.at(path);
    const status = args.follow ? state.target : state.own;
    if (!status) {
      const reason = reasonIn(state.probes.absence ?? '');
      if (reason !== '' && reason !== 'No such file or directory') throw new ModuleFailure(reason);
      return { result: { stat: { exists: false } } };
    }
    const label = status.label === undefined ? [null, null, null] : splitLabel(status.label);
    const extras = {
      ...(args.get_mime && mimeFields(state.probes.mime ?? '')),
      ...(args.get_attributes && attributeFields(state.probes.attributes ?? '')),
      checksum: args.get_checksum && status.kind === 'file' ? state.checksums[algorithm] : undefined,
      selinux_context: args.get_selinux_context ? label : undefined,
    };
    return { result: { stat: { ...describe(state, status), ...extras } } };
  },
});
