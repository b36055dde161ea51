// What the history keeps of a call, and how `retry` makes a call of that again.
import type { Backend, RunDraft } from '../backend/backend.ts';
import { allOptions, commandOptions, longFlag, type OptionSpec, type RunCommand } from '../config/run-options.ts';
import type { ProgramOptions } from '../engine/api.ts';
import type { Invocation, RunRecord } from '../run/api.ts';
import { readHostsToRetry } from '../run/history.ts';
import { misuse } from '../utilities/diagnostic.ts';
import { isFolder } from '../utilities/files.ts';
import { quoteWord } from '../utilities/words.ts';
import type { Call, Caller, HeldValues, Options } from './api.ts';
import { draftOf } from './drafts.ts';
import { starterOf } from './history.ts';

const specs = Object.entries<OptionSpec>(allOptions) as [keyof typeof allOptions, OptionSpec][];

/** The names under which the history counts them. Those with a flag can be given again at a terminal. */
const heldNames = {
  variables: '--extra-vars',
  moduleArguments: '--args',
  password: 'password',
  becomePassword: 'becomePassword',
  vaultPasswords: 'vaultPasswords',
} as const satisfies Record<keyof HeldValues, string>;

/** How many values there are of each option that may hold a secret. */
function countSecrets(options: Options): Record<string, number> {
  const counts: Record<string, number> = {};
  function count(name: string, value: unknown): void {
    const { length } = [value ?? []].flat();
    if (length > 0) counts[name] = (counts[name] ?? 0) + length;
  }
  for (const [name, spec] of specs) if (spec.history === 'withheld') count(longFlag(spec), options[name]);
  for (const [name, shown] of Object.entries(heldNames)) count(shown, options[name as keyof HeldValues]);
  return counts;
}

function keySettings({ settings }: ProgramOptions): Invocation['settings'] {
  const { configFile, inventory, runTags, skipTags, connection, remoteUser, become, becomeUser } = settings;
  const chosen = { configFile, inventory, runTags, skipTags, connection, remoteUser, become, becomeUser };
  return Object.fromEntries(Object.entries(chosen).map(([name, value]) => [name, String(value ?? '')]));
}

function invocationOf({ command, operands, options }: Call, program: ProgramOptions): Invocation {
  const areFiles = options.extraVars?.every((written) => written.startsWith('@'));
  const kept = specs.filter(
    ([name, { history }]) => options[name] !== undefined && (!history || (name === 'extraVars' && areFiles)),
  );
  const values = Object.fromEntries(kept.map(([name]) => [name, options[name]]));
  const withheld = countSecrets(areFiles ? { ...options, extraVars: undefined } : options);
  return { command, operands, values, withheld, cwd: program.cwd, settings: keySettings(program) };
}

/** A run that can be retried. */
export async function requestOf(call: Call, caller: Caller): Promise<RunDraft> {
  const draft = await draftOf(call, caller);
  return { ...draft, invocation: invocationOf(call, draft.program) };
}

/** Release 0.1.0 stored words such as `--forks=5`, one for each value. */
function valuesOf({ values, options: words = [] }: Invocation): Options {
  if (values) return values;
  const entries = specs.flatMap(([name, spec]) => {
    const flag = longFlag(spec);
    const given = words.filter((word) => word.split('=')[0] === flag).map((word) => word.slice(flag.length + 1));
    const [first] = given;
    const number = Number(first);
    const byKind = {
      flag: true,
      level: given.length,
      count: number,
      seconds: number,
      name: first,
      text: first,
      names: given,
      commaList: given,
    };
    return first === undefined ? [] : [[name, byKind[spec.kind]]];
  });
  return Object.fromEntries(entries);
}

function wordsOf(spec: OptionSpec, value: unknown): string[] {
  const flag = longFlag(spec);
  if (spec.kind === 'flag') return value === !flag.startsWith('--no-') ? [flag] : [];
  if (spec.kind === 'level') return Array<string>(Number(value ?? 0)).fill(flag);
  return [value ?? []].flat().map((each) => `${flag}=${each}`);
}

