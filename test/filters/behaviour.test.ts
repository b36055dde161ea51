import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import { evaluate } from '../differential/evaluate.ts';

// What the differential run cannot reach: the surroundings, limits, messages and deliberate differences.

const results = [
  [
    `'pässword' | password_hash('blowfish', 'abcdefghijklmnopqrstuu', rounds=4)`,
    `'$2b$04$abcdefghijklmnopqrstuum174eFeoTj0DHmtuueFaS3Wde4P7wHG'`,
  ],
  [`'x' | password_hash('sha512', 'abc') | truncate(30, true, '')`, `'$6$rounds=656000$abc$CVbIV7JoP'`],
  [`'x' | password_hash('md5') == 'x' | password_hash('md5')`, 'False'],
  [`'%F' | strftime(utc=true)`, `'2024-03-01'`],
  [
    `['~/a' | expanduser, '$HOME/\${HOME}/$constructor' | expandvars]`,
    `['/home/deploy/a', '/home/deploy//home/deploy/$constructor']`,
  ],
  [`range(200) | map('ternary', 3, 3) | map('random') | unique | sort`, '[0, 1, 2]'],
  [`nodes | json_query('sum([*].load)')`, '4.75'],
  [`{'b': 1.0, '1': 18446744073709551617} | json_query('[keys(@), *]')`, `[['b', '1'], [1.0, 18446744073709551617]]`],
  [`nodes | groupby('tags.0', default='x') | map('first')`, `['tls', 'www', 'x']`],
  [`['10.0.0.0/8', '10.0.0.0/30'] | cidr_merge('span')`, `'10.0.0.0/8'`],
  [`'a' | password_hash('sha256', 'x', rounds='1000') is match('.5.rounds=1000.x.')`, 'True'],
  [`{'a': {'b': [1]}} | to_yaml(8)`, String.raw`'a:\n  b: [1]\n'`],
  [`[missing] | join | default('none')`, `'none'`],
  [`{'db': {'password': missing}, 'port': 1} | combine({'db': none})`, `{'db': None, 'port': 1}`],
  [`({'db': {'password': missing}} | combine({'port': 1}, recursive=true)).port`, '1'],
  [`['YW=Jj', 'YWJj=ZGVm', 'YQ==YQ=='] | map('b64decode')`, `['abc', 'abcdef', 'a']`],
  [`['１２' | int, '१.५' | float, '𝟡𝟙' | int]`, '[12, 1.5, 91]'],
  [`'a <b>c</b> <!-- d --> < e' | striptags`, `'a c < e'`],
  // Each of these would take minutes if its work grew with the square of its input.
  [`('a' * 10**6) | wordwrap(64) | length`, '1015624'],
  [`('<' * 10**6) | striptags | length`, '1000000'],
  [`range(10**5) | combinations(1) | length`, '100000'],
  [`range(50000) | batch(1) | batch(1) | batch(1) | unique | length`, '50000'],
  [
    `({'a': range(10**5) | list} | combine({'a': range(1, 10**5) | list}, list_merge='append_rp')).a | length`,
    '100000',
  ],
];

for (const [expression, value] of results) {
  test(`${expression} is ${value}`, async () => assert.deepEqual(await evaluate(expression), { value }));
}

const refusals: [string, RegExp][] = [
  [`'a' | indent(wide=2)`, /indent.*no argument "wide"/],
  [`'a' | indent(2, width=2)`, /"width" is given twice/],
  [`'a' | upper(1)`, /at most 0 arguments/],
  [`'a' | replace('a')`, /"new" is missing/],
  [`{} | to_yaml(canonical=true)`, /no argument "canonical"/],
  [`config.nope | mandatory`, /Mandatory variable 'nope' not defined/],
  [`missing | mandatory('Set it')`, /Set it$/],
  [`'a' | center(10 ** 12)`, /above the limit/],
  [`('a' * 10**7) | regex_search('^(a|b)*$')`, /repeats a group too often/],
  [`range(30) | permutations`, /above the limit/],
  [`range(1000) | product(repeat=5)`, /above the limit/],
  [`'10.0.0.0/1' | ansible.utils.usable_range`, /above the limit/],
  [`'x' | password_hash('sha512', 'a', rounds=999999999)`, /"rounds" is above the limit/],
  [`'x' | password_hash('des_crypt')`, /"des_crypt" is not supported/],
  [`'x' | vault('s', wrap_object=true)`, /"wrap_object" is not supported/],
  [`'10.0.0.0/24' | ipsubnet(16, 0)`, /larger than/],
];

for (const [expression, message] of refusals) {
  test(`${expression} is refused`, async () => assert.match((await evaluate(expression)).error ?? '', message));
}

test('vault_encrypted tells a !vault variable from a plain one', async () => {
  const variables = 'secret: !vault "$ANSIBLE_VAULT;1.1;AES256\\n00"\nplain: text';
  const outcome = await evaluate('[secret is vault_encrypted, plain is vault_encrypted]', variables);
  assert.deepEqual(outcome, { value: '[True, False]' });
});

test('path filters and tests follow links, broken and looping ones too', async (t) => {
  const folder = realpathSync(mkdtempSync(`${tmpdir()}/drover-filters-`));
  t.after(() => rmSync(folder, { recursive: true }));
  mkdirSync(`${folder}/deep/er`, { recursive: true });
  writeFileSync(`${folder}/deep/vaulted`, '$ANSIBLE_VAULT;1.1;AES256\n00\n');
  for (const [name, target] of Object.entries({ link: 'deep/er', broken: 'gone', loop: 'loop' })) {
    symlinkSync(target, `${folder}/${name}`);
  }
  const cases = {
    'link/../new" | realpath': `'${folder}/deep/new'`,
    'loop" | realpath': `'${folder}/loop'`,
    'deep/*" | fileglob': `['${folder}/deep/vaulted']`,
    'deep/vaulted" is vaulted_file': 'True',
    'link" is directory': 'True',
    'broken" is link': 'True',
    'broken" is link_exists': 'True',
    'broken" is exists': 'False',
  };
  for (const [tail, value] of Object.entries(cases)) assert.deepEqual(await evaluate(`"${folder}/${tail}`), { value });
});
