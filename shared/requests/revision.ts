import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ProgramOptions } from '../engine/api.ts';
import type { Revision } from '../run/api.ts';
import { frontEndOf } from '../run/front-ends.ts';
import { isFolder } from '../utilities/files.ts';

/** A repository whose status takes longer must not hold up the run. */
const patienceMilliseconds = 2000;

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

/** The git commit of the project's files. Undefined if they are in no repository, or git cannot tell. */
export async function readRevision(program: ProgramOptions): Promise<Revision | undefined> {
  const { baseFolder, wantedState } = frontEndOf(program);
  // A collection's playbook is named without a folder.
  const cwd = isFolder(baseFolder) ? baseFolder : program.cwd;
  if (wantedState === undefined || !isInRepository(cwd)) return undefined;
  const { execFile } = await import('node:child_process');
  // A hook's GIT_DIR may name another repository.
  const env = { ...program.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const git = (...words: string[]) =>
    new Promise<string | undefined>((resolve) => {
      const options = { cwd, env, timeout: patienceMilliseconds, maxBuffer: Number.POSITIVE_INFINITY };
      execFile('git', ['--no-optional-locks', '-c', 'core.fsmonitor=false', ...words], options, (error, stdout) =>
        resolve(error ? undefined : stdout),
      );
    });
  const status = await git('status', '--porcelain=v2', '--branch', '--no-ahead-behind', '--untracked-files=normal');
  const [, commit] =
    /^(?:# branch\.oid )?([\da-f]{40,64})$/m.exec(status ?? (await git('rev-parse', 'HEAD')) ?? '') ?? [];
  if (commit === undefined || status === undefined) return commit === undefined ? undefined : { commit };
  return { commit, modified: /^[12u] /m.test(status), untracked: /^\? /m.test(status) };
}
