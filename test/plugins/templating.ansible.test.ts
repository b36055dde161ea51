import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { encryptVault } from '../../shared/formats/vault.ts';
import { project } from '../support/cli.ts';

const filters = `import functools
from jinja2 import Undefined, pass_context, pass_environment
from ansible.template import accept_args_markers
from ansible.utils.display import Display
seen = []

@pass_context
def port_of(context, host):
    return context.get('hostvars').get(host)['port']

def tally(item):
    seen.append(item)
    return len(seen)

@functools.lru_cache
def content(path):
    with open(path) as file:
        return file.read()

class FilterModule:
    def filters(self):
        return dict(
            port_of=port_of, tally=tally, content=lambda path: content(path), shout=lambda text: text.upper(),
            named=pass_context(lambda context, name: context.get(name)),
            through=pass_environment(lambda environment, value, name: environment.filters[name](value)),
            otherwise=accept_args_markers(lambda value, other: other if isinstance(value, Undefined) else value),
            with_port=lambda hosts, port: [hosts[name] for name in hosts if hosts[name].get('port') == port],
            ports=lambda variables: {name: value for name, value in variables.items() if name == 'port'},
            is_dict=lambda value: isinstance(value, dict),
            warns=lambda text: Display().warning(text))
`;

const lookup = `from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        how, name = terms
        if how == 'vaulted':
            return [self._loader.load_from_file(self.find_file_in_search_path(variables, 'files', name))]
        if how == 'names':
            return [key for key, _ in variables.items() if key.startswith(name)]
        self._templar.available_variables = dict(variables, extra=5)
        return [self._templar.template(variables[name])]
`;

const expressions = [
  "'b' | port_of",
  "'yes' | through('bool')",
  "'a' | through('shout')",
  'nope | otherwise(3)',
  "hostvars | with_port(22) | map(attribute='inventory_hostname') | list",
  'hostvars.a | ports',
  '[vars | is_dict, hostvars.a | is_dict, omit | is_dict]',
  "lookup('own', 'vaulted', 'secret.yml')",
  "query('own', 'names', 'with_')",
  "lookup('own', 'rendered', 'with_extra')",
  "query('community.general.dependent', {'x': '[1, 2]'}, {'y': '[item.x, port]'})",
  "{'a': [1]} | ansible.utils.get_path('a[0]')",
  "[{'a': 'x'}, {'a': 'y'}] | ansible.utils.index_of('match', 'y', 'a')",
];

test('filters and lookups see variables, the templar and their own module as in Ansible', async () => {
  const results = [...expressions.map((each) => `{{ ${each} }}`), "{% set own = 4 %}{{ 'own' | named }}"];
  const keep = (value) => ({ set_fact: { kept: `{{ (kept | default([])) + [${value}] }}` } });
  const rewrite = (content) => [{ copy: { dest: '{{ out }}.txt', content } }, keep("(out ~ '.txt') | content")];
  const tasks = [
    { ...keep('item | tally'), loop: [1, 2] },
    keep('0 | tally'),
    ...rewrite('old'),
    ...rewrite('new'),
    keep("'Mind the gap' | warns"),
    { copy: { dest: '{{ out }}', content: '{{ [kept, results] | to_json }}' }, vars: { results } },
  ];
  const vars = { with_extra: "{{ 'n' | shout }}{{ extra + hostvars.b.port }}", with_nothing: '{{ nope }}' };
  const { shell, cwd } = project({
    'filter_plugins/own.py': filters,
    'lookup_plugins/own.py': lookup,
    'files/secret.yml': encryptVault(Buffer.from('token: example'), Buffer.from('word')),
    password: 'word',
    hosts: `a port=80 broken="{{ nope }}"\nb port="{{ 20 + 2 }}"
[all:vars]\nansible_connection=local\nansible_python_interpreter=/usr/bin/python3`,
    'play.yml': JSON.stringify([{ hosts: 'a', gather_facts: false, vars, tasks }]),
  });
  const [theirs, ours] = await Promise.all(
    ['ansible-playbook', 'drover playbook'].map(async (program, index) => {
      const out = join(cwd, `out${index}`);
      const { status, stdout, stderr } = await shell(
        `${program} -i hosts play.yml --vault-password-file password -e out=${out} 2>&1 | cat; exit $PIPESTATUS`,
      );
      assert.equal(status, 0, stdout + stderr);
      assert.match(stdout, /WARNING.*Mind the gap/);
      return JSON.parse(readFileSync(out, 'utf8'));
    }),
  );
  assert.deepEqual(ours, theirs);
  assert.deepEqual(ours[0], [1, 2, 1, 'old', 'new', null]);
});
