// What every command's flags are made with.
import type { EventEmitter } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  longFlag,
  type OptionSpec,
  type OptionTable,
  type OptionValues,
  stackOptions,
} from '../shared/config/run-options.ts';
import { misuse } from '../shared/utilities/diagnostic.ts';
import { parseDuration } from '../shared/utilities/duration.ts';
import { splitAtCommas } from '../shared/utilities/words.ts';

export type StackFlags = OptionValues<typeof stackOptions>;

/** The end of a command's help. */
export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;

/** For an option that may be given several times. */
export const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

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

/** Another spelling of an option, left out of the help. */
function addAlias(command: Command, flags: string, original: string): void {
  const alias = new Option(flags).hideHelp();
  command
    .addOption(alias)
    .on(`option:${alias.name()}`, (value) => (command as unknown as EventEmitter).emit(`option:${original}`, value));
}

function optionOf(spec: OptionSpec): Option {
  const { kind, flag, help, choices, least = 0 } = spec;
  const option = new Option(flag, help);
  if (choices) return option.choices(choices);
  if (kind === 'names') return option.argParser(collect);
  if (kind === 'commaList') return option.argParser(collectList);
  if (kind === 'count') return option.argParser(wholeNumber(least));
  if (kind === 'seconds') return option.argParser(durationInSeconds);
  if (kind === 'level') return option.argParser((_, level: number = 0) => level + 1);
  if (!spec.isSingle) return option;
  return option.argParser((value, earlier) => {
    if (earlier === undefined) return value;
    throw misuse(`${longFlag(spec)} can be given only once.`, 'Upload a folder, or run the command again.');
  });
}

export function addOptions(command: Command, table: OptionTable): Command {
  for (const spec of Object.values(table)) {
    const option = optionOf(spec);
    command.addOption(option);
    // A flag that was not given must not override a trigger's own setting.
    if (option.negate) command.setOptionValue(option.attributeName(), undefined);
    if (spec.alias) addAlias(command, spec.alias, option.name());
  }
  return command;
}

export const addStackOption = (command: Command): Command => addOptions(command, stackOptions);

/** A mistake in the flags exits with 2. Subcommands that are added later inherit this. */
export const exitAsAnsibleDoes = (command: Command): Command =>
  command.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
