import { ModuleFailure } from '../../../host/failure.ts';
import { act } from '../../../host/perform.ts';
import { ask } from '../../../host/reading.ts';
import { lookUp, parseShadow } from '../../../modules/system/accounts.ts';
import { sh } from '../../../transport/script.ts';
import { encodeText } from '../../../utilities/bytes.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { Parameters } from '../parameters.ts';
import { accountReference, type Host, type ResourceType, useModule } from '../resource.ts';

/** As in Puppet, a resource without `ensure` is made only if it gives some property. */
function stateOf(parameters: Parameters, properties: PlainObject) {
  const isManaged = Object.values(properties).some((value) => value !== undefined);
  return parameters.choice('ensure', ['present', 'absent']) ?? (isManaged ? 'present' : undefined);
}

function expiryOf(parameters: Parameters): number | undefined {
  const expiry = parameters.text('expiry');
  if (expiry === undefined || expiry === 'absent') return expiry === undefined ? undefined : -1;
  const time = /^\d{4}-\d\d-\d\d$/.test(expiry) ? Date.parse(expiry) : Number.NaN;
  if (Number.isNaN(time)) throw parameters.invalid('expiry', "a date as YYYY-MM-DD, or 'absent'");
  return time / 1000;
}

const userModule = 'ansible.builtin.user';

/** What the module would do. Undefined under noop if a group is missing, which an earlier resource may make. */
async function foresee(host: Host, args: PlainObject) {
  try {
    return await useModule(host.preview, userModule, args);
  } catch (error) {
    if (host.checkMode && error instanceof ModuleFailure && /^Group .* does not exist/.test(error.message)) return;
    throw error;
  }
}

/** To the module, a hash is the same with and without the `!` that locks it. To Puppet it is not. */
async function differsInLock({ target }: Host, name: string, password: string): Promise<boolean> {
  const hash = parseShadow((await ask(target, { shadow: lookUp('shadow', name) })).shadow)?.password;
  return hash !== undefined && hash !== password && hash.replace(/^!+/, '') === password.replace(/^!+/, '');
}

export const user: ResourceType = {
  namevar: 'name',
  prepare(parameters, neighbours) {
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
    for (const unsupported of ['purge_ssh_keys', 'forcelocal']) parameters.choice(unsupported, ['false']);

    /** `shell` is one that the account does not have yet. */
    async function change(host: Host, isNew: boolean, shell: string | undefined): Promise<void> {
      const found = await ask(host.target, {
        shell: shell ? sh`[ -x ${shell} ]` : sh`:`,
        namesake: isNew && lookUp('group', name),
      });
      if (found.shell.rc !== 0) throw new ModuleFailure(`The shell ${shell} must exist and be executable.`);
      // Puppet gives a new account the group of its name, and makes a home only with its account.
      const group = properties.group ?? (found.namesake.rc === 0 ? name : undefined);
      await useModule(host, userModule, { ...args, group, create_home: managesHome && isNew });
    }

    return {
      autorequires: [properties.group, ...(properties.groups ?? [])].map((one) =>
        accountReference('Group', one, neighbours),
      ),
      async sync(host) {
        if (!state) return [];
        const foreseen = await foresee(host, args);
        if (!foreseen) return [{ message: 'changed' }];
        const { changed, result } = foreseen;
        const { password, shell } = state === 'present' ? properties : {};
        const isNew = state === 'present' && !result.has('uid');
        const relocks = password !== undefined && !isNew && (await differsInLock(host, name, password));
        if (!changed && !relocks) return [];
        if (!host.checkMode) {
          if (changed) await change(host, isNew, shell === result.get('shell') ? undefined : shell);
          if (relocks) await act(host.target, [{ script: sh`chpasswd -e` }], encodeText(`${name}:${password}\n`));
        }
        return [{ message: state === 'absent' ? 'removed' : isNew ? 'created' : 'changed' }];
      },
    };
  },
};

export const group: ResourceType = {
  namevar: 'name',
  prepare(parameters) {
    const gid = parameters.number('gid');
    const state = stateOf(parameters, { gid });
    const nonUnique = parameters.flag('allowdupe') && gid !== undefined;
    const args = { name: parameters.name, state, gid, system: parameters.flag('system'), non_unique: nonUnique };
    parameters.choice('provider', ['groupadd']);
    parameters.choice('forcelocal', ['false']);
    return {
      async sync(host) {
        const changed = state && (await useModule(host, 'ansible.builtin.group', args)).changed;
        return changed
          ? [{ message: state === 'absent' ? 'removed' : `present${gid === undefined ? '' : ` with gid ${gid}`}` }]
          : [];
      },
    };
  },
};
