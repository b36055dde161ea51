import { dividerOf, printDivider } from '../modules/files/support/sections.ts';
import type { Reply, Target } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import { decodeText } from '../utilities/bytes.ts';
import type { PlainObject } from '../values/plain.ts';
import { ModuleFailure, NotNative, requireSuccess } from './failure.ts';

/** How one script ended. */
export interface Outcome {
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Command {
  readonly script: Script;
  /** By default, the failure quotes the host's complaint. */
  readonly failure?: (outcome: Outcome) => ModuleFailure | NotNative;
}

type Questions<Name extends string> = Readonly<Record<Name, Script | false | undefined>>;

/** Administrators' programs are often missing from an ordinary account's PATH. */
export const withAdminPath = sh`PATH=$PATH:/sbin:/usr/sbin:/usr/local/sbin`;
export const isLinux = sh`[ -d /proc/sys/kernel ]`;
export const runsSystemd = sh`[ -d /run/systemd/system ]`;
export const has = (program: string): Script => sh`command -v ${program} >/dev/null`;

/** The words of an option that is given only if it has a value. */
export const option = (flag: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [flag, String(value)];
export const flag = (name: string, isOn: boolean | undefined): string[] => (isOn ? [name] : []);

export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));
export const joinLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');

const mark = 'outcome-92c4d7';

/**
 * Follows each script's output with a divider and its exit status, and its complaints with a divider. The latter start
 * only with the first complaint, as anything on standard error costs the host a process.
 */
const framed = (scripts: readonly Script[]): Script =>
  Script.lines([
    sh`ended() { rc=$?; printf '\\036%s%s\\037' ${mark} $rc
[ -f /proc/self/fd/2 -a ! -s /proc/self/fd/2 ] || ${printDivider(mark)} >&2; }
${withAdminPath}; ended`,
    ...scripts.map((script) => sh`{ ${script}\n}; ended`),
  ]);

function outcomesIn(reply: Reply, count: number): Outcome[] {
  const [, , ...outputs] = decodeText(requireSuccess(reply).stdout).split(new RegExp(`\x1e${mark}(\\d+)\x1f`));
  const complaints = decodeText(reply.stderr).split(dividerOf(mark)).slice(0, -1);
  // Content can add a divider but never remove one, so the right count proves the right split.
  if (outputs.length !== count * 2 + 1) throw new ModuleFailure('The host gave an answer that cannot be read.');
  return Array.from({ length: count }, (_, index) => ({
    rc: Number(outputs[index * 2 + 1]),
    stdout: outputs[index * 2] ?? '',
    stderr: complaints.at(index - count) ?? '',
  }));
}

/** Runs scripts that change nothing, in one round trip and one shell. One that is left out fails silently. */
export async function ask<Name extends string>(target: Target, questions: Questions<Name>) {
  const names = Object.keys(questions) as Name[];
  const outcomes = await askEach(
    target,
    names.map((name): Script => questions[name] || sh`false`),
  );
  return Object.fromEntries(names.map((name, index) => [name, outcomes[index]])) as Record<Name, Outcome>;
}

/** Likewise for a list. */
export const askEach = async (target: Target, scripts: readonly Script[]): Promise<Outcome[]> =>
  scripts.length > 0 ? outcomesIn(await target.read(sh`export LC_ALL=C\n${framed(scripts)}`), scripts.length) : [];

/** Runs commands in one round trip and one shell, up to the first that fails. */
export async function act(target: Target, commands: readonly Command[], stdin?: Uint8Array): Promise<Outcome[]> {
  if (commands.length === 0) return [];
  const scripts = commands.map(({ script }) => sh`[ "$rc" = 0 ] && { ${script}\n}`);
  const outcomes = outcomesIn(await target.change(framed(scripts), { stdin }), commands.length);
  const index = outcomes.findIndex(({ rc }) => rc !== 0);
  const failed = outcomes[index];
  if (!failed) return outcomes;
  const failure = commands[index]?.failure?.(failed);
  throw failure ?? new ModuleFailure(failed.stderr.trim() || `exit status ${failed.rc}`, { ...failed });
}

/** The `stdout` and `stderr` fields of a result, where there is anything to tell. */
export const spokenFields = (outcomes: readonly Outcome[]): PlainObject => ({
  stdout: outcomes.map(({ stdout }) => stdout).join('') || undefined,
  stderr: outcomes.map(({ stderr }) => stderr).join('') || undefined,
});

export function requireNative(probe: Outcome, module: string, needs: string): void {
  if (probe.rc !== 0) throw new NotNative(`The native ${module} module needs ${needs}.`);
}

export function requireProgram(probe: Outcome, program: string): void {
  if (probe.rc !== 0) throw new ModuleFailure(`Failed to find required executable "${program}" in the host's PATH.`);
}
