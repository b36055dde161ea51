import { flag, option } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { type Account, type Group, isNumeric, loginDefault, type Shadow } from './accounts.ts';

export const userOptions = {
  name: { required: true, aliases: ['user'] },
  state: { default: 'present', choices: ['absent', 'present'] },
  uid: { type: 'int' },
  uid_min: { type: 'int' },
  uid_max: { type: 'int' },
  non_unique: { type: 'bool', default: false },
  group: {},
  groups: { type: 'list', elements: 'str' },
  append: { type: 'bool', default: false },
  comment: {},
  home: { type: 'path' },
  create_home: { type: 'bool', default: true, aliases: ['createhome'] },
  move_home: { type: 'bool', default: false },
  skeleton: {},
  umask: {},
  shell: { type: 'path' },
  system: { type: 'bool', default: false },
  seuser: {},
  local: { type: 'bool', default: false },
  force: { type: 'bool', default: false },
  remove: { type: 'bool', default: false },
  expires: { type: 'float' },
  password: { noLog: true },
  update_password: { default: 'always', choices: ['always', 'on_create'] },
  password_lock: { type: 'bool' },
  password_expire_min: { type: 'int' },
  password_expire_max: { type: 'int' },
  password_expire_warn: { type: 'int' },
  password_expire_account_disable: { type: 'int' },
  generate_ssh_key: { type: 'bool', default: false },
  ssh_key_bits: { type: 'int' },
  ssh_key_type: { default: 'rsa' },
  ssh_key_file: { type: 'path' },
  ssh_key_comment: {},
  ssh_key_passphrase: { noLog: true },
  // These mean something only on systems other than Linux, which go to the bridge.
  authorization: {},
  hidden: { type: 'bool' },
  login_class: {},
  profile: {},
  role: {},
} as const;

export type UserArguments = ArgumentsOf<typeof userOptions>;

export interface UserState {
  readonly account: Account | undefined;
  readonly shadow: Shadow | undefined;
  /** The groups that the arguments name, the account's namesake, and those that list it as a member. */
  readonly groups: readonly Group[];
}

export interface UserDecision {
  /** Without the account's name. */
  readonly command: string[] | undefined;
  /** The hash to store. It is kept out of the command, which other users of the host can see. */
  readonly password: string | undefined;
  /** The account has no shadow entry and gets none, so, as in Ansible, its password has no age to limit. */
  readonly isAgeless?: boolean;
}

export const supplementaryNames = ({ groups = [] }: UserArguments): string[] =>
  groups.flatMap((entry) => entry.split(',').map((name) => name.trim())).filter(Boolean);

function requireGroup(name: string, { groups }: UserState): Group {
  const found =
    groups.find((group) => (isNumeric(name) ? group.gid === Number(name) : group.name === name)) ??
    groups.find((group) => group.name.toLowerCase() === name.toLowerCase());
  if (!found) throw new ModuleFailure(`Group ${name} does not exist`);
  return found;
}

const supplementaryGroups = (args: UserArguments, state: UserState): string[] => [
  ...new Set(supplementaryNames(args).map((name) => requireGroup(name, state).name)),
];

const secondsPerDay = 86_400;
const expiryDay = (seconds: number) => (seconds < 0 ? -1 : Math.floor(seconds / secondsPerDay));

function expiryOption(seconds: number | undefined): string[] {
  if (seconds === undefined) return [];
  const date = new Date(seconds * 1000);
  if (Number.isNaN(date.getTime())) throw new ModuleFailure(`Invalid value for 'expires' ${seconds}: out of range`);
  return ['-e', seconds < 0 ? '' : date.toISOString().replace(/T.*/, '')];
}

const storedPassword = ({ password, password_lock }: UserArguments) =>
  password !== undefined && password_lock ? `!${password}` : password;

