import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defaultSettings } from '../../shared/config/load.ts';
import { Sidecar } from '../../shared/python/sidecar.ts';
import { createPythonPlugins } from '../../shared/template/python-plugins.ts';
import { pyRepr } from '../../shared/values/text.ts';
import { folderWith, templating } from './harness.ts';

const folder = folderWith({
  'filter_plugins/own.py': `
import os
from ansible.errors import AnsibleFilterError
def same(value, **keywords):
    print('chatter')
    return keywords or value
def broken(value):
    raise AnsibleFilterError('no good')
class FilterModule:
    def filters(self):
        return {'same': same, 'broken': broken, 'upper': lambda text: 'mine', 'quit': lambda _: os._exit(3)}
`,
  'test_plugins/own.py':
    "class TestModule:\n    def tests(self):\n        return {'short': lambda text: len(text) < 3}\n",
  'lookup_plugins/greet.py': `
from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return ['%s %s %s' % (variables['word'], term, variables.get('nope', '!')) for term in terms]
`,
});

function withPlugins(env, environment = {}) {
  const plugins = createPythonPlugins(new Sidecar({ settings: defaultSettings, env, folders: [folder] }));
  return templating(`{word: "{{ 'hi' | same }}", unused: "{{ 1 / 0 }}"}`, {
    ...plugins,
    searchPath: [folder],
    ...environment,
  });
}

const { render } = withPlugins(process.env);

for (const [expression, expected] of [
  ["[1, 1.0, 2**70, none, {1: 'é𝒳'}, 'a'.encode()] | same", "[1, 1.0, 1180591620717411303424, None, {1: 'é𝒳'}, b'a']"],
  ["('2020-01-02 03:04:05' | to_datetime | same).hour", '3'],
  ['1 | same(a=2)', "{'a': 2}"],
  ["['a' | upper, 'a' | ansible.builtin.upper]", "['mine', 'A']"],
  ["['ab', 'abc'] | select('short') | list", "['ab']"],
  ["[1, nope, [nope], 2] | map('same') | map('default', 0) | list", '[1, 0, 0, 2]'],
  ["lookup('greet', 'you')", "'hi you !'"],
]) {
  test(`Python gives ${expression}`, async () => assert.equal(pyRepr(await render(`{{ ${expression} }}`)), expected));
}

test('map and select wait once for a whole list', async () => {
  let waits = 0;
  const counting = withPlugins(process.env, { record: (work) => ++waits && work() });
  assert.equal(
    await counting.render("{{ range(500) | map('same') | map('string') | select('short') | length }}"),
    100n,
  );
  assert.equal(waits, 2);
});

test('a failing plugin fails its own template only', async () => {
  await assert.rejects(render('{{ 1 | broken }}'), /broken' failed: no good/);
  await assert.rejects(render('{{ 1 | quit }}'), /stopped: exit code 3/);
  await assert.rejects(render('{{ 1 | nope }}'), /No filter named 'nope'/);
  assert.equal(await render('{{ 1 | same }}'), 1n);
});

test('without Python the refusal names the plugin, and built-in filters work', async () => {
  const bare = withPlugins({ PATH: folder });
  await assert.rejects(bare.render('{{ 1 | same }}'), /'same' cannot be used.*no python3/);
  assert.equal(await bare.render("{{ 'A' | lower }}"), 'a');
});
