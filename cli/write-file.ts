import { closeSync, fchmodSync, fchownSync, fsyncSync, openSync, realpathSync, writeFileSync } from 'node:fs';
import { replaceByDraft } from '../shared/utilities/draft.ts';
import { statIfPresent, withFile } from '../shared/utilities/files.ts';

/**
 * Replaces a file in one step, so that a failure leaves the old content. Links are followed.
 * Without `mode` an existing file keeps its own.
 */
export function replaceFile(path: string, content: string | Uint8Array, mode?: number): void {
  const before = statIfPresent(path);
  withFile('write', path, () => {
    if (before && !before.isFile()) return writeFileSync(path, content);
    const finalMode = mode ?? before?.mode;
    replaceByDraft(before ? realpathSync(path) : path, (draft) => {
      const descriptor = openSync(draft, 'wx', finalMode === undefined ? 0o666 : 0o600);
      try {
        writeFileSync(descriptor, content);
        if (before && process.getuid?.() === 0) fchownSync(descriptor, before.uid, before.gid);
        if (finalMode !== undefined) fchmodSync(descriptor, finalMode & 0o777);
        fsyncSync(descriptor);
      } finally {
        closeSync(descriptor);
      }
    });
  });
}
