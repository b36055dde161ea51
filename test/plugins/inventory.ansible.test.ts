import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { encryptVault } from '../../shared/formats/vault.ts';
import { project } from '../support/cli.ts';

/** It tells for which host or group and which folder it was asked. */
const varsPlugin = (name, attribute = 'pass', value = "entity.name + '@' + os.path.basename(path)") => `import os
from ansible.plugins.vars import BaseVarsPlugin
class VarsModule(BaseVarsPlugin):
    ${attribute}
    def get_vars(self, loader, path, entities, cache=True):
        return {key: given for entity in entities for key, given in [('from_${name}', ${value}), ('from_last', '${name}')]}
`;

const inventoryPlugin = `import os
from ansible.plugins.inventory import BaseInventoryPlugin
class InventoryModule(BaseInventoryPlugin):
    NAME = 'cmdb'
    def parse(self, inventory, loader, path, cache=True):
        inventory.add_host('a', group=inventory.add_group('web'))
        inventory.set_variable('a', 'from_cache', cache)
        inventory.set_variable('a', 'from_cmdb', '{{ 6 * 7 }}')
`;

const play = (tasks, keywords = '') => `- {hosts: all, gather_facts: false, ${keywords} tasks: [${tasks}]}\n`;

describe('vars and inventory plugins', { concurrency: 3 }, () => {
  test('those of settings, collections, roles and imported playbooks give what they give in Ansible', async () => {
    const save = (name) =>
      `{copy: {dest: "{{ out }}-${name}", content: "{{ dict(names | zip(query('vars', *names))) | to_json }}"}, vars: {names: "{{ query('varnames', '^from_') }}"}}`;
    const { shell, cwd } = project({
      'ansible.cfg': `[defaults]
inventory = sources
interpreter_python = /usr/bin/python3
vars_plugins = lib/vars
inventory_plugins = lib/inventory
collections_path = collections
vars_plugins_enabled = acme.tools.collected, host_group_vars`,
      'sources/cmdb.yml': 'plugin: cmdb',
      'lib/inventory/cmdb.py': inventoryPlugin,
      'lib/vars/team/configured.py': varsPlugin('configured'),
      'lib/vars/idle.py': varsPlugin('idle', 'REQUIRES_ENABLED = True'),
      'collections/ansible_collections/acme/tools/plugins/vars/collected.py': varsPlugin('collected'),
      'roles/web/vars_plugins/role.py': varsPlugin('role'),
      'roles/web/tasks/main.yml': '[]',
      'part/vars_plugins/imported.py': varsPlugin('imported'),
      'part/play.yml': play(`meta: refresh_inventory, ${save('second')}`),
      'host_vars/a.yml': 'from_last: file',
      'play.yml': `${play(save('first'), 'roles: [web],')}- import_playbook: part/play.yml`,
    });
    const runs = await Promise.all([
      shell('ansible-playbook -c local play.yml -e out=$PWD/theirs'),
      shell('drover playbook -c local play.yml -e out=$PWD/ours'),
    ]);
    for (const { status, stdout, stderr } of runs) assert.equal(status, 0, stdout + stderr);
    const read = (name) => JSON.parse(readFileSync(join(cwd, name), 'utf8'));
    for (const name of ['first', 'second']) assert.deepEqual(read(`ours-${name}`), read(`theirs-${name}`));
    const { from_role, from_cache, from_cmdb } = read('ours-second');
    assert.deepEqual([from_role, from_cache, from_cmdb], ['a@part', false, '{{ 6 * 7 }}']);
  });

  test('the history masks what a plugin for secrets gives, and vaulted group_vars', async () => {
    const { drover } = project({
      phrase: 'phrase',
      'group_vars/all.yml': encryptVault(Buffer.from('vaulted: HIDDEN-vault'), Buffer.from('phrase')),
      'vars_plugins/sops.py': varsPlugin('sops', 'pass', "'HIDDEN-plugin'"),
      'play.yml': play('debug: {msg: "is {{ vaulted }} and {{ from_sops }}"}'),
    });
    const run = await drover(['playbook', '-i', 'a,', 'play.yml', '--vault-password-file', 'phrase']);
    assert.match(run.stdout, /is HIDDEN-vault and HIDDEN-plugin/);
    assert.match((await drover(['watch'])).stdout, /is \*{8} and \*{8}/);
  });

  test('a vars plugin that would join during the run is refused, and so is an unknown inventory plugin', async () => {
    const { drover } = project({
      'roles/late/vars_plugins/late.py': varsPlugin('late'),
      'roles/late/tasks/main.yml': '- debug: {msg: reached}',
      'play.yml': play('include_role: {name: late}'),
      'cloud.yml': 'plugin: acme.cloud.servers',
    });
    const late = await drover(['playbook', '-i', 'a,', 'play.yml']);
    assert.match(late.stdout + late.stderr, /late\.py: a vars plugin cannot join during the run/);
    assert.doesNotMatch(late.stdout, /reached/);
    assert.notEqual(late.status, 0);
    const { stderr } = await drover(['inventory', '-i', 'cloud.yml', '--list']);
    assert.match(stderr, /cloud\.yml:1:1: The inventory plugin "acme.cloud.servers" was not found/);
  });
});
