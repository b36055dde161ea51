import { has, withAdminPath } from '../../../host/commands.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import type { Plan } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { lookUp, parseAccount, parseGroups, parseShadow } from '../../../modules/system/accounts.ts';
import { group as groupModule } from '../../../modules/system/group.ts';
import { user as userModule } from '../../../modules/system/user.ts';
import { sh } from '../../../transport/script.ts';
import { encodeText } from '../../../utilities/bytes.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { Parameters } from '../parameters.ts';
import { barredBy, fromStock, inSequence, planModule, retold } from '../planning.ts';
import { accountReference, type Host, type ResourceType, telling } from '../resource.ts';
import { readKeyPurge } from './ssh-authorized-key.ts';

/** As in Puppet, a resource without `ensure` is made only if it gives some property. */
function stateOf(parameters: Parameters, properties: PlainObject) {
  const isManaged = Object.values(properties).some((value) => value !== undefined);
  return parameters.choice('ensure', ['present', 'absent']) ?? (isManaged ? 'present' : undefined);
}

function expiryOf(parameters: Parameters): number | undefined {
  const expiry = parameters.text('expiry');
  if (expiry === undefined) return undefined;
  if (expiry === 'absent') return -1;
  const time = /^\d{4}-\d\d-\d\d$/.test(expiry) ? Date.parse(expiry) : Number.NaN;
  if (Number.isNaN(time)) throw parameters.invalid('expiry', "a date as YYYY-MM-DD, or 'absent'");
  return time / 1000;
}

function planUser(host: Host, args: PlainObject): Promise<Plan> {
  // The module would warn that a locked password, such as the usual '!!', is no hash.
  const isLocked = /^[!*]/.test(String(args.password));
  return planModule(isLocked ? { ...host, warn: () => {} } : host, userModule, 'ansible.builtin.user', args);
}

/** The module's plan, which is undefined if it has nothing to do, or else why it has none. */
async function foresee(host: Host, args: PlainObject): Promise<Plan | ModuleFailure | undefined> {
  try {
    const plan = await planUser(host, args);
    return (await host.wouldChange(plan)) ? plan : undefined;
  } catch (error) {
    if (error instanceof ModuleFailure) return error;
    throw error;
  }
}

/** To the module, a hash is the same with and without the `!` that locks it. To Puppet it is not. */
const differsInLock = (hash: string | undefined, password: string) =>
  hash !== undefined && hash !== password && hash.replace(/^!+/, '') === password.replace(/^!+/, '');

const passwordWork = (name: string, password: string) => ({
  commands: [{ script: sh`chpasswd -e` }],
  stdin: encodeText(`${name}:${password}\n`),
});

/** `forcelocal` matters only for a name that a directory such as LDAP has, and the host's own file has not. */
async function requireLocal({ target }: Host, database: 'passwd' | 'group', name: string): Promise<void> {
  const { any, local } = await ask(target, {
    any: lookUp(database, name),
    local: sh`getent -s files -- ${database} ${name}`,
  });
  if (any.stdout === local.stdout) return;
  throw new ModuleFailure(`forcelocal is not supported for ${name}, which is not the one in /etc/${database}.`);
}

/** Puppet reads these on AIX, Solaris, macOS and the BSDs alone. */
const foreignParameters =
  `attribute_membership attributes auth_membership auths ia_load_module iterations key_membership
keys loginclass profile_membership profiles project role_membership roles salt`.split(/\s/);

