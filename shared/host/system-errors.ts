import { constants } from 'node:os';

const errorCodes: Readonly<Record<string, keyof typeof constants.errno>> = {
  'Operation not permitted': 'EPERM',
  'No such file or directory': 'ENOENT',
  'Permission denied': 'EACCES',
  'Device or resource busy': 'EBUSY',
  'File exists': 'EEXIST',
  'Invalid cross-device link': 'EXDEV',
  'Not a directory': 'ENOTDIR',
  'Is a directory': 'EISDIR',
  'No space left on device': 'ENOSPC',
  'Read-only file system': 'EROFS',
};

/** A system error as Python prints it. */
export function systemError(reason: string, ...paths: string[]): string {
  const code = errorCodes[reason];
  return `${code ? `[Errno ${constants.errno[code]}] ` : ''}${reason}: ${paths.map((path) => `b'${path}'`).join(' -> ')}`;
}

/** The end of a program's complaint. The shells have their own words for a missing folder. A missing program is named. */
export const reasonIn = (complaint: string): string =>
  /\S+: (command )?not found$/.exec(complaint.trimEnd())?.[0] ??
  (complaint.trimEnd().split(': ').at(-1) ?? '').replace(
    /^(Directory nonexistent|nonexistent directory)$/,
    'No such file or directory',
  );
