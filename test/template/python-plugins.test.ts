import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defaultSettings } from '../../shared/config/load.ts';
import { Vault } from '../../shared/formats/vault.ts';
import { Sidecar } from '../../shared/python/sidecar.ts';
import { scopeDict } from '../../shared/template/lazy-dict.ts';
import { createPythonPlugins } from '../../shared/template/python-plugins.ts';
import { pyRepr } from '../../shared/values/text.ts';
import { folderWith, scopeOf, templating, variablesFrom } from './harness.ts';

const folder = folderWith({
  'filter_plugins/own.py': `
import ipaddress, os
from ansible.errors import AnsibleFilterError
def same(value, **keywords):
    print('chatter')
    return keywords or value
def broken(value):
    raise AnsibleFilterError('no good')
def grow(entries):
    entries['n'] += 1
    return ''
class FilterModule:
    def filters(self):
        return {'pick': lambda entries, key: entries[key], 'grow': grow, 'address': ipaddress.ip_address,
                'same': same, 'broken': broken, 'upper': lambda text: 'mine', 'quit': lambda _: os._exit(3)}
`,
  'test_plugins/own.py':
    "class TestModule:\n    def tests(self):\n        return {'short': lambda text: len(text) < 3}\n",
  'lookup_plugins/greet.py': `
from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return ['%s %s %s' % (variables['plain'], term, variables.get('nope', '!')) for term in terms]
`,
});

function withPlugins(env, environment = {}) {
  const plugins = createPythonPlugins(
    new Sidecar({ settings: defaultSettings, env, folders: [folder] }),
    new Vault([]),
  );
  const variables = variablesFrom(`{plain: hi, word: "{{ 'hi' | same }}", unused: "{{ 1 / 0 }}", counter: {n: 1},
    partly: {ok: 1, missing: "{{ nope }}", broken: "{{ 1 / 0 }}"}}`);
  variables.set('variables', scopeDict(scopeOf(variables)));
  return templating(variables, { ...plugins, searchPath: [folder], ...environment });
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
  ["[partly | pick('ok'), partly | pick('missing') | default(2), (partly | same).ok]", '[1, 2, 1]'],
  ['[(1, 2) | same | string, range(2) | same]', "['(1, 2)', [0, 1]]"],
  ['[counter | grow, counter | grow, counter.n]', "['', '', 3]"],
  [
    "['at ' ~ '10.0.0.1' | address, ('10.0.0.1' | address).is_private, '0.0.1.0' | address | int]",
    "['at 10.0.0.1', True, 256]",
  ],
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

test('what a plugin evaluates on its way is not recorded, as a replay would not ask for it', async () => {
  let records = 0;
  const counting = withPlugins(process.env, { record: (work) => ++records && work() });
  assert.equal(await counting.render("{{ variables | pick('word') }}"), 'hi');
  assert.equal(records, 1);
});

test('hundreds of hosts can wait for a lookup at once', async () => {
  const answers = await Promise.all(Array.from({ length: 400 }, () => render("{{ lookup('greet', 'you') }}")));
  assert.deepEqual(new Set(answers), new Set(['hi you !']));
});

test('a failing plugin fails its own template only', async () => {
  await assert.rejects(render('{{ 1 | broken }}'), /broken' failed: no good/);
  await assert.rejects(render("{{ partly | pick('broken') | default(2) }}"), /division by zero/);
  await assert.rejects(
    render("{{ ('::1' | address).nope | default(2) }}"),
    /IPv6Address .* cannot be asked for 'nope'/,
  );
  await assert.rejects(render('{{ 1 | quit }}'), /stopped: exit code 3/);
  await assert.rejects(render('{{ 1 | nope }}'), /No filter named 'nope'/);
  assert.equal(await render('{{ 1 | same }}'), 1n);
});

test('without Python the refusal names the plugin, and built-in filters work', async () => {
  const bare = withPlugins({ PATH: folder });
  await assert.rejects(bare.render('{{ 1 | same }}'), /'same' cannot be used.*no python3/);
  assert.equal(await bare.render("{{ 'A' | lower }}"), 'a');
});
