// What differs when the program stands in for one of Ansible's.
import { type Command, Option } from 'commander';
import { startingLink } from './startup/links.ts';

/** A command's name in its help and its errors. */
export const programName = (command: string): string => startingLink()?.name ?? `drover ${command}`;

/** Ansible takes any start of a long flag that only one flag has, such as `--syntax` or `--extra-var`. */
function withWholeFlags(program: Command, words: readonly string[]): string[] {
  const whole = [...words];
  let command = program;
  for (let index = 0; index < whole.length && whole[index] !== '--'; index++) {
    const word = whole[index] ?? '';
    const [, written = '', value] = /^(-[^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (written === '') command = command.commands.find((each) => each.name() === word) ?? command;
    const { options } = command;
    const started = /^--./.test(written) ? options.filter(({ long }) => long?.startsWith(written)) : [];
    // A hidden option is another spelling of a shown one.
    const shown = started.filter(({ hidden }) => !hidden);
    const [only, another] = shown.length > 0 ? shown : started;
    const option = options.find(({ long, short }) => long === written || short === written) ?? (!another && only);
    if (!option) continue;
    whole[index] = value === undefined ? (option.long ?? word) : `${option.long}=${value}`;
    if (option.required && value === undefined) index++;
  }
  return whole;
}

/** The arguments for the command to parse. */
export function argumentsFor(command: Command, words: readonly string[]): readonly string[] {
  if (!startingLink()) return words;
  // For the help alone: the launcher has answered it before a command is loaded.
  command.addOption(new Option('--version', 'show the version'));
  return withWholeFlags(command, words);
}