function creation(args: UserArguments, state: UserState): UserDecision {
  if (args.group !== undefined) requireGroup(args.group, state);
  const hasNamesake = state.groups.some(({ name }) => name === args.name);
  const home = ['-m', ...option('-k', args.skeleton), ...loginDefault('UMASK', args.umask)];
  const command = [
    'useradd',
    ...option('-u', args.uid),
    ...flag('-o', args.uid !== undefined && args.non_unique),
    ...option('-Z', args.seuser),
    ...(args.group === undefined ? flag('-N', hasNamesake) : ['-g', args.group]),
    ...option('-G', supplementaryGroups(args, state).join(',') || undefined),
    ...option('-c', args.comment),
    ...option('-d', args.home),
    ...option('-s', args.shell),
    ...expiryOption(args.expires),
    ...option('-f', args.password_expire_account_disable),
    ...(args.create_home ? home : ['-M']),
    ...flag('-r', args.system),
    ...loginDefault('UID_MIN', args.uid_min),
    ...loginDefault('UID_MAX', args.uid_max),
  ];
  return { command, password: storedPassword(args) };
}

function membershipOptions(args: UserArguments, state: UserState, { name }: Account): string[] {
  if (args.groups === undefined) return [];
  const wanted = supplementaryGroups(args, state);
  const current = state.groups.filter(({ members }) => members.includes(name)).map((group) => group.name);
  const lacks = wanted.some((group) => !current.includes(group));
  const exceeds = !args.append && current.some((group) => !wanted.includes(group));
  return lacks || exceeds ? [...flag('-a', args.append), '-G', wanted.join(',')] : [];
}

const ifOther = <T>(wanted: T | undefined, current: T | undefined) => (wanted === current ? undefined : wanted);

function modification(args: UserArguments, state: UserState, account: Account): UserDecision {
  const { shadow } = state;
  const hash = account.password.length > 1 ? account.password : (shadow?.password ?? '');
  const unlocked = (text: string) => text.replace(/^!+/, '');
  const setsPassword =
    args.update_password === 'always' && args.password !== undefined && unlocked(args.password) !== unlocked(hash);
  const lock = setsPassword ? undefined : ifOther(args.password_lock, hash.startsWith('!'));
  const uid = ifOther(args.uid, account.uid);
  const home = ifOther(args.home, account.home);
  const gid = args.group === undefined ? undefined : requireGroup(args.group, state).gid;
  // Without a shadow entry, even "never" differs: usermod then makes the entry.
  const expiryDiffers = args.expires !== undefined && expiryDay(args.expires) !== (shadow?.expires ?? 0);
  const options = [
    ...option('-u', uid),
    ...flag('-o', uid !== undefined && args.non_unique),
    ...option('-g', ifOther(gid, account.gid)),
    ...membershipOptions(args, state, account),
    ...option('-c', ifOther(args.comment, account.comment)),
    ...option('-d', home),
    ...flag('-m', home !== undefined && args.move_home),
    ...option('-s', ifOther(args.shell, account.shell)),
    ...(expiryDiffers ? expiryOption(args.expires) : []),
    ...option('-f', args.password_expire_account_disable),
    ...(lock === undefined ? [] : [lock ? '-L' : '-U']),
  ];
  const command = options.length > 0 ? ['usermod', ...options] : undefined;
  const getsShadow = expiryDiffers || args.password_expire_account_disable !== undefined || setsPassword;
  return { command, password: setsPassword ? storedPassword(args) : undefined, isAgeless: !shadow && !getsShadow };
}

export function decideUser(args: UserArguments, state: UserState): UserDecision {
  const { account } = state;
  if (args.state === 'present') return account ? modification(args, state, account) : creation(args, state);
  return {
    command: account && ['userdel', ...flag('-f', args.force), ...flag('-r', args.remove)],
    password: undefined,
  };
}

/** The options of `chage` for the limits that differ. */
export const agingOptions = (args: UserArguments, shadow: Shadow | undefined): string[] => [
  ...option('-m', ifOther(args.password_expire_min, shadow?.min)),
  ...option('-M', ifOther(args.password_expire_max, shadow?.max)),
  ...option('-W', ifOther(args.password_expire_warn, shadow?.warn)),
];

const digestLengths: Readonly<Record<string, number>> = { 1: 22, 5: 43, 6: 86 };

export function looksHashed(password: string): boolean {
  if (['', '*', '!', '*************'].includes(password)) return true;
  if (/[:*!]/.test(password)) return false;
  const [, scheme, ...rest] = password.split('$');
  if (scheme === undefined) return password.length === 13;
  const digest = rest.at(-1);
  return (
    digest !== undefined && /^[a-z\d./=]*$/i.test(digest) && (digestLengths[scheme] ?? digest.length) === digest.length
  );
}
