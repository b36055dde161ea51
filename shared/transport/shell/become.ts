import { DroverError } from '../../utilities/diagnostic.ts';
import { quoteWord, splitWords } from '../../utilities/words.ts';
import { type BecomeSettings, UnreachableError } from '../api.ts';

/** How a shell is started under an account. */
export interface Launch {
  /** For the login shell, which may be csh or fish: one line of plainly quoted words. */
  readonly command: string;
  /** Counts the password prompts in standard error. Undefined if there can be none, so that input need not wait. */
  readonly countPrompts: ((stderr: string) => number) | undefined;
}

const accountFiles = [
  '/etc/passwd /etc/group /etc/login.defs /etc/default/locale /etc/sudoers /etc/sudoers.d /etc/sudoers.d/*',
  '/etc/security/limits.conf /etc/security/limits.d /etc/security/limits.d/* /etc/security/pam_env.conf',
  '/etc/pam.d /etc/pam.d/su* /etc/pam.d/common-* /etc/pam.d/system-auth',
  '/etc/doas.conf /etc/doas.d/* /usr/local/etc/doas.conf /etc/pam.d/doas',
].join(' ');
/** Red Hat's bashrc reads profile.d for every command, and sudo keeps the umask and some variables. */
const everyLogin = '/etc/environment /etc/profile.d /etc/bash.bashrc "$_d_home/.bashrc"';
const profiles = '/etc/profile ~/.bashrc ~/.profile ~/.bash_profile';
const defaultSudoFlags = '-H -S -n';

/** Whether the account's own shell may be started, with its profile. sudo does so only if a flag says so. */
export function runsProfile(become: BecomeSettings | undefined): boolean {
  if (!become) return false;
  if (become.method === 'doas') return !/^(\/\S*\/)?doas$/.test(become.executable ?? 'doas');
  const hasPlainFlags = /^(\s*(-[EHPSkn]+|--preserve-env\S*)(?!\S))*\s*$/.test(become.flags ?? defaultSudoFlags);
  return !(become.method === 'sudo' && hasPlainFlags && /^(\/\S*\/)?sudo$/.test(become.executable ?? 'sudo'));
}

/**
 * The files that a shell looks at before every request, for changes that this executor did not make. `host/fresh.sh`
 * has the rules for those that it did. sshd reads accounts once for a connection.
 */
export const loginFiles = (become: BecomeSettings | undefined, readsAccounts = false): string =>
  [everyLogin, ...(become || readsAccounts ? [accountFiles] : []), ...(runsProfile(become) ? [profiles] : [])].join(
    ' ',
  );

const commandLine = (words: readonly string[]): string => words.map(quoteWord).join(' ');

/** `sudo -i` hands `$name` to a login shell to expand, but not `${name}`. A stray password is skipped, never run. */
const bootstrap = (readyLine: string): string[] => [
  '/bin/sh',
  '-c',
  `echo ${readyLine}; while read -r _d_l; do case \${_d_l} in _d_nl=*) eval "\${_d_l}"; exit;; esac; done`,
];

function withoutNonInteractive(flags: readonly string[]): string[] {
  return flags
    .map((flag) => (/^-[A-Za-z]+$/.test(flag) ? flag.replace(/^(-[ABbEHiKkPSs]*)n/, '$1') : flag))
    .filter((flag) => flag !== '-' && flag !== '--non-interactive');
}

function sudo({ user, password, executable, flags }: BecomeSettings, shell: string[], prompt: string): Launch {
  const program = splitWords(executable ?? 'sudo');
  const given = splitWords(flags ?? defaultSudoFlags);
  if (password === undefined && given.includes('-n')) {
    return { command: commandLine([...program, ...given, '-u', user, ...shell]), countPrompts: undefined };
  }
  const asking = [...withoutNonInteractive(given), ...(given.includes('-S') ? [] : ['-S']), '-p', prompt];
  return {
    command: commandLine([...program, ...asking, '-u', user, ...shell]),
    countPrompts: (stderr) => stderr.split(prompt).length - 1,
  };
}

function su({ user, executable, flags }: BecomeSettings, shell: string[]): Launch {
  if (user.startsWith('-')) throw new DroverError(`"${user}" cannot be the name of a user.`);
  const words = [...splitWords(executable ?? 'su'), ...splitWords(flags ?? ''), user, '-c', commandLine(shell)];
  // su has one try, and a prompt in the host's language: an unfinished line that ends in a colon.
  return { command: commandLine(words), countPrompts: (stderr) => (/[:\uff1a] ?$/.test(stderr) ? 1 : 0) };
}

/** doas reads a password only from a terminal, so it is told not to ask. */
function doas({ user, executable, flags }: BecomeSettings, shell: string[]): Launch {
  const words = [...splitWords(executable ?? 'doas'), ...splitWords(flags ?? ''), '-n', '-u', user, ...shell];
  return { command: commandLine(words), countPrompts: undefined };
}

/** Over SSH the shell is told which login shell came before it, and where that looked for its start-up files. */
export function launch(become: BecomeSettings | undefined, readyLine: string, isLocal = false): Launch {
  const how = launchAs(become, readyLine);
  return isLocal || runsProfile(become) ? how : { ...how, command: `${how.command} sh "$SHELL" "$HOME"` };
}

function launchAs(become: BecomeSettings | undefined, readyLine: string): Launch {
  const shell = bootstrap(readyLine);
  if (!become) return { command: commandLine(shell), countPrompts: undefined };
  if (become.method === 'doas') return doas(become, shell);
  return become.method === 'su' ? su(become, shell) : sudo(become, shell, `[password for ${readyLine}]:`);
}

export function passwordError({ method, password }: BecomeSettings): DroverError {
  return new DroverError(`${password === undefined ? 'Missing' : 'Incorrect'} ${method} password`, {
    remedy: 'Give the password with -K or in ansible_become_password.',
  });
}

/** Why a shell ended, or stalled, before it was ready. */
export function launchError(become: BecomeSettings | undefined, output: string): DroverError {
  const said =
    output
      .replace(/\[password for \S+\]:/g, '')
      .trim()
      .slice(-1000) || 'it printed nothing';
  if (!become) {
    return new UnreachableError(`The login shell did not start /bin/sh: ${said}`, {
      remedy: 'Check that the account may run commands over SSH.',
    });
  }
  if (/must have a tty|must be run from a terminal/.test(said)) {
    return new DroverError(`${become.method} needs a terminal on this host, and Drover uses none: ${said}`, {
      remedy: become.method === 'sudo' ? 'Add "Defaults:USER !requiretty" to sudoers.' : 'Use become_method: sudo.',
    });
  }
  if (become.method === 'doas' && /(Authentication|Authorization) required/.test(said)) {
    return new DroverError(`doas wants a password for ${become.user}, which it reads only from a terminal: ${said}`, {
      remedy: 'Add "nopass" to the rule in doas.conf, or use become_method: sudo.',
    });
  }
  if (/password is required|interactive authentication is required|Authentication failure/i.test(said)) {
    return passwordError(become);
  }
  return new DroverError(`Cannot become ${become.user} with ${become.method}: ${said}`);
}
