import { dirname, relative } from 'node:path';
import { lazySecrets } from '../../shared/backend/lazy-secrets.ts';
import type { Bundle } from '../../shared/backend/stack/archive.ts';
import { ansibleSourcesFolder } from '../../shared/backend/stack/mirror.ts';
import { describeProject, gatherFiles } from '../../shared/backend/stack/pack.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import { isWithin } from '../../shared/utilities/files.ts';
import { indented, table } from '../output/format.ts';
import { print, printPainted } from '../output/terminal.ts';

export interface BundleListing {
  readonly sent: readonly { readonly path: string; readonly bytes: number }[];
  readonly leftOut: readonly { readonly path: string; readonly reason: string }[];
  readonly runtimes: readonly { readonly name: string; readonly bytes: number }[];
}

/** As for a run on a stack. */
export const gatherBundle = async (program: ProgramOptions, hasPythonLayer: boolean) =>
  gatherFiles(program, await describeProject(program, lazySecrets()), { hasPythonLayer });

/** What a run on a stack would take along, and what it would leave. */
export function listBundle({ entries, runtimes = [] }: Bundle, program: ProgramOptions): BundleListing {
  const sorted = entries.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const shown = (path: string) => (isWithin(program.cwd, path) ? relative(program.cwd, path) : path);
  return {
    sent: sorted.flatMap((entry) =>
      entry.kind === 'file' ? [{ path: shown(entry.path), bytes: entry.content.length }] : [],
    ),
    leftOut: sorted.flatMap((entry) =>
      entry.kind === 'leftOut' ? [{ path: shown(entry.path), reason: entry.reason }] : [],
    ),
    runtimes: runtimes.map(({ name, files }) => ({
      name,
      bytes: [...files.values()].reduce((sum, { length }) => sum + length, 0),
    })),
  };
}

export function showBundle({ sent, leftOut, runtimes }: BundleListing): void {
  const own = sent.filter(({ path }) => !isWithin(dirname(ansibleSourcesFolder), path)).map(({ path }) => [path]);
  if (own.length < sent.length)
    own.push([`(and ${sent.length - own.length} source files of bridged modules and plugins)`]);
  for (const { name, bytes } of runtimes) own.push([`(and the runtime ${name}, ${Math.ceil(bytes / 1e6)} MB)`]);
  for (const [title, rows] of [
    [`Sent to the stack (${sent.length})`, own],
    [`Left at home (${leftOut.length})`, leftOut.map(({ path, reason }) => [path, reason])],
  ] as const) {
    if (rows.length === 0) continue;
    print(title, 'cyan');
    printPainted(`${indented(table(rows), 2)}\n`);
  }
}
