import { runsSystemd } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { act } from '../../host/perform.ts';
import type { Command } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { defineAction } from '../define.ts';
import { gatherSubset } from './host-facts.ts';

const strategies = 'alpine debian freebsd generic macos macosx darwin openbsd openrc redhat sles solaris systemd'.split(
  ' ',
);
const longestName = 64;

const setName = (flags: string[], name: string): Command => ({
  script: sh`hostnamectl ${flags} set-hostname -- ${name}`,
  failure: ({ rc, stdout, stderr }) => new ModuleFailure(`Command failed rc=${rc}, out=${stdout}, err=${stderr}`),
});

export const hostname = defineAction({
  name: 'hostname',
  options: { name: { required: true }, use: { choices: strategies } },
  supportsCheckMode: true,
  async run({ name, use }, context) {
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
    const changed = commands.length > 0;
    if (changed && !context.checkMode) {
      if (name.length > longestName) {
        throw new ModuleFailure(
          `name cannot be longer than ${longestName} characters on systemd servers, try a shorter name`,
        );
      }
      await act(context.target, commands);
    }
    const facts = await gatherSubset('platform', context);
    const before = current === name ? permanent : current;
    return {
      changed,
      name,
      ansible_facts: {
        ansible_hostname: name.split('.')[0],
        ansible_nodename: name,
        ansible_fqdn: facts.get('ansible_fqdn'),
        ansible_domain: facts.get('ansible_domain'),
      },
      diff: changed ? { before: `hostname = ${before}\n`, after: `hostname = ${name}\n` } : undefined,
    };
  },
});
