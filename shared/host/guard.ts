import { createHash } from 'node:crypto';
import { type Script, sh } from '../transport/script.ts';
import { ModuleFailure } from './failure.ts';
import type { Basis } from './files/effects.ts';
import { folderOf, inBatches, operand } from './files/names.ts';
import { hashesFunction, standInFunction } from './files/stand-ins.ts';
import type { Command } from './plan.ts';

// Other hosts of the run, other executors and other runs may edit a text between our read and our write.
// So a write goes ahead only if the text is still what was read. Otherwise the harness plans again.

/** Nothing was written, because the text had changed since it was read. */
export class Conflict extends ModuleFailure {
  constructor(readonly subject: string) {
    super(`Could not edit ${subject}: something else keeps changing it.`);
  }
}

export const sha1Of = (bytes: Uint8Array): string => createHash('sha1').update(bytes).digest('hex');

/** The argument of `flock` that goes with the option of its command, and does not wait. */
const lockOperations = { '-x': 6, '-s': 5 } as const;

const lockInPython = (operation: number) => `import fcntl
try: fcntl.flock(9, ${operation})
except OSError as error: raise SystemExit(1 if isinstance(error, BlockingIOError) else 2)`;

/**
 * Keeps other edits out between the comparison and the write. The lock is on `/`, which leaves no file behind, is
 * open to every account, and ends with its holder. Since any account could hold it for ever, the wait ends after
 * half a minute, and the comparison alone then has to do.
 */
const takeLock = (folder: string, kind: keyof typeof lockOperations = '-x'): Script => sh`${standInFunction}
command -v flock >/dev/null || flock() {
if command -v perl >/dev/null; then perl -e ${`open LOCK, "<&=9"; exit !flock LOCK, ${lockOperations[kind]}`}; else stand_in flock ${lockInPython(lockOperations[kind])}; fi; }
{ tries=0; command exec 9<${folder} &&
until flock ${kind} -n 9; do [ $? = 1 -a $((tries += 1)) -le 600 ] || break; sleep 0.05 || sleep 1; done; } 2>/dev/null; :`;

/**
 * For a program that reads and writes a file by itself, and so cannot be guarded: such programs take turns in its
 * folder, and share the lock on `/` to keep guarded edits out. What the script leaves running inherits neither lock.
 */
export function takingTurns(path: string, script: Script): Script {
  const folder = folderOf(path);
  const shareRoot = sh`unset -f flock; [ ${operand(folder)} -ef / ] || { ${takeLock('/', '-s')}; }`;
  return sh`( ${takeLock(folder)}\n( ${shareRoot}\n( ${script}\n) 9<&-; exit $? ); exit $? )`;
}

const conflictStatus = 75;
/** The backup of an edit that is not made would only mislead. */
const giveUp = sh`{ [ -z "$backup" ] || rm -f -- "$backup"; exit ${conflictStatus}; }`;

export interface Guard {
  /** What the text is called in messages. Edits with one subject queue behind each other. */
  readonly subject: string;
  readonly script: Script;
}

/** Runs the commands, which should be quick and leave no process behind, only if all guards hold. */
export function guarded(guards: readonly Guard[], commands: readonly Command[]): readonly Command[] {
  if (guards.length === 0) return commands;
  const comparisons = guards.map(
    ({ subject, script }): Command => ({
      script,
      failure: ({ rc, stderr }) =>
        rc === conflictStatus
          ? new Conflict(subject)
          : new ModuleFailure(`Could not check ${subject}: ${stderr.trim()}`),
    }),
  );
  return [{ script: sh`${hashesFunction}\n${takeLock('/')}` }, ...comparisons, ...commands, { script: sh`exec 9<&-` }];
}

/** Holds if a script still prints the same. */
export const outputGuard = (subject: string, print: Script, printed: Uint8Array): Guard => ({
  subject,
  script: sh`sum=$({ ${print}\n} 2>/dev/null | hashes sha1) && case $sum in ${sha1Of(printed)}*) ;; *) ${giveUp};; esac`,
});

/** One process hashes many files. */
export function fileGuards(files: readonly { readonly path: string; readonly basis?: Basis | undefined }[]): Guard[] {
  const absent = files.filter(({ basis }) => basis === 'absent');
  const sums = new Map(files.flatMap(({ path, basis }) => (typeof basis === 'object' ? [[path, basis.sha1]] : [])));
  const unchanged = (paths: readonly string[]): Guard => ({
    subject: paths[0] ?? '',
    script: sh`for path in ${paths.map(operand)}; do [ -f "$path" ] || ${giveUp}; done
sums=$(hashes sha1 ${paths.map(operand)}) && for sum in ${paths.map((path) => sums.get(path) ?? '')}; do
case $sums in *$sum*) sums=\${sums#*$sum};; *) ${giveUp};; esac; done`,
  });
  return [
    ...absent.map(({ path }) => ({ subject: path, script: sh`[ ! -e ${operand(path)} ] || ${giveUp}` })),
    ...inBatches([...sums.keys()]).map(unchanged),
  ];
}
