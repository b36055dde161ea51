import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dumpJson } from '../../shared/formats/json.ts';
import { encryptVault } from '../../shared/formats/vault.ts';
import { readPythonLiteral } from '../../shared/inventory/formats/python-literal.ts';
import { limitHosts } from '../../shared/inventory/limit.ts';
import { toDict } from '../../shared/values/plain.ts';
import { Template } from '../../shared/values/value.ts';
import { fixtures, folderWith, openInventory, plain } from './support.ts';

const open = (files, options) => openInventory(folderWith(files), ['.'], options);
const hosts = 'lone\n[prod:children]\ndb\nweb\n[web]\nw[1:3]\nfe80::2\n[db]\ndb.x\nw3\n[empty]';

for (const [pattern, expected] of Object.entries({
  all: 'lone w1 w2 w3 fe80::2 db.x',
  'db:web': 'db.x w3 w1 w2 fe80::2',
  '!w2,&web,prod': 'w1 w3 fe80::2',
  '!prod': 'lone',
  'w?:*.x': 'w1 w2 w3 db.x',
  '~w[12]': 'w1 w2',
  'web[0]:web[-1]': 'w1 fe80::2',
  'web[1:2]': 'w2 w3',
  'web[2:]': 'w3 fe80::2',
  'web[9]': '',
  'fe80::2': 'fe80::2',
  'localhost,ungrouped': 'localhost lone',
  empty: '',
})) {
  test(`the pattern ${pattern}`, async () => {
    assert.equal((await open({ hosts })).inventory.match(pattern, assert.fail).join(' '), expected);
  });
}

test('a pattern that matches nothing warns, or fails if so set', async () => {
  const { inventory, warnings } = await open({ hosts });
  assert.deepEqual(
    inventory.match('nope:lone', (message) => warnings.push(message)),
    ['lone'],
  );
  assert.deepEqual(warnings, ['Could not match supplied host pattern, ignoring: nope']);
  const strict = await open({ hosts }, { settings: { hostPatternMismatch: 'error' } });
  assert.throws(() => strict.inventory.match('nope'), /Could not match/);
});

test('a limit may come from a file, and an empty file allows nothing', async () => {
  const { inventory } = await open({ hosts });
  const cwd = folderWith({ retry: '\ufeffw1\r\n\r\ndb\r\n', none: '' });
  assert.deepEqual([...limitHosts(inventory, '@retry,!w3', cwd, assert.fail)], ['w1', 'db.x']);
  assert.equal(limitHosts(inventory, '@none', cwd, assert.fail).size, 0);
});

for (const [text, json] of [
  ['1.10', '1.1'],
  ['0644', '"0644"'],
  ['false', '"false"'],
  ['True # note', 'true'],
  ['10.0.0.1', '"10.0.0.1"'],
  [`-0x10, ('a' "b",), {1: None}`, '[-16, ["ab"], {"1": null}]'],
  ['[a]', '"[a]"'],
]) {
  test(`the INI value ${text}`, () => assert.equal(dumpJson(readPythonLiteral(text)), json));
}

test('variables follow the order of precedence', async () => {
  const { inventory } = await openInventory(fixtures, ['site']);
  const variable = (host, name, dirs = [`${fixtures}/playbook`]) => plain(inventory.variables(host, dirs).get(name));
  assert.equal(variable('web03', 'both'), 'web');
  assert.equal(variable('web03', 'ntp'), 'file');
  assert.equal(variable('web03', 'level'), 'playbook prod');
  assert.equal(variable('web03', 'level', []), 'site web');
  assert.equal(variable('lone.example.com', 'colour'), 'red');
  assert.equal(variable('2001:db8::1', 'ansible_port'), 2200);
  assert.equal(variable('10.0.0.5', 'inventory_hostname_short'), '10.0.0.5');
  assert.equal(variable('job1', 'asked'), 'job1');
  assert.equal(variable('localhost', 'ansible_connection'), 'local');
  assert.deepEqual(variable('worker1', 'group_names'), ['a', 'b', 'queue', 'workers']);
  assert.ok(inventory.groupNames('web01').includes('fronts'));
  assert.ok(inventory.variables('db8', []).get('greeting') instanceof Template);
  assert.equal(inventory.variables('cache2', []).get('raw'), '{{ literal }}');
});

test('hash_behaviour merges nested variables', async () => {
  const { inventory } = await openInventory(fixtures, ['site/10-hosts'], { settings: { hashBehaviour: 'merge' } });
  assert.deepEqual(plain(inventory.variables('web03', []).get('nested')), { a: { x: 1, y: 2, z: 3 } });
});

test('vaulted group_vars stay out of the stored inventory', async () => {
  const password = Buffer.from('pw');
  const files = { hosts, 'group_vars/all': encryptVault(Buffer.from('token: hunter2'), password) };
  const { inventory, stored } = await open(files, { secrets: [{ id: 'default', password }] });
  assert.equal(inventory.variables('lone', []).get('token'), 'hunter2');
  assert.doesNotMatch(stored, /hunter2/);
});

