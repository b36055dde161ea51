import { type Command, Option } from 'commander';
import { commandOptions, type OptionTable, type RunCommand, runOptionsOf } from '../shared/config/run-options.ts';
import type { Caller, Options } from '../shared/requests/api.ts';
import { addOptions, exitAsAnsibleDoes } from './flags.ts';
import { argumentsFor } from './linked.ts';
import { warn } from './output/terminal.ts';
import { prompt } from './prompt.ts';

export const terminalCaller = (): Caller => ({
  cwd: process.cwd(),
  env: { ...process.env } as Record<string, string>,
  warn,
  prompt,
});

export const stackConfigFile = (): string => process.env.DROVER_CONFIG || 'drover.yml';

/** Files travel over the shell's own channel, so there is no program to give these to. */
const unusedArguments = (program: string): Option =>
  new Option(`--${program}-extra-args <arguments>`)
    .hideHelp()
    .argParser(() => warn(`--${program}-extra-args has no effect: Drover sends files without ${program}.`));

/** The flags of every command that reaches hosts. */
export const addRunOptions = (command: Command, options: OptionTable): Command =>
  exitAsAnsibleDoes(addOptions(command, options).addOption(unusedArguments('scp')).addOption(unusedArguments('sftp')));

/** Adds the options of a command that starts a run, and parses its arguments. */
export function parseCall<Flags extends Options>(name: RunCommand, command: Command, argv: string[]) {
  addRunOptions(addOptions(command, commandOptions[name]), runOptionsOf(name)).parse(argumentsFor(command, argv), {
    from: 'user',
  });
  return { command: name, operands: command.args, options: command.opts<Flags>() };
}
