import { runsSystemd } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Command, Plan, Work } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { defineModule } from '../define.ts';
import { readSubset } from '../facts/setup.ts';

const strategies = 'alpine debian freebsd generic macos macosx darwin openbsd openrc redhat sles solaris systemd'.split(
  ' ',
);
const longestName = 64;

const setName = (flags: string[], name: string): Command => ({
  script: sh`hostnamectl ${flags} set-hostname -- ${name}`,
  failure: ({ rc, stdout, stderr }) => new ModuleFailure(`Command failed rc=${rc}, out=${stdout}, err=${stderr}`),
});

export const hostname = defineModule({
  name: 'hostname',
  options: { name: { required: true }, use: { choices: strategies } },
  readsAhead: false,
  async plan({ name, use }, context) {
    if (use !== undefined && use !== 'systemd' && use !== 'debian') {
      throw new NotNative(`The native hostname module does not support "use: ${use}".`);
    }
    const found = await ask(context.target, {
      current: sh`${runsSystemd} && hostnamectl --transient status`,
      permanent: sh`${runsSystemd} && hostnamectl --static status`,
    });
    for (const answer of Object.values(found)) requireNative(answer, 'hostname', 'a working hostnamectl');
    const [current, permanent] = [found.current.stdout.trim(), found.permanent.stdout.trim()];
    // The permanent name goes first, or NetworkManager may put the old one back.
    const commands = [
      ...(permanent === name ? [] : [setName(['--pretty', '--static'], name)]),
      ...(current === name ? [] : [setName(['--transient'], name)]),
    ];

    function work(): Work {
      if (name.length <= longestName) return { commands };
      throw new ModuleFailure(
        `name cannot be longer than ${longestName} characters on systemd servers, try a shorter name`,
      );
    }

    async function next(): Promise<Plan> {
      const { ansible_fqdn, ansible_domain } = await readSubset('platform', context);
      const names = { ansible_hostname: name.split('.')[0], ansible_nodename: name, ansible_fqdn, ansible_domain };
      return { result: { ansible_facts: names } };
    }

    if (commands.length === 0) return { result: { name }, next };
    const before = current === name ? permanent : current;
    // As in Ansible, the diff is in the result also outside diff mode.
    return { work, result: { name, diff: { before: `hostname = ${before}\n`, after: `hostname = ${name}\n` } }, next };
  },
});
