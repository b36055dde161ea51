import type { Command } from 'commander';
import type { ProgramOptions } from '../shared/playbook/api.ts';
import type { Invocation } from '../shared/run/api.ts';
import { quoteWord } from '../shared/utilities/words.ts';
import { misuse } from './flags.ts';
import type { Renderer } from './output/renderer.ts';

/** What `drover retry` hands to the command that it repeats. */
export interface Retry {
  readonly of: Invocation;
  readonly hosts: readonly string[];
  /** In place of the command's own output. */
  readonly renderer?: Renderer | undefined;
}

export interface Origin {
  /** After it has parsed its arguments. */
  readonly command: Command;
  readonly retry?: Retry | undefined;
}

/** Their values may be secrets, so the history does not keep them and `retry` asks for them again. */
export const withheldOptions = [
  '-e, --extra-vars',
  '-a, --args',
  '--content',
  '--ssh-common-args',
  '--ssh-extra-args',
] as const;

export const isWithheld = (name: string): boolean => withheldOptions.some((flags) => flags.endsWith(name));

const notRepeated = ['--stack', '--flush-cache'];

function keySettings({ settings }: ProgramOptions): Invocation['settings'] {
  const { configFile, inventory, runTags, skipTags, connection, remoteUser, become, becomeUser } = settings;
  const chosen = { configFile, inventory, runTags, skipTags, connection, remoteUser, become, becomeUser };
  return Object.fromEntries(Object.entries(chosen).map(([name, value]) => [name, String(value ?? '')]));
}

export function invocationOf(command: Command, program: ProgramOptions): Invocation {
  const options: string[] = [];
  const withheld: Record<string, number> = {};
  for (const option of command.options) {
    const [key, name = ''] = [option.attributeName(), option.long ?? option.short];
    // A hidden option has no effect, or is an alias whose value its original holds.
    if (option.hidden || command.getOptionValueSource(key) !== 'cli' || notRepeated.includes(name)) continue;
    const value: unknown = command.getOptionValue(key);
    const values = [value].flat().map(String);
    const areFiles = name === '--extra-vars' && values.every((written) => written.startsWith('@'));
    if (!areFiles && isWithheld(name)) withheld[name] = values.length;
    else if (option.required) options.push(...values.map((written) => `${name}=${written}`));
    else options.push(...Array<string>(typeof value === 'number' ? value : 1).fill(name));
  }
  const name = command.name().replace(/^drover /, '');
  return { command: name, options, operands: command.args, withheld, cwd: program.cwd, settings: keySettings(program) };
}

export function commandLine({ command, options, operands, withheld }: Invocation): string {
  const hidden = Object.entries(withheld).flatMap(([name, count]) => Array<string>(count).fill(`${name}=...`));
  return ['drover', command, ...operands.map(quoteWord), ...options.map(quoteWord), ...hidden].join(' ');
}

/** The same command line means another run if ansible.cfg or the environment now names other hosts or tasks. */
export function refuseOtherSettings(before: Invocation, now: Invocation): void {
  for (const [name, value] of Object.entries(before.settings)) {
    if (now.settings[name] === value) continue;
    throw misuse(
      `The setting ${name} was "${value}" in that run, and is "${now.settings[name]}" now.`,
      'Put ansible.cfg and the ANSIBLE_ variables back as they were, or start a new run with --limit.',
    );
  }
}
