import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { everyFact } from '../../shared/catalog/api.ts';
import { DefinedFacts } from '../../shared/catalog/ruby-types/facts.ts';
import { project } from '../support/cli.ts';
import { compileProject, parameterOf } from './support.ts';

const types = Object.fromEntries(
  ['shop_item', 'shop_price'].map((name) => {
    const path = `modules/shop/lib/puppet/type/${name}.rb`;
    return [path, readFileSync(new URL(`../catalogs/ruby-types/${path}`, import.meta.url), 'utf8')];
  }),
);

for (const [manifest, complaint] of [
  ["shop_item { 'a': color => red }", /no parameter named 'color'/],
  ["augeas { 'a': change => 'set a b' }", /no parameter named 'change'/],
  ["shop_item { 'a': ; 'b': label => 'a' }", /cannot alias Shop_item\[b\]/],
  ["shop_price { 'a in b': ; 'a': currency => 'b' }", /cannot alias Shop_price\[a\]/],
  ["shop_price { 'a b': }", /No set of title patterns matched the title "a b"/],
] as const) {
  test(`refuses ${manifest}`, () => assert.rejects(compileProject({ ...types, 'site.pp': manifest }), complaint));
}

test('a type that cannot load here goes to the host as it is written', async () => {
  const files = { 'modules/a/lib/puppet/type/odd.rb': "raise 'no'", 'site.pp': "odd { 'x': any => 'thing' }" };
  assert.equal(parameterOf(await compileProject(files), 'x', 'any'), 'thing');
});

for (const [code, name, isLikely] of [
  ['Facter.add(:till) {}', 'till', true],
  ["Facter.add 'Till' do end", 'till', true],
  ['Facter.define_fact("till_#{side}") {}', 'till_left', true],
  ["Facter.add('till_' + side) {}", 'till_left', true],
  ['%w[till safe].each { |name| Facter.add(name) {} }', 'safe', true],
  ['names.each { |name| Facter.add(name) {} }', 'safe', false],
  ['# Facter.add(:safe)\nFacter.add("till_#{side}") {}', 'safe', undefined],
] as const) {
  test(`whether the fact ${name} comes from ${code}`, () => {
    const { cwd } = project({ 'shop/lib/facter/a.rb': code });
    assert.equal(new DefinedFacts([`${cwd}/shop`]).definerOf(name)?.isLikely, isLikely);
  });
}

for (const reading of [
  "$facts['till']",
  '$till',
  '$::till',
  "'till' in $facts",
  "getvar('facts.till.left')",
  "defined('$till')",
  "inline_template('<%= @till %>')",
  "inline_template('<%= @facts[%(till)] %>')",
  "inline_template('<%= @facts.key?(%(till)) %>')",
  "inline_template('<%= @facts.fetch(%(till), 1) %>')",
  "lookup('a')",
]) {
  test(`${reading} tells that the fact is missing`, async () => {
    const missing: string[] = [];
    const files = {
      'site.pp': `$x = ${reading}`,
      'hiera.yaml': 'version: 5',
      'data/common.yaml': 'a: "%{facts.till}"',
    };
    await compileProject(files, { onMissingFact: (name) => missing.push(name) });
    assert.ok(missing.includes('till'));
  });
}

const controlRepository = {
  'environment.conf':
    'modulepath = site-modules:vendor/*:modules:$basemodulepath\nconfig_version = scripts/version.sh\n',
  Puppetfile: "forge 'https://forge.example'\nmod 'acme-clock', '1.0.0'\n# mod 'acme/unused'\n",
  'hiera.yaml': 'version: 5\nhierarchy: [{ name: common, path: common.yaml }]',
  'data/common.yaml': 'clock::zone: UTC',
  'manifests/site.pp': 'node default { include role::web }',
  'site-modules/role/manifests/web.pp': 'class role::web { include clock }',
  'site-modules/role/examples/init.pp': "fail('only an example')",
};

for (const manifest of ['.', 'manifests', 'manifests/site.pp']) {
  test(`a control repository loads from ${manifest}`, async () => {
    const clock = {
      'vendor/acme/clock/manifests/init.pp': "class clock($zone) { notify { 'zone': message => $zone } }",
    };
    const catalog = await compileProject({ ...controlRepository, ...clock }, { manifest, warn: assert.fail });
    assert.equal(parameterOf(catalog, 'zone', 'message'), 'UTC');
  });
}

test('a Puppetfile whose modules are missing says how to install them', () =>
  assert.rejects(compileProject(controlRepository, { manifest: '.' }), {
    message: 'Could not find class ::clock',
    remedy: /not installed: clock\. Run "r10k puppetfile install"/,
  }));

for (const listing of [
  '$facts.keys',
  "inline_template('<%= @facts.map(&:first) %>')",
  "inline_template('<%= @facts.to_yaml %>')",
]) {
  test(`${listing} asks for every fact`, async () => {
    const missing: string[] = [];
    await compileProject(`$x = ${listing}`, { onMissingFact: (name) => missing.push(name) });
    assert.ok(missing.includes(everyFact));
  });
}
