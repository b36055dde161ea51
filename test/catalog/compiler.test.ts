import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import type { Catalog } from '../../shared/catalog/api.ts';
import { parseManifest, parseTemplate } from '../../shared/catalog/language/parser.ts';
import { decode, encode } from '../../shared/formats/codec.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { toDict, toValue } from '../../shared/values/plain.ts';
import { compileProject, parameterOf, valueFrom } from './support.ts';

const hiera = (level: string) => `version: 5\nhierarchy:\n  - { name: a, ${level} }\n`;

const lookingUp = (data: string) => ({
  'site.pp': "notify { x: message => lookup('a') }",
  'hiera.yaml': 'version: 5',
  'data/common.yaml': data,
});

const refusals: [title: string, project: string | Record<string, string>, message: RegExp][] = [
  ['a misspelt parameter', "file { '/a': onwer => x }", /no parameter named 'onwer'\n {2}Rename it to "owner"/],
  ['a default that reads a later one', 'class a ($x = $y, $y = 1) {} include a', /not yet evaluated \$y/],
  ['deep nesting', `$x = ${'['.repeat(5000)}`, /nested more than 100/],
  ['endless recursion', 'function f() { f() }\nf()', /^site.pp:1.*more than 250 deep/],
  ['an endless defined type', 'define d { d { "x${title}": } }\nd { a: }', /looped more than 1000/],
  ['an alias of itself', 'type A = Variant[A]\n$x = 1 =~ A', /'A' cannot be resolved to a real type/],
  ['an alias that only leads back to itself', 'type A = Variant[A, String]\n$x = 1 =~ A', /too deeply nested/],
  ['an iterator in a resource', 'notify { a: message => [1].reverse_each }', /Iterator is not supported here/],
  ['an iterator that is used twice', '$i = [1].step(1) $a = [*$i, *$i]', /used up/],
  ['a time below a millisecond', "$x = Timestamp('2024-01-01T00:00:00.1234')", /finer than a millisecond/],
  ['a repeat that Ruby reads otherwise', "$x = 'a' =~ /a{2}?/", /\{2\}\? is not supported/],
  ['a heredoc that breaks its syntax', '$v = 1\n$x = @("E":my+json)\n{ $v\nE', /^site.pp:2.*syntax: 'my\+json'/],
  ['an unquoted date', lookingUp('a: [2024-01-15]'), /^data.common.yaml:1.*as a date/],
  ['an unquoted symbol', lookingUp('a: ::1'), /^data.common.yaml:1.*as a Ruby symbol/],
  [
    'an unknown merge option',
    lookingUp('a: 1\nlookup_options: { a: { merge: { strategy: deep, x: 1 } } }'),
    /option: 'x'/,
  ],
  ['a level without a place', { 'site.pp': '', 'hiera.yaml': hiera('datadir: x') }, /exactly one of path/],
  ['a huge range', 'Integer[0, 99999999999].each |$n| { }', /at most 1000000/],
  ['a file outside its module', { 'site.pp': "file('a/../../../site.pp')", 'modules/a/files/x': '' }, /Could not find/],
];
for (const [title, project, message] of refusals) {
  test(`refuses ${title}`, () =>
    assert.rejects(compileProject(project), (error) => {
      assert.ok(error instanceof DroverError);
      assert.match(error.describe(), message);
      return true;
    }));
}

const stdlibCases = [
  ["['/a' =~ Stdlib::Absolutepath, '::1' =~ Stdlib::Host, '1.2.3.256' =~ Stdlib::IP::Address]", [true, true, false]],
] as const;
for (const [expression, expected] of stdlibCases) {
  test(`stdlib: ${expression}`, async () => assert.deepEqual(await valueFrom(expression), toValue(expected)));
}

test('ensure_packages declares only what is missing', async () => {
  const catalog = await compileProject("package { a: ensure => present } ensure_packages([a, b]) ensure_packages('b')");
  assert.deepEqual(
    ['a', 'b'].map((title) => parameterOf(catalog, title, 'ensure')),
    ['present', 'installed'],
  );
  await assert.rejects(compileProject('user { a: uid => 1 } ensure_resource(user, a, { uid => 2 })'), /Duplicate/);
});

