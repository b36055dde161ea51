import {
  chmodSync,
  lchownSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { FileWrite } from '../../run/api.ts';
import type { Blobs } from '../../run/ports.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { replaceByDraft } from '../../utilities/draft.ts';
import { isWithin, withFile } from '../../utilities/files.ts';
import { realPath, statLink } from './paths.ts';
import type { StackKey } from './stack-key.ts';

export const isGitPath = (path: string): boolean => /(^|\/)\.git(\/|$)/i.test(path);

export async function readWritten(blob: string, blobs: Blobs, stackKey: StackKey): Promise<Buffer> {
  const sealed = await blobs.get(blob);
  if (!sealed) throw new DroverError(`The stack no longer has ${blob}, a file that the run wrote`);
  return (await stackKey()).unseal(sealed);
}

/** Links are resolved on the way to the file, but a link in its place is replaced, not followed. */
function confine(path: string, projects: readonly string[]): string {
  const real = join(realPath(dirname(resolve('/', path))), basename(resolve('/', path)));
  if (projects.some((project) => real !== project && isWithin(project, real)) && !isGitPath(real)) return real;
  throw new DroverError(`The run wrote ${path}, which is outside the project folder`);
}

/** A stack cannot make a program run as another account. */
function setAttributes(write: Extract<FileWrite, { kind: 'attributes' }>, projects: readonly string[]): void {
  const { mode, uid, gid, modified } = write;
  const path = projects.includes(write.path) ? write.path : confine(write.path, projects);
  const status = statLink(path);
  if (!status) return;
  withFile('write', path, () => {
    if ((uid ?? gid) !== undefined) lchownSync(path, uid ?? -1, gid ?? -1);
    if (mode !== undefined && !status.isSymbolicLink()) chmodSync(path, mode & (status.isDirectory() ? 0o3777 : 0o777));
    if (modified !== undefined) lutimesSync(path, new Date(), new Date(modified * 1000));
  });
}

/** Makes one change, and never outside `projects`. A file appears whole or not at all. */
export function applyWrite(write: FileWrite, content: Buffer | undefined, projects: readonly string[]): void {
  if (write.kind === 'attributes') {
    setAttributes(write, projects);
    return;
  }
  const path = confine(write.path, projects);
  withFile('write', path, () => {
    const isFolder = statLink(path)?.isDirectory();
    if (write.kind === 'removed') {
      // Each file has a removal of its own, so what is still there is not the run's to remove.
      if (isFolder === false || (isFolder && readdirSync(path).length === 0))
        rmSync(path, { force: true, recursive: true });
      return;
    }
    mkdirSync(dirname(path), { recursive: true });
    if (write.kind === 'folder') {
      if (isFolder === false) rmSync(path);
      mkdirSync(path, { recursive: true });
      return chmodSync(path, (write.mode & 0o777) | 0o700);
    }
    replaceByDraft(path, (draft) => {
      if (write.kind === 'link') symlinkSync(write.target, draft);
      else {
        writeFileSync(draft, content ?? '', { mode: 0o600, flag: 'wx' });
        chmodSync(draft, write.mode & 0o777);
      }
      if (isFolder && readdirSync(path).length === 0) rmSync(path, { recursive: true });
    });
  });
}

/** Puts what a run wrote on a stack into the user's own project. */
export async function bringHome(
  projects: readonly string[],
  writes: readonly FileWrite[],
  blobs: Blobs,
  stackKey: StackKey,
): Promise<void> {
  for (const write of writes) {
    applyWrite(write, write.kind === 'file' ? await readWritten(write.blob, blobs, stackKey) : undefined, projects);
  }
}
