// The CLI's launcher holds this file, so it imports only modules that Node has loaded anyway.
import { renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * Replaces `path` whole or not at all. `write` makes the draft, at a new name beside it, which is renamed once `write`
 * has returned or its promise is fulfilled. A failure leaves no draft.
 */
export function replaceByDraft<T>(path: string, write: (draft: string) => T): T {
  const draft = join(dirname(path), `.drover-${crypto.randomUUID()}`);
  function place<Result>(result: Result): Result {
    renameSync(draft, path);
    return result;
  }
  function discard(error: unknown): never {
    rmSync(draft, { force: true });
    throw error;
  }
  try {
    const result = write(draft);
    return result instanceof Promise ? (result.then(place).catch(discard) as T) : place(result);
  } catch (error) {
    return discard(error);
  }
}
