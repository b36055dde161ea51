import { type Command, Option } from 'commander';
import { expandPath } from '../shared/config/option.ts';
import type { Settings } from '../shared/config/settings.ts';
import type { ProgramOptions } from '../shared/playbook/api.ts';
import {
  addAlias,
  addStackOption,
  collect,
  durationInSeconds,
  exitAsAnsibleDoes,
  given,
  type StackFlags,
  wholeNumber,
} from './flags.ts';
import { addInventoryOptions, currentSurroundings, type InventoryFlags, readInventoryOptions } from './options.ts';
import { warn } from './output/terminal.ts';
import { prompt } from './prompt.ts';
import { type Caller, readPasswordFile, type Surroundings } from './secrets.ts';

export interface RunFlags extends InventoryFlags, StackFlags {
  readonly check?: boolean;
  readonly diff?: boolean;
  readonly forks?: number;
  readonly flushCache?: boolean;
  readonly modulePath?: readonly string[];
  readonly connection?: string;
  readonly user?: string;
  readonly privateKey?: string;
  readonly timeout?: number;
  readonly wait?: number;
  readonly lock?: boolean;
  readonly lockTimeout?: number;
  readonly sshCommonArgs?: string;
  readonly sshExtraArgs?: string;
  readonly askPass?: boolean;
  readonly connectionPasswordFile?: string;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly becomeMethod?: string;
  readonly askBecomePass?: boolean;
  readonly becomePasswordFile?: string;
}

/** Files travel over the shell's own channel, so there is no program to give these to. */
const unusedArguments = (program: string): Option =>
  new Option(`--${program}-extra-args <arguments>`)
    .hideHelp()
    .argParser(() => warn(`--${program}-extra-args has no effect: Drover sends files without ${program}.`));

/** The flags of every command that reaches hosts. */
export function addRunOptions(command: Command): Command {
  addStackOption(addInventoryOptions(command))
    .option('-C, --check', 'change nothing; say what would change')
    .option('-D, --diff', 'show how files change')
    .option('-f, --forks <count>', 'at most this many hosts at once (default: all)', wholeNumber(1))
    .option('--flush-cache', 'forget the cached facts of all hosts first')
    .option('-M, --module-path <folders>', 'look for modules here first', collect)
    .option('-c, --connection <kind>', 'ssh or local')
    .option('-u, --user <name>', 'log in as this user')
    .option('--private-key <file>', 'log in with this key')
    .option('-T, --timeout <seconds>', 'how long to wait for a connection', wholeNumber(1))
    .option('--wait <duration>', 'keep trying hosts that are still booting, such as for 5m', durationInSeconds)
    .option('--no-lock', 'neither take nor heed the locks that keep two runs off one host')
    .option(
      '--lock-timeout <duration>',
      'fail a host that another run holds for this long (default: 5m)',
      durationInSeconds,
    )
    .option('--ssh-common-args <arguments>', "ssh's arguments, such as -J or -F")
    .option('--ssh-extra-args <arguments>', 'further arguments of ssh')
    .option('-k, --ask-pass', 'ask for the login password')
    .option('--connection-password-file <file>', 'a file or script that gives the login password')
    .option('-b, --become', 'run tasks as another user')
    .option('--become-user <name>', 'that user (default: root)')
    .option('--become-method <name>', 'sudo or su')
    .option('-K, --ask-become-pass', 'ask for the password of sudo or su')
    .option('--become-password-file <file>', 'a file or script that gives that password')
    .addOption(unusedArguments('scp'))
    .addOption(unusedArguments('sftp'));
  addAlias(command, '--key-file <file>', 'private-key');
  addAlias(command, '--conn-pass-file <file>', 'connection-password-file');
  addAlias(command, '--become-pass-file <file>', 'become-password-file');
  return exitAsAnsibleDoes(command);
}

function settingsOf(flags: RunFlags, configured: Settings, { cwd, env }: Surroundings): Settings {
  const path = (written: string): string => expandPath(written, cwd, env);
  const modulePaths = (flags.modulePath ?? []).flatMap((folders) => folders.split(':')).map(path);
  const { connection, timeout, sshCommonArgs, sshExtraArgs, askPass, become, becomeUser, becomeMethod, forks } = flags;
  return {
    ...configured,
    ...given({ connection, timeout, sshCommonArgs, sshExtraArgs, askPass, become, becomeUser, becomeMethod, forks }),
    ...given({
      checkMode: flags.check,
      diffMode: flags.diff,
      remoteUser: flags.user,
      privateKeyFile: flags.privateKey && path(flags.privateKey),
      becomeAskPass: flags.askBecomePass,
      connectionPasswordFile: flags.connectionPasswordFile,
      becomePasswordFile: flags.becomePasswordFile,
    }),
    library: [...modulePaths, ...configured.library],
  };
}

export type RunOptions = Omit<ProgramOptions, 'source'>;
type Passwords = Pick<ProgramOptions, 'connectionPassword' | 'becomePassword'>;

async function readPasswords(settings: Settings, caller: Caller): Promise<Passwords> {
  const fromFile = async (file: string | undefined): Promise<string | undefined> =>
    file === undefined ? undefined : (await readPasswordFile(file, caller)).toString();
  const connectionPassword = settings.askPass
    ? await caller.prompt('SSH password: ', { echo: false })
    : await fromFile(settings.connectionPasswordFile);
  if (!settings.becomeAskPass)
    return { connectionPassword, becomePassword: await fromFile(settings.becomePasswordFile) };
  const question = settings.askPass ? 'BECOME password[defaults to SSH password]: ' : 'BECOME password: ';
  const typed = await caller.prompt(question, { echo: false });
  return { connectionPassword, becomePassword: typed || (settings.askPass ? connectionPassword : undefined) };
}

/** `connects`: false for a listing, which needs no login password. */
export async function readRunOptions(
  flags: RunFlags,
  connects = true,
  caller: Caller = { ...currentSurroundings(), warn, prompt },
): Promise<RunOptions> {
  const { loader: _, ...options } = await readInventoryOptions(flags, caller.warn, caller);
  const settings = settingsOf(flags, options.settings, options);
  const locking = { lock: flags.lock, lockTimeoutSeconds: flags.lockTimeout };
  return {
    ...options,
    ...locking,
    settings,
    waitSeconds: flags.wait,
    ...(connects ? await readPasswords(settings, caller) : {}),
  };
}
