import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { writeArchive } from '../../shared/backend/stack/archive.ts';
import { collectBundle, describeProject, gatherFiles } from '../../shared/backend/stack/pack.ts';
import { pluginMentions } from '../../shared/backend/stack/python/mentions.ts';
import { refusePlugins } from '../../shared/backend/stack/python/plugins.ts';
import { findPython } from '../../shared/python/interpreter.ts';
import { programIn, temporaryHome } from '../backend/project.ts';
import { project } from '../support/cli.ts';
import { playOf, pluginFiles } from './project.ts';

function programWith(t, files) {
  const root = temporaryHome(
    t,
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`project/${name}`, text])),
  );
  return programIn(root, { env: { HOME: root, PATH: process.env.PATH } });
}

test('a project without plugins carries no runtime, whatever looks like one', async (t) => {
  const program = programWith(t, {
    'play.yml': playOf('include_tasks: "{{ which }}.yml"', 'shell: ls | grep x # this is fine'),
    'other.yml':
      "- debug: {msg: \"{{ a | json_query('b') | to_yaml }}\"}\n- assert: {that: a is defined}\n# lookup('dig')\n",
    'README.md': "{{ lookup('community.general.dig', 'a') }}",
  });
  const bundle = await collectBundle(program);
  assert.deepEqual(bundle.runtimes, []);
  assert.deepEqual(
    bundle.entries.filter(({ path }) => path.startsWith('/.drover/python')),
    [],
  );
});

test('what Pyodide cannot do is found by function, and stops the run unless only a variable leads there', async (t) => {
  const shown = (name) => `debug: {msg: "{{ 1 | ${name} }}"}`;
  const program = programWith(t, {
    ...pluginFiles,
    'play.yml': `${playOf(...['packed', 'runs', 'listens', 'digest_size'].map(shown))}  roles: [web]\n`,
    'roles/web/defaults/main.yml': 'a: "{{ 1 | spawns }}"\n',
    'roles/web/tasks/main.yml': '- include_tasks: "{{ role_path }}/tasks/more.yml"\n',
    'roles/web/tasks/more.yml': "- debug: {msg: \"{{ lookup('community.general.passwordstore', 'a') }}\"}\n",
    'unused.yml': playOf("debug: {msg: \"{{ lookup('community.general.dig', 'a') }}\"}"),
  });
  const { plugins, runtimes } = await gatherFiles(program, await describeProject(program));
  const verdicts = plugins.map(({ name, likelihood, refusal }) => [
    name,
    likelihood,
    refusal?.message.match(/: it (.*?),/)[1],
  ]);
  assert.deepEqual(verdicts, [
    ['packed', 'certain', undefined],
    ['runs', 'certain', 'starts a program (subprocess.check_output'],
    ['listens', 'certain', 'uses the network (socket.socket'],
    ['digest_size', 'certain', 'needs compiled code (cryptography.hazmat.primitives.hashes'],
    ['spawns', 'possible', 'starts a thread (threading.Thread'],
    ['community.general.passwordstore', 'possible', 'starts a program (subprocess.Popen'],
    ['community.general.dig', 'remote', 'uses the network (dns.resolver.Resolver'],
  ]);
  const warnings = [];
  assert.throws(
    () => refusePlugins(plugins, (warning) => warnings.push(warning)),
    (error) =>
      /play.yml:5:1: .*filter plugin 'runs'.*mixed.py:14.*'listens', 'digest_size'.*\n.*pythonLayer/.test(
        error.describe(),
      ),
  );
  assert.match(warnings.join('\n'), /^\S+defaults\/main.yml:1:1: .*'spawns'.*\n.*more.yml:1:1: .*passwordstore.*$/);

  const libraries = [...runtimes.find(({ name }) => name === 'python-libraries').files.keys()];
  assert.ok(['ansible/__init__.py', 'jinja2/__init__.py', 'yaml/_yaml.py'].every((name) => libraries.includes(name)));
  assert.deepEqual(
    libraries.filter((name) => /\.so$|\.pyc$|^(cryptography|cffi|pip)\//.test(name)),
    [],
  );
  const sizes = [...writeArchive({ projects: [], entries: [], runtimes }).runtimes.values()].map(
    (bytes) => bytes().length,
  );
  assert.ok(sizes[0] + sizes[1] < 13e6, `the manual states the size, which is now ${sizes}`);
});

test('check names the vars and inventory plugins that a stack cannot run, and gates only with --stack', async () => {
  const { drover } = project({
    ...pluginFiles,
    'play.yml': playOf('debug: {msg: "{{ 1 | packed }}"}'),
    'hosts.yml': '# of the register\nplugin: asks\n',
    'inventory_plugins/asks.py':
      "import socket\nfrom ansible.plugins.inventory import BaseInventoryPlugin\nclass InventoryModule(BaseInventoryPlugin):\n  NAME = 'asks'\n  def parse(self, *_, **__):\n    socket.socket().close()\n",
    'vars_plugins/runs.py':
      "import os\nfrom ansible.plugins.vars import BaseVarsPlugin\nclass VarsModule(BaseVarsPlugin):\n  def get_vars(self, *_):\n    return dict(status=os.system('true'))\n",
  });
  const check = ['check', 'play.yml', '-i', 'hosts.yml', '--json'];
  const [embedded, onStack] = await Promise.all([drover(check), drover([...check, '--stack', 'Any'])]);
  assert.deepEqual([embedded.status, onStack.status], [0, 2]);
  const plugins = JSON.parse(onStack.stdout).findings.filter((found) => found.embedded === 'python');
  assert.deepEqual(
    plugins.map(({ kind, name, line, stack }) => `${kind} ${name} ${line} ${stack}`),
    ['filter packed 4 python', 'vars runs 1 unsupported', 'inventory asks 2 unsupported'],
  );
});

test('a mention is found on its line, however it is spaced and quoted', () => {
  const name = fc.stringMatching(/^[a-m]\w{0,8}(\.[a-z]\w{0,5}\.[a-z]\w{0,5})?$/);
  const [space, quote] = [fc.constantFrom('', ' ', '\n  '), fc.constantFrom("'", '"', "''", '\\"')];
  fc.assert(
    fc.property(name, space, quote, fc.nat(5), (name, _, q, blankLines) => {
      for (const [kind, text] of [
        ['filter', `{{ a |${_}${name} }}`],
        ['filter', `{% filter ${_}${name} %}`],
        ['filter', `map(${_}${q}${name}${q})`],
        ['test', `a is not ${_}${name}`],
        ['test', `rejectattr(${q}a${q},${_}${q}${name}${q})`],
        ['lookup', `query${_}(${_}${q}${name}${q})`],
        ['lookup', `with_${name}: a`],
      ]) {
        const found = pluginMentions(`${'# a | b\r\n'.repeat(blankLines)}{# a | c #}${text}`, true);
        assert.deepEqual(
          found.map((each) => ({ ...each })),
          [{ kind, name, line: blankLines + 1 }],
        );
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('the stand-in for libyaml writes and reads what libyaml does', () => {
  const files = ['fixtures/compare_libyaml.py', '../../shared/python/stack/libyaml.py'];
  const args = files.map((name) => fileURLToPath(new URL(name, import.meta.url)));
  const { stdout, stderr } = spawnSync(findPython(process.env), args, { encoding: 'utf8' });
  assert.equal(stdout + stderr, '1000 documents agree\n');
});
