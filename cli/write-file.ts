import { randomBytes } from 'node:crypto';
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { statIfPresent, withFile } from '../shared/utilities/files.ts';

/**
 * Replaces a file in one step, so that a failure leaves the old content. Links are followed.
 * Without `mode` an existing file keeps its own.
 */
export function replaceFile(path: string, content: string | Uint8Array, mode?: number): void {
  const before = statIfPresent(path);
  withFile('write', path, () => {
    if (before && !before.isFile()) return writeFileSync(path, content);
    const target = before ? realpathSync(path) : path;
    const draft = join(dirname(target), `.${basename(target).slice(0, 50)}.${randomBytes(6).toString('hex')}`);
    const finalMode = mode ?? before?.mode;
    const descriptor = openSync(draft, 'wx', finalMode === undefined ? 0o666 : 0o600);
    try {
      writeFileSync(descriptor, content);
      if (before && process.getuid?.() === 0) fchownSync(descriptor, before.uid, before.gid);
      if (finalMode !== undefined) fchmodSync(descriptor, finalMode & 0o777);
      fsyncSync(descriptor);
      renameSync(draft, target);
    } finally {
      closeSync(descriptor);
      rmSync(draft, { force: true });
    }
  });
}