export function commandLine(invocation: Invocation): string {
  const { command, operands, withheld } = invocation;
  const values = valuesOf(invocation);
  const words = [...operands, ...specs.flatMap(([name, spec]) => wordsOf(spec, values[name]))];
  const hidden = Object.entries(withheld).flatMap(([name, count]) => Array<string>(count).fill(`${name}=...`));
  return ['drover', command, ...words.map(quoteWord), ...hidden].join(' ');
}

export interface Retry {
  readonly call: Call;
  readonly of: Invocation;
  readonly hosts: readonly string[];
  readonly warning: string | undefined;
}

function repeatable(record: RunRecord, hosts: readonly string[], stack: string | undefined): Invocation {
  const { id, invocation, title } = record;
  const further = `--limit ${quoteWord(hosts.join(','))}${stack ? ` --stack ${stack}` : ''}`;
  if (!invocation) {
    throw misuse(
      `Run ${id} was started by ${starterOf(record)} without a command line that could be repeated.`,
      `In its project, run this with its inventory and variables: drover ${title} ${further}`,
    );
  }
  if (!Object.hasOwn(commandOptions, invocation.command))
    throw misuse(`This release has no command "${invocation.command}".`, 'Upgrade Drover.');
  if (isFolder(invocation.cwd)) return invocation;
  throw misuse(
    `Run ${id} was started in ${invocation.cwd}, which is not on this machine.`,
    `In its project, run: ${commandLine(invocation)} ${further}`,
  );
}

/** Each value that the history does not keep must be given again, and nothing may be added. */
function checkGivenAgain(id: string, invocation: Invocation, again: Options): void {
  const counts = countSecrets(again);
  for (const name of Object.keys({ ...invocation.withheld, ...counts })) {
    const wanted = invocation.withheld[name] ?? 0;
    // A program gives all its variables as one object.
    const isObject = name === heldNames.variables && again.variables !== undefined;
    const given = counts[name] ?? 0;
    if (given === wanted || (isObject && given < wanted)) continue;
    const was = `Run ${id} was: ${commandLine(invocation)}`;
    const extra = wanted === 0 ? name : isObject && 'extraVarsFiles';
    if (extra) throw misuse(was, `A retry repeats it as it was. Leave out ${extra}, or start a new run.`);
    const taker = name.startsWith('-') ? '"drover retry"' : "the library's retry";
    const same = wanted === 1 ? 'value' : `${wanted} values`;
    throw misuse(
      was,
      `The history keeps no value of ${name}, as it may be a secret. Give the same ${same} to ${taker}.`,
    );
  }
}

/** Undefined if all went well. `again` holds the values that the history does not keep. */
export async function planRetry(
  { ports, stack }: Backend,
  record: RunRecord,
  again: Options,
): Promise<Retry | undefined> {
  const { id, end } = record;
  if (!end) throw misuse(`Run ${id} is not over.`, 'Use "drover watch", "resume" or "cancel" first.');
  const hosts = await readHostsToRetry(ports, id);
  if (hosts.length === 0 && end.verdict === 'ok') return undefined;
  if (hosts.length === 0)
    throw misuse(`No host failed in run ${id}, which ended as "${end.verdict}".`, 'Start it anew.');
  const of = repeatable(record, hosts, stack);
  checkGivenAgain(id, of, again);
  const kept = valuesOf(of);
  const options = { ...again, ...kept, extraVars: [...(kept.extraVars ?? []), ...(again.extraVars ?? [])], stack };
  const warning =
    end.verdict === 'error'
      ? `Run ${id} ended with an error, so the hosts of its later plays may be unknown.`
      : undefined;
  return { call: { command: of.command as RunCommand, operands: of.operands, options }, of, hosts, warning };
}

/** The same call means another run if ansible.cfg or the environment now names other hosts or tasks. */
export async function retryRequestOf({ call, of, hosts, warning }: Retry, caller: Caller): Promise<RunDraft> {
  if (warning) caller.warn(warning);
  const draft = await requestOf(call, { ...caller, cwd: of.cwd });
  const now = keySettings(draft.program);
  for (const [name, value] of Object.entries(of.settings)) {
    if (now[name] === value) continue;
    throw misuse(
      `The setting ${name} was "${value}" in that run, and is "${now[name]}" now.`,
      'Put ansible.cfg and the ANSIBLE_ variables back as they were, or start a new run with --limit.',
    );
  }
  return { ...draft, onlyHosts: hosts, title: `${draft.title} (retry)` };
}
