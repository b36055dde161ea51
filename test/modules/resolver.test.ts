import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { defaultSettings } from '../../shared/config/load.ts';
import { importedNames } from '../../shared/modules/bridge/imports.ts';
import { createModuleResolver } from '../../shared/modules/resolver.ts';
import { moduleContext } from '../support/module-context.ts';

const folder = fileURLToPath(new URL('fixtures/bridge', import.meta.url));
const resolver = createModuleResolver({ settings: defaultSettings, env: {}, cwd: folder });
const resolve = (name, collections = []) => resolver.resolve(name, { folders: [folder], collections });

const cases = [
  ['ping', [], 'native ansible.builtin.ping'],
  ['ansible.legacy.ping', [], 'native ansible.builtin.ping'],
  ['script', [], 'bridge ansible.legacy.script'],
  ['ansible.builtin.script', [], 'native ansible.builtin.script'],
  ['hammer', ['acme.tools'], 'bridge acme.tools.hammer'],
  ['ping', ['acme.tools'], 'native ansible.builtin.ping'],
  ['acme.tools.mallet', [], 'bridge acme.tools.hammer'],
  ['acme.tools.knock', [], 'native ansible.builtin.ping'],
  ['acme.tools.crane', [], 'plugin acme.tools.crane'],
  ['fancy', [], 'plugin fancy'],
  ['acme.tools.win_hammer', [], 'unsupported acme.tools.win_hammer'],
  ['win_probe', [], 'unsupported ansible.legacy.win_probe'],
  ['acme.tools.hammer', [], 'bridge acme.tools.hammer'],
  ['slurp', [], 'native ansible.builtin.slurp'],
  ['iptables', [], 'unsupported ansible.builtin.iptables'],
  ['ufw', [], 'unsupported community.general.ufw'],
  ['some.other.module', [], 'unsupported some.other.module'],
  ...[
    'hammer',
    'pingg',
    'ansible.builtin.pingg',
    'acme.tools.hamer',
    'acme.tools.flint',
    'acme.tools.circle',
    '../library/probe',
  ].map((name) => [name, [], undefined]),
];
for (const [name, collections, wanted] of cases) {
  test(`without an installation, ${name} with [${collections}] is ${wanted ?? 'unknown'}`, () => {
    const found = resolve(name, collections);
    assert.equal(found && `${found.how} ${found.name}`, wanted);
  });
}

test('action groups include those that extend them', () => {
  const groups = ['acme.tools.small', 'acme.tools.every', 'acme.tools.other', 'aws'];
  assert.deepEqual(groups.map(resolve('acme.tools.mallet').isInGroup), [true, true, false, false]);
});

test('what cannot run fails when it is run, and says what to install', async () => {
  const message = async (name, options) =>
    (await resolve(name).module.run(new Map(), moduleContext(options))).get('msg');
  assert.match(await message('ufw', {}), /Install the collection community.general/);
  assert.match(await message('probe', {}), /Install ansible-core/);
  assert.match(await message('ping', { asyncSeconds: 5 }), /"async".*Install ansible-core/);
});

const imports = [
  ['import a.b as c, d', ['a.b', 'd']],
  ['from a import (b,  # c, (d)\n  e as f)', ['a', 'a.b', 'a.e']],
  ['from a import b, \\\r\n  c\r\n', ['a', 'a.b', 'a.c']],
  ['try: from . import b', ['p.q', 'p.q.b']],
  ['  from ..a import *', ['p.a']],
  ['important = 1', []],
];
for (const [text, names] of imports) {
  test(`the imports of ${JSON.stringify(text)}`, () => assert.deepEqual(importedNames(text, 'p.q'), names));
}