test('add_host and group_by change the inventory once', async () => {
  const { inventory } = await open({ hosts, 'group_vars/kinds': 'from: kinds' });
  assert.equal(inventory.variables('lone', []).get('from'), undefined);
  for (const change of [
    { kind: 'addHost', host: 'new', groups: ['web'], variables: toDict({ port: 1 }) },
    { kind: 'addHost', host: 'bare', groups: [], variables: new Map() },
    { kind: 'groupBy', host: 'lone', group: 'kind_a', parents: ['kinds'] },
  ]) {
    assert.deepEqual([inventory.apply(change), inventory.apply(change)], [true, false]);
  }
  assert.deepEqual(inventory.groupNames('new'), ['prod', 'web']);
  assert.deepEqual(inventory.groups().get('ungrouped'), ['bare']);
  assert.equal(inventory.variables('lone', []).get('from'), 'kinds');
  assert.ok(inventory.match('all').includes('lone'));
});

for (const [name, content] of Object.entries({
  'hosts.ini': '\ufeff[web]  \r\n\r\né x=1  ',
  hosts: '\ufeff# note\r\nweb:\r\n  hosts:\r\n    é: {x: 1}',
  'hosts.YML': 'web: {hosts: {é: {x: 1}}}',
  'hosts.TOML': '[web.hosts."é"]\nx = 1',
  'ini.yml': '[web]\né x=1',
})) {
  test(`reads ${name} as it was saved`, async () => {
    const { inventory } = await open({ [name]: content });
    assert.deepEqual([inventory.match('web'), inventory.variables('é', []).get('x')], [['é'], 1n]);
  });
}

for (const [name, content, message] of [
  ['hosts', 'a\nb x', /hosts:2:1: Expected key=value/],
  ['hosts', 'a x="1', /hosts:1:1: No closing quotation/],
  ['hosts', 'a\u00a0x=1', /no-break/],
  ['hosts', '[a:vars]\nx=1', /hosts:1:1: The group "a" is not defined/],
  ['hosts', '[a:children]\nb\n[b:children]\na', /hosts:4:1: .*loop/],
  ['hosts', '[a b]', /Invalid section/],
  ['hosts', 'a[01:100]', /equal length/],
  ['hosts', 'a[0:9999][0:9999]', /more than 1000000 hosts/],
  ['hosts', 'all:\n  hosts: [a', /hosts:2:\d+: YAML/],
  ['a.yml', 'web:\n  hosts:\n    - a', /a.yml:2:3: .*without a dash/s],
  ['a.yml', 'web:\n  host:\n    a:', /a.yml:2:3: .*unexpected key 'host'/],
  ['a.yml', 'web:\n  hosts:\n    010:', /a.yml:3:5: .*not text/],
  ['a.yml', '```yaml\nweb:\n```', /Markdown fence/],
  ['a.json', '// hosts\n{"web": {}}', /a.json:\d+:\d+: YAML/],
  ['a.toml', '[a\n', /a.toml:1:/],
  ['a.yml', 'plugin: constructed\nkeyed: []', /a.yml:2:1: .*"keyed" is not supported/],
  ['z.yml', 'plugin: constructed\nstrict: true\ncompose: {x: nope}', /z.yml:3:11: For the host first: .*undefined/],
  ['a.aws_ec2.yml', 'plugin: aws_ec2\nuse_ssm_inventory: true', /"use_ssm_inventory" is not supported/],
  ['script', '#!/bin/sh\necho down >&2; exit 3', /script: .*status 3: down/],
  ['script', '#!/bin/sh\necho hello', /script: Line 1 of what .*Invalid JSON/],
  ['script', '#!/bin/sh\r\necho {}', /CRLF/],
]) {
  test(`refuses ${JSON.stringify(content)}`, async () => {
    await assert.rejects(open({ 0: 'first', [name]: content }, { ec2: {} }), (error) => message.test(error.describe()));
  });
}

test('compose skips what is not an expression, as Ansible does, and says so', async () => {
  const { inventory, warnings } = await open({ hosts, 'z.yml': 'plugin: constructed\ncompose: {a: 22, b: "22"}' });
  const variables = inventory.variables('lone', []);
  assert.deepEqual([variables.get('a'), variables.get('b')], [undefined, 22n]);
  assert.match(warnings.join(), /z.yml:2:11: .*must be text, not int/);
});

test('a missing source warns, and a comma list needs no file', async () => {
  const { inventory, warnings } = await openInventory(folderWith({}), ['nope', 'a:22, b,']);
  assert.deepEqual([inventory.match('all'), inventory.variables('a', []).get('ansible_port')], [['a', 'b'], 22n]);
  assert.match(warnings.join(), /Unable to parse .*nope/);
});

test('constructed refuses a fact that Ansible would take from its cache', async () => {
  const files = {
    hosts: 'web ansible_tier=1',
    'more.yml': 'plugin: constructed\ngroups: {a: ansible_tier == 1, b: ansible_os_family == "Debian"}',
  };
  await open(files);
  await assert.rejects(
    open(files, { settings: { factCaching: 'jsonfile' } }),
    /cached facts, such as ansible_os_family$/,
  );
  const some = {
    hosts: 'web ansible_tier=1 zone=a\ndb',
    'more.yml': 'plugin: constructed\ngroups: {a: ansible_tier == 1, b: zone in range(1), c: kept is defined}',
  };
  await assert.rejects(open(some, { settings: { factCaching: 'jsonfile' } }), /such as kept, ansible_tier$/);
});