test('a node collects its own exports and those of others, but not its stale ones', async () => {
  const site = `Host { comment => 'fleet' }
    @@host { $trusted['certname']: ip => $ip, tag => $role }
    Host <<| tag == 'web' |>> { target => '/etc/web' }`;
  const compile = (node: string, role: string, ip: string, others: Catalog[] = []) =>
    compileProject(site, { node, facts: toDict({ ip, role }), exported: others.flatMap(({ exports }) => exports) });
  const earlier = await Promise.all([compile('a', 'web', 'old'), compile('b', 'web', '2'), compile('c', 'db', '3')]);
  const catalog = await compile('a', 'web', '1', decode(encode(earlier)));
  const hosts = catalog.resources.filter(({ type }) => type === 'Host');
  const shown = hosts.map(({ title, parameters }) => [title, parameters.get('ip'), parameters.get('target')]);
  assert.deepEqual(shown, [
    ['a', '1', '/etc/web'],
    ['b', '2', '/etc/web'],
  ]);
  assert.equal(catalog.collectsExports, true);
  assert.equal(earlier[2].exports[0]?.parameters.get('comment'), 'fleet');
});

test('two nodes that export one title clash', async () => {
  const site = '@@host { same: } Host <<| |>>';
  const { exports } = await compileProject(site, { node: 'other' });
  await assert.rejects(compileProject(site, { exported: exports }), /Host\[same\], exported by other/);
});

test('a secret is marked, also inside a list', async () => {
  const { resources } = await compileProject(
    "exec { a: command => Sensitive('x'), environment => [Sensitive('A=1')] }",
  );
  assert.deepEqual(resources.at(-1)?.sensitive, ['command', 'environment']);
  assert.deepEqual(resources.at(-1)?.parameters.get('environment'), ['A=1']);
});

test('facts stay text in Hiera', async () => {
  const project = {
    'site.pp': "notify { x: message => lookup('a') }",
    'hiera.yaml': hiera('paths: ["%{role}.yaml", common.yaml]'),
    'data/common.yaml': 'a: "%{role}"\nsecret: hidden',
  };
  const role = "%{lookup('secret')}";
  const warnings: string[] = [];
  const catalog = await compileProject(project, { facts: toDict({ role }), warn: (text) => warnings.push(text) });
  assert.equal(parameterOf(catalog, 'x', 'message'), role);
  assert.match(warnings.join(), /%\{role\} in Hiera holds/);
  await assert.rejects(compileProject(project, { facts: toDict({ role: '../other' }) }), /lead out of/);
});

test('a Hiera glob goes through any number of folders, in the order of Puppet', async () => {
  const names = ['a/z', 'a-b/z', 'a', 'm', 'z/b/c', 'z/x'];
  const catalog = await compileProject({
    'site.pp': 'notify { x: message => lookup(a, Any, unique) }',
    'hiera.yaml': hiera('glob: "**/*.yaml"'),
    ...Object.fromEntries([...names, '.hidden/x'].map((name) => [`data/${name}.yaml`, `a: ${name}`])),
  });
  assert.deepEqual(parameterOf(catalog, 'x', 'message'), names);
});

test('each scope gets the answer that its own variables lead to', async () => {
  const catalog = await compileProject({
    'site.pp': `notify { x: message => [[a, 1], [a, 2], [b, 2], [a, 1]].map |$pair| {
      [$file, $n] = $pair
      lookup(outer)
    } }`,
    'hiera.yaml': hiera('paths: ["%{file}.yaml", common.yaml]'),
    'data/common.yaml': `outer: "%{lookup('inner')}"`,
    'data/a.yaml': 'inner: a%{n}',
    'data/b.yaml': 'inner: b%{n}',
  });
  assert.deepEqual(parameterOf(catalog, 'x', 'message'), ['a1', 'a2', 'b2', 'a1']);
});

