// What every command's flags are made with.
import type { EventEmitter } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';
import { parseDuration } from '../shared/utilities/duration.ts';

export interface StackFlags {
  readonly stack?: string;
}

export const misuse = (cause: string, remedy?: string): DroverError =>
  new DroverError(cause, { remedy, exitCode: ExitCode.usage });

/** The end of a command's help. */
export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;

/** For an option that may be given several times. */
export const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export const splitAtCommas = (lists: readonly string[] = []): string[] =>
  lists.flatMap((list) => list.split(',')).map((entry) => entry.trim());

/** Ansible's flags take lists with commas, and may be repeated. */
export const collectList = (written: string, earlier: readonly string[] = []): string[] =>
  splitAtCommas([...earlier, written]);

export const wholeNumber =
  (least: number) =>
  (written: string): number => {
    if (!/^\d+$/.test(written) || Number(written) < least)
      throw new InvalidArgumentError(`Give a whole number from ${least} up.`);
    return Number(written);
  };

export function durationInSeconds(written: string): number {
  const seconds = parseDuration(written);
  if (seconds === undefined) throw new InvalidArgumentError('Give a duration such as 30s, 5m or 1h30m.');
  return seconds;
}

/** Leaves out what is undefined, so that a flag that was not given keeps the configured value. */
export const given = <Flags extends object>(flags: Flags): Partial<Flags> =>
  Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined)) as Partial<Flags>;

/** Another spelling of an option, left out of the help. */
export function addAlias(command: Command, flags: string, original: string): Command {
  const alias = new Option(flags).hideHelp();
  return command
    .addOption(alias)
    .on(`option:${alias.name()}`, (value) => (command as unknown as EventEmitter).emit(`option:${original}`, value));
}

export const addStackOption = (command: Command): Command =>
  command.option('--stack <name>', 'use this deployed stack (default: $DROVER_STACK, else this machine)');

/** A mistake in the flags exits with 2. Subcommands that are added later inherit this. */
export const exitAsAnsibleDoes = (command: Command): Command =>
  command.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
