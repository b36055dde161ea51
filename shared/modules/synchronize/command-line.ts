// The task's arguments, and the rsync command that they stand for.
import { flag } from '../../host/commands.ts';
import type { Report } from '../../host/plan.ts';
import { quoteWord, splitWords } from '../../utilities/words.ts';
import type { ArgumentsOf } from '../arguments.ts';

export const synchronizeOptions = {
  src: {},
  dest: {},
  mode: { default: 'push', choices: ['pull', 'push'] },
  archive: { type: 'bool', default: true },
  recursive: { type: 'bool' },
  links: { type: 'bool' },
  perms: { type: 'bool' },
  times: { type: 'bool' },
  owner: { type: 'bool' },
  group: { type: 'bool' },
  dirs: { type: 'bool', default: false },
  delete: { type: 'bool', default: false },
  checksum: { type: 'bool', default: false },
  compress: { type: 'bool', default: true },
  copy_links: { type: 'bool', default: false },
  existing_only: { type: 'bool', default: false },
  delay_updates: { type: 'bool', default: true },
  partial: { type: 'bool', default: false },
  link_dest: { type: 'list', elements: 'str' },
  rsync_opts: { type: 'list', elements: 'str' },
  rsync_path: {},
  rsync_timeout: { type: 'int', default: 0 },
  dest_port: { type: 'int' },
  private_key: {},
  set_remote_user: { type: 'bool', default: true },
  use_ssh_args: { type: 'bool', default: false },
  verify_host: { type: 'bool', default: false },
  ssh_connection_multiplexing: { type: 'bool', default: false },
} as const;

export type SynchronizeArguments = ArgumentsOf<typeof synchronizeOptions>;

export const changedMark = '<<CHANGED>>';
export const outputFormat = `--out-format=${changedMark}%i %n%L`;

const partsOfArchive = ['recursive', 'links', 'perms', 'times', 'owner', 'group'] as const;

/** The options that say what is transferred, in the order in which Ansible gives them. `rsync_opts` come later, and win. */
export function transferWords(args: SynchronizeArguments, isDryRun: boolean): string[] {
  const parts = partsOfArchive.filter((part) => args[part] === !args.archive);
  return [
    ...(args.delay_updates ? ['--delay-updates', '-F'] : []),
    ...flag('--compress', args.compress),
    ...flag(`--timeout=${args.rsync_timeout}`, args.rsync_timeout > 0),
    ...flag('--dry-run', isDryRun),
    ...flag('--delete-after', args.delete),
    ...flag('--existing', args.existing_only),
    ...flag('--checksum', args.checksum),
    ...flag('--copy-links', args.copy_links),
    ...flag('--archive', args.archive),
    ...parts.map((part) => (args.archive ? `--no-${part}` : `--${part}`)),
    ...flag('--dirs', args.dirs),
  ];
}

/** Ansible joins `rsync_opts` with spaces and splits the whole as a shell would, so one entry may hold several words. */
export const usersWords = ({ rsync_opts = [], partial, link_dest = [] }: SynchronizeArguments): string[] => [
  ...splitWords(rsync_opts.join(' ')),
  ...flag('--partial', partial),
  ...(link_dest.length > 0 ? ['-H', '-vv', ...link_dest.map((path) => `--link-dest=${path}`)] : []),
];

export const shownCommand = (words: readonly string[]): string =>
  words.map((word) => word.replace(/(?<=^--[\w-]+=).+|^[^-].*/s, quoteWord)).join(' ');

export function reportOf(output: string, changed: boolean, cmd: string): Report {
  const stdout_lines = output.split('\n').filter((line) => line !== '');
  return { changed, result: { msg: output, rc: 0, cmd, stdout_lines }, diff: () => ({ prepared: output }) };
}

/** As in `user@host:path`. */
export function remotePath(user: string | undefined, host: string, path: string): string {
  const login = user ? `${user}@` : '';
  if (path.startsWith('rsync://') || /@.*:/.test(path)) return path;
  if (path.includes(':')) return login + path;
  return host.includes(':') ? `[${login}${host}]:${path}` : `${login}${host}:${path}`;
}