export const user: ResourceType = (parameters, neighbours) => {
  const { name } = parameters;
  const properties = {
    uid: parameters.number('uid'),
    group: parameters.text('gid'),
    groups: parameters.texts('groups'),
    comment: parameters.line('comment'),
    home: parameters.text('home'),
    shell: parameters.text('shell'),
    password: parameters.line('password'),
    expires: expiryOf(parameters),
    password_expire_min: parameters.number('password_min_age'),
    password_expire_max: parameters.number('password_max_age'),
    password_expire_warn: parameters.number('password_warn_days'),
  };
  const state = stateOf(parameters, properties);
  const managesHome = parameters.flag('managehome') ?? false;
  const args = {
    ...properties,
    name,
    state,
    append: properties.groups !== undefined && parameters.text('membership') !== 'inclusive',
    system: parameters.flag('system'),
    non_unique: parameters.flag('allowdupe'),
    remove: managesHome && state === 'absent',
    create_home: false,
  };
  parameters.choice('membership', ['minimum', 'inclusive']);
  parameters.choice('provider', ['useradd']);
  parameters.passOver(...foreignParameters);
  const isLocal = parameters.flag('forcelocal');
  const keyPurge = readKeyPurge(parameters, neighbours);

  const groups = [properties.group ?? [], properties.groups ?? []].flat();
  const { password, shell } = state === 'present' ? properties : {};

  async function plan(host: Host): Promise<Plan> {
    if (isLocal) await requireLocal(host, 'passwd', name);
    const foreseen = state && (await foresee(host, args));
    if (!foreseen && password === undefined) return {};
    const found = await ask(host.target, {
      account: lookUp('passwd', name),
      shadow: password !== undefined && lookUp('shadow', name),
      shell: shell !== undefined && sh`[ -x ${shell} ]`,
      namesake: lookUp('group', name),
      groups: groups.length > 0 ? sh`getent -- group ${groups}` : sh`:`,
    });
    const account = parseAccount(found.account);
    const isNew = state === 'present' && !account;
    const told = telling('ensure', { message: state === 'absent' ? 'removed' : isNew ? 'created' : 'changed' });
    if (foreseen instanceof ModuleFailure) {
      // An earlier resource of a real run may make the group that is missing.
      if (found.groups.rc === 0) throw foreseen;
      return barredBy(foreseen, told);
    }
    // Puppet gives a new account the group of its name, and makes a home only with its account.
    const group = properties.group ?? (found.namesake.rc === 0 ? name : undefined);
    const change = async (usual: Plan) =>
      retold(isNew ? await planUser(host, { ...args, group, create_home: managesHome }) : usual, told);
    const relocks = password !== undefined && differsInLock(parseShadow(found.shadow)?.password, password);
    const lacksShell = Boolean(shell) && shell !== account?.shell && found.shell.rc !== 0;
    return barredBy(
      lacksShell && new ModuleFailure(`The shell ${shell} must exist and be executable.`),
      inSequence([
        foreseen && (() => change(foreseen)),
        relocks && (() => ({ ...told, work: () => passwordWork(name, password) })),
      ]),
    );
  }

  const purging =
    keyPurge &&
    fromStock(keyPurge, (host, purges) => inSequence([() => plan(host), ...purges.map((purge) => () => purge(host))]));
  return {
    autorequires: groups.map((one) => accountReference('Group', one, neighbours)),
    ignoresAccounts: true,
    plan,
    ...purging,
  };
};

/** Puppet 7 manages members only on a host that has libuser. */
async function planMembers(host: Host, name: string, members: readonly string[], isExclusive: boolean): Promise<Plan> {
  const found = await ask(host.target, { libuser: has('lgroupmod'), group: lookUp('group', name) });
  if (found.libuser.rc !== 0) {
    host.warn(`Group[${name}]: as in Puppet, members has no effect without libuser. Give its users "groups" instead.`);
    return {};
  }
  const current = parseGroups(found.group)[0]?.members ?? [];
  const wanted = new Set(isExclusive ? members : [...current, ...members]);
  if (wanted.size === new Set(current).size && current.every((member) => wanted.has(member))) return {};
  const list = [...wanted].sort().join(',');
  const work = () => ({ commands: [{ script: sh`${withAdminPath}; gpasswd -M ${list} -- ${name}` }] });
  return { ...telling('members', { message: `members changed to '${list}'` }), work };
}

export const group: ResourceType = (parameters) => {
  const { name } = parameters;
  const gid = parameters.number('gid');
  const members = parameters.texts('members')?.flatMap((some) => some.split(','));
  const state = stateOf(parameters, { gid });
  const nonUnique = parameters.flag('allowdupe') && gid !== undefined;
  const args = { name, state, gid, system: parameters.flag('system'), non_unique: nonUnique };
  const [isLocal, isExclusive = false] = [parameters.flag('forcelocal'), parameters.flag('auth_membership')];
  parameters.choice('provider', ['groupadd']);
  parameters.passOver('attribute_membership', 'attributes', 'ia_load_module');
  const message = state === 'absent' ? 'removed' : `present${gid === undefined ? '' : ` with gid ${gid}`}`;

  async function planGroup(host: Host): Promise<Plan> {
    if (isLocal) await requireLocal(host, 'group', name);
    if (!state) return {};
    return retold(await planModule(host, groupModule, 'ansible.builtin.group', args), telling('ensure', { message }));
  }

  const plan = (host: Host) =>
    members && state !== 'absent'
      ? inSequence([() => planGroup(host), () => planMembers(host, name, members, isExclusive)])
      : planGroup(host);
  return { ignoresAccounts: true, plan };
};
