// Finds the SSH files and collections that a project's text names. It reads text, not values: a path built by a template is not found.
import type { ProgramOptions } from '../../engine/api.ts';
import { userPath } from '../../utilities/files.ts';
import { globFiles } from '../../utilities/glob.ts';

const configOption = /(?:^|[\s"'=])-F\s*\\?["']?([^\s"'\\]+)/g;
const knownHostsOption = /KnownHostsFile[\s=]+((?:\\?["']?[\w~/.%][^\s"'\\]*["']?[ \t]*)+)/gi;
const identityLine = /^[ \t]*IdentityFile[ \t=]+(.+)$/gim;
const includeLine = /^[ \t]*Include[ \t=]+(.+)$/gim;

const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] ?? '');
const words = (texts: readonly string[]) => texts.flatMap((text) => text.match(/[^\s"'\\]+/g) ?? []);

export const mentionsSshArguments = (content: Buffer): boolean =>
  ['ssh_args', 'ssh_common_args', 'ssh_extra_args'].some((name) => content.includes(name));

/** The files of `-F`, in SSH arguments or in a `ProxyCommand`. */
export const sshConfigFiles = (text: string, program: ProgramOptions): string[] =>
  captures(text, configOption).map((path) => userPath(path, program));

export const knownHostsFiles = (text: string, program: ProgramOptions): string[] =>
  words(captures(text, knownHostsOption)).map((path) => userPath(path.replace(/^%d/, '~'), program));

export const identityFiles = (config: string, program: ProgramOptions): string[] =>
  words(captures(config, identityLine)).map((path) => userPath(path, program));

export function includedSshConfigs(config: string, program: ProgramOptions): string[] {
  const inSshFolder = { ...program, cwd: userPath('~/.ssh', program) };
  return words(captures(config, includeLine)).flatMap((pattern) => globFiles(userPath(pattern, inSshFolder)));
}

/** The `ns.name` of everything that could be a collection's module, plugin or role. */
export const collectionNames = (text: string): string[] => text.match(/(?<![\w.])[a-z]\w*\.[a-z]\w*/g) ?? [];