test('the override of a lookup reaches into its interpolations', async () => {
  const site = 'notify { x: message => lookup({ name => a, override => { b => 1 } }) }';
  const catalog = await compileProject({ ...lookingUp(`a: "%{lookup('b')} %{b}"`), 'site.pp': site });
  assert.equal(parameterOf(catalog, 'x', 'message'), '1 1');
});

test("reading one of Facter's facts that is not gathered gives a warning", async () => {
  const warnings: string[] = [];
  const facts = toDict({ networking: {}, mountpoints: { '/': {} }, cloud: 'given' });
  const site = `$x = [$facts[partitions], $facts[cloud], $facts[own], $networking[dhcp], getvar('facts.mountpoints./.used')]`;
  await compileProject(site, { facts, areGathered: true, warn: (text) => warnings.push(text) });
  assert.deepEqual(
    warnings.map((text) => text.split(' ')[2]),
    ['partitions', 'networking.dhcp', 'mountpoints.used'],
  );
});

test('an ENC chooses among environments', async () => {
  const project = {
    enc: '#!/bin/sh\necho "environment: test"',
    'environments/production/manifests/site.pp': 'fail(wrong)',
    'environments/test/manifests/site.pp': 'include a',
    'environments/test/environment.conf': 'modulepath = site:$basemodulepath',
    'environments/test/site/a/manifests/init.pp': 'class a { notify { x: message => $environment } }',
  };
  const catalog = await compileProject(project, { manifest: 'environments/production/manifests', enc: 'enc' });
  assert.equal(parameterOf(catalog, 'x', 'message'), 'test');
});

test('an ENC may give a Ruby symbol', async () => {
  const project = { enc: '#!/bin/sh\necho "parameters: { role: :web }"', 'site.pp': 'notify { x: message => $role }' };
  assert.equal(parameterOf(await compileProject(project, { enc: 'enc' }), 'x', 'message'), 'web');
});

test('an environment without code of its own is never taken in silence', async () => {
  const enc = '#!/bin/sh\necho "environment: test"';
  const project = { enc, 'environments/production/site.pp': '' };
  const manifest = 'environments/production/site.pp';
  await assert.rejects(compileProject(project, { manifest, enc: 'enc' }), /not find the environment "test"/);
  await assert.rejects(compileProject(project, { manifest, environment: 'test' }), /belongs to .*"production"/);
  const warnings: string[] = [];
  await compileProject({ enc, 'site.pp': '' }, { enc: 'enc', warn: (message) => warnings.push(message) });
  assert.match(warnings.join(), /chose the environment "test"/);
});

test('a manifest may have CRLF and a byte order mark', async () => {
  const catalog = await compileProject(
    '\ufeff# a\r\n$x = @(E)\r\n  a\r\n  |- E\r\nnotify { x:\r\n message => $x }\r\n',
  );
  assert.equal(parameterOf(catalog, 'x', 'message'), 'a');
});

test('any text survives both kinds of quotes', () =>
  fc.assert(
    fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'a$"\'\\{}#\n /é🚀') }), async (text) => {
      const both = `['${text.replace(/['\\]/g, '\\$&')}', "${text.replace(/["$\\]/g, '\\$&')}"]`;
      assert.deepEqual(await valueFrom(both), [text, text]);
    }),
    { seed: 1, numRuns: 50 },
  ));

test('any input parses or gets a message with a position', () => {
  const pieces = `class define node if else case type function include a A $a 1 / " ' \${ } { [ ] ( ) , : ; . | ? * = =>
    -> @ @( <| |> <% %> <%= <%# \\`.split(/\s+/);
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, '\n'), { maxLength: 9 }), fc.boolean(), (words, isTemplate) => {
      try {
        (isTemplate ? parseTemplate : parseManifest)(words.join(' '), 'x');
      } catch (error) {
        assert.ok(error instanceof DroverError && error.at, String(error));
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
