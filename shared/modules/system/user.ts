import type { Reader } from '../../host/api.ts';
import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { folderOf, operand, withoutTrailingSlash } from '../../host/files/names.ts';
import type { Outcome } from '../../host/outcome.ts';
import { type Command, lastOutcome, type Plan, type Report, spokenFields, withPreview } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import {
  type Account,
  hasShadowTools,
  lookUp,
  parseAccount,
  parseGroups,
  parseShadow,
  shadowTools,
} from './accounts.ts';
import { homeCommand, planSshKey } from './user-home.ts';
import {
  agingOptions,
  decideUser,
  looksHashed,
  supplementaryNames,
  type UserArguments,
  type UserDecision,
  type UserState,
  userOptions,
} from './user-plan.ts';

function checkArguments(args: UserArguments, context: PlanContext): void {
  const { local, password, ssh_key_passphrase } = args;
  if (local) throw new NotNative('The native user module does not support "local: true".');
  // These travel as lines, where a line break would begin another account's entry.
  if (/[:\n\0]/.test(password ?? '')) throw new ModuleFailure('A password hash cannot hold a colon or a line break.');
  if (/[\r\n]/.test(ssh_key_passphrase ?? '')) throw new ModuleFailure('ssh_key_passphrase cannot hold a line break.');
  if (args.append && !args.groups) {
    context.warn("'append' is set, but no 'groups' are specified. Use 'groups' for appending new groups.");
  }
  if (password === undefined || looksHashed(password)) return;
  context.warn(
    "The input password appears not to have been hashed. The 'password' argument must be encrypted for this module to work properly.",
  );
}

const shadowArguments = [
  'password',
  'password_lock',
  'expires',
  'password_expire_min',
  'password_expire_max',
  'password_expire_warn',
  'password_expire_account_disable',
] as const;

async function readUser(args: UserArguments, target: Reader): Promise<UserState & { hasHome: boolean }> {
  const { name, group, home } = args;
  const named = [...(group === undefined ? [] : [group]), ...supplementaryNames(args)];
  const homeInEntry = sh`{ entry=\${entry%:*}; [ -e "\${entry##*:}" ]; }`;
  const questions = {
    tools: sh`${hasShadowTools} && ${has('chpasswd')}`,
    account: sh`entry=$(${lookUp('passwd', name)}) && printf '%s\\n' "$entry"`,
    // A directory service may answer for a name and yet list nothing, so both are asked.
    named: named.length > 0 ? sh`getent -- group ${named} ${name}` : sh`[ -z "$entry" ] && getent -- group ${name}`,
    all: args.groups && sh`getent group`,
    shadow: shadowArguments.some((key) => args[key] !== undefined) && lookUp('shadow', name),
    home: home === undefined ? homeInEntry : sh`[ -e ${home} ]`,
  };
  const found = await ask(target, questions, { printsText: true });
  requireNative(found.tools, 'user', shadowTools);
  return {
    account: parseAccount(found.account),
    shadow: parseShadow(found.shadow),
    groups: [...parseGroups(found.named), ...parseGroups(found.all)],
    hasHome: found.home.rc === 0,
  };
}

/** A confined `chpasswd` that may not read its input sets nothing and succeeds, so under SELinux the result is read back. */
const setPassword = (name: string) => sh`if [ ! -e /sys/fs/selinux/enforce ]; then chpasswd -e; else
IFS= read -r wanted && printf '%s\\n' "$wanted" | chpasswd -e &&
case $(${lookUp('shadow', name)} || ${lookUp('passwd', name)}) in "$wanted":*) ;; *) echo 'chpasswd did not set the password.' >&2; false;; esac
fi`;

function accountCommands(args: UserArguments, { command, password }: UserDecision, aging: string[]): Command[] {
  const { name, home } = args;
  const needsParent = command?.[0] === 'useradd' && args.create_home && home;
  const scripts = [
    needsParent && sh`mkdir -p ${operand(folderOf(withoutTrailingSlash(home)))}`,
    command && sh`${command} -- ${name} </dev/null`,
    password !== undefined && setPassword(name),
    aging.length > 0 && sh`chage ${aging} -- ${name}`,
  ];
  const failure = ({ rc, stderr }: Outcome) => new ModuleFailure(stderr, { name, rc });
  return scripts.flatMap((script) => (script ? [{ script, failure }] : []));
}

const describeAccount = (args: UserArguments, { uid, gid, comment, home, shell }: Account): PlainObject => ({
  uid,
  group: gid,
  comment,
  home,
  shell,
  groups: args.groups?.join(','),
  password: args.password === undefined ? undefined : 'NOT_LOGGING_PASSWORD',
});

async function planUser(args: UserArguments, context: PlanContext): Promise<Plan> {
  const { name, state, append, move_home, system, create_home, force, remove } = args;
  checkArguments(args, context);
  const before = await readUser(args, context.target);
  const comesOrGoes = (state === 'present') !== (before.account !== undefined);

  /** Describes the account, and goes on to its home and its key. */
  function reportOn(account: Account | undefined, spoken: PlainObject = {}): Report {
    const result = { name, state, ...spoken };
    if (state === 'absent') return { result: { ...result, ...(comesOrGoes && { force, remove }) } };
    if (!account) throw new ModuleFailure(`failed to look up user name: ${name}`, { name });
    const lacksHome = create_home && !comesOrGoes && !before.hasHome;
    const settings = comesOrGoes ? { system, create_home } : { append, move_home };
    const key = args.generate_ssh_key ? () => planSshKey(args, account, context) : undefined;
    return {
      result: { ...result, ...settings, ...describeAccount(args, account) },
      next: lacksHome ? () => ({ work: () => ({ commands: [homeCommand(args, account)] }), next: key }) : key,
    };
  }

  function planAccount(): Plan {
    const decision = decideUser(args, before);
    const aging = state === 'present' && !decision.isAgeless ? agingOptions(args, before.shadow) : [];
    const commands = accountCommands(args, decision, aging);
    if (commands.length === 0) return reportOn(before.account);
    const stdin = decision.password === undefined ? undefined : encodeText(`${name}:${decision.password}\n`);
    return {
      work: () => ({ commands: [...commands, { script: sh`${lookUp('passwd', name)} || :` }], stdin }),
      done: (applied) => reportOn(parseAccount(lastOutcome(applied)), spokenFields(applied.outcomes.slice(0, -1))),
      preview: () => reportOn(before.account),
    };
  }

  // An earlier task of a real run may make the groups of a new account.
  return comesOrGoes ? withPreview({ changed: true }, planAccount) : planAccount();
}

export const user = defineModule({ name: 'user', options: userOptions, ignoresAccounts: true, plan: planUser });
