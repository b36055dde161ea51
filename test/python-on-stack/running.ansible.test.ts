import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { findPython } from '../../shared/python/interpreter.ts';
import { project } from '../support/cli.ts';
import { playOf, pluginFiles } from './project.ts';

const holds = (...conditions) => `assert: {that: ${JSON.stringify(conditions)}}`;
const failsWith = (expression, words) => [
  `{debug: {msg: "{{ ${expression} }}"}, register: it, ignore_errors: true}`,
  `assert: {that: "it.msg is search(words)", fail_msg: "{{ it.msg }}"}\n      vars: {words: "${words}"}`,
];

test("a deployed trigger's plugins run under Pyodide, which refuses aloud what it lacks", async () => {
  const { root, home, run } = project({
    ...pluginFiles,
    note: 'beside the playbook\n',
    'hosts.yml': 'plugin: single\n',
    'inventory_plugins/single.py':
      "from ansible.plugins.inventory import BaseInventoryPlugin\nclass InventoryModule(BaseInventoryPlugin):\n  NAME = 'single'\n  def parse(self, inventory, *_, **__):\n    inventory.add_host('found')\n",
    'vars_plugins/tiers.py':
      "from ansible.plugins.vars import BaseVarsPlugin\nclass VarsModule(BaseVarsPlugin):\n  def get_vars(self, *_):\n    return dict(tier='gold')\n",
    'drover.yml':
      'schedules:\n  nightly: {schedule: rate(1 day), playbook: play.yml, inventory: hosts.yml, vars: {ansible_connection: local}, env: {TZ: Asia/Tokyo}}\n',
    'play.yml': playOf(
      holds("inventory_hostname == 'found'", "tier == 'gold'"),
      holds("0 | platform == 'emscripten'", "'10.0.0.1' | packed == '0a000001'", "('a' | dumped) | length == 2"),
      holds("query('around', 'note') == ['beside the playbook', 0, 9, none]"),
      holds("['a10', 'a9'] | community.general.version_sort == ['a9', 'a10']", "'a' | acme.tools.loud == 'A!'"),
      ...failsWith("'true' | runs_unseen", 'starts a program.*pythonLayer'),
      ...failsWith("'bcrypt' | imports_unseen", 'uses bcrypt.gensalt'),
      ...failsWith('0 | recurses', 'recursion'),
      ...failsWith('7 | exits', 'stopped'),
      holds("'10.0.0.2' | packed == '0a000002'"),
    ),
  });
  const collection = join(home, '.ansible/collections/ansible_collections/acme/tools/plugins');
  for (const [name, text] of Object.entries({
    'plugin_utils/marks.py': "MARK = '!'\n",
    'filter/loud.py':
      'from ..plugin_utils.marks import MARK\nclass FilterModule:\n  def filters(self):\n    return dict(loud=lambda text: text.upper() + MARK)\n',
  })) {
    mkdirSync(dirname(join(collection, name)), { recursive: true });
    writeFileSync(join(collection, name), text);
  }
  const event = { id: '1', time: new Date().toISOString() };
  writeFileSync(join(root, 'plan.json'), JSON.stringify([{ first: ['nightly', event] }]));
  const deliveries = fileURLToPath(new URL('../triggers/fixtures/deliveries.ts', import.meta.url));
  const command = [process.execPath, '--import', import.meta.resolve('tsx'), deliveries, 'note', '../plan.json'];
  const { status, stderr } = await run(command).ended;
  assert.equal(status, 0, stderr);
  const { finished, refused } = JSON.parse(readFileSync(join(root, 'outcome.json'), 'utf8'));
  assert.deepEqual(refused, []);
  assert.deepEqual(
    finished.map(({ verdict, hosts }) => [verdict, hosts.total]),
    [['ok', 1]],
    JSON.stringify(finished),
  );
});

test('under a layer, plugins start programs and use its compiled libraries', async () => {
  const conditions = ["0 | platform == 'linux'", "'cat note' | runs == 'here'", '0 | digest_size == 32'];
  const { drover } = project({ ...pluginFiles, note: 'here', 'play.yml': playOf(holds(...conditions)) });
  const layer = dirname(dirname(findPython(process.env)));
  const args = ['playbook', '-i', 'a,', '-c', 'local', 'play.yml'];
  const { status, stdout, stderr } = await drover(args, { stack: ['--python-layer', layer] });
  assert.equal(status, 0, stdout + stderr);
});
