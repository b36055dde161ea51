import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepareCatalog } from '../../shared/catalog/apply/prepare.ts';
import { compileProject } from '../catalog/support.ts';

const planOf = async (manifest, warn = assert.fail) =>
  prepareCatalog(await compileProject(manifest), () => undefined, warn);
const notices = (resources) => [...resources].flatMap(({ type, title }) => (type === 'Notify' ? title : [])).sort();

for (const type of ['schedule', 'filebucket']) {
  test(`the type ${type} is refused`, () =>
    assert.rejects(planOf(`${type} { '/x': }`), new RegExp(`type "${type}" is not supported`)));
}

const containers = (setting) => `define d { notify { $title: } }
  class included { notify { 'included': } }
  class contained { notify { 'contained': } }
  class outer { notify { 'own': } d { 'nested': } include included contain contained }
  class other { d { 'given': ${setting} } d { 'collected': } d { 'free': } }
  class { 'outer': ${setting} }
  include other
  D <| title == 'collected' |> { ${setting} }`;

// Puppet hands noop down only from what the top of the manifest contains.
for (const [manifest, held] of [
  ["define d { notify { 'a': ; 'b': noop => false } } d { 'x': noop => true }", ['a']],
  ["class c { notify { 'a': } } class { 'c': noop => true } contain c", ['a']],
  ["define d { notify { 'a': noop => $noop } } class c { d { 'x': noop => true } } include c", ['a']],
  ["class i { notify { 'a': } } class c { include i } class { 'c': noop => true }", []],
]) {
  test(`noop holds back ${held.length}: ${manifest}`, async () => {
    const { resources } = await planOf(manifest);
    assert.deepEqual(notices([...resources.keys()].filter((one) => resources.get(one).isHeld)), held);
  });
}

for (const [manifest, complaint] of [
  ["class c { notify { 'a': ; 'b': } } class { 'c': noop => true }", /Class\[C\]: .* not hold back Notify\[a\]/],
  ["define d { notify { 'a': } } class c { d { 'x': noop => true } } include c", /D\[x\]: .* Notify\[a\]/],
  ["class i { notify { 'a': } } class c { contain i } class { 'c': noop => true }", /Class\[C\]: .* Notify\[a\]/],
]) {
  test(`noop holds nothing back, with one warning: ${manifest}`, async () => {
    const warnings: string[] = [];
    const { resources } = await planOf(manifest, (message) => warnings.push(message));
    assert.deepEqual([[...resources.values()].some(({ isHeld }) => isHeld), warnings.length], [false, 1]);
    assert.match(warnings[0], complaint);
  });
}

for (const [manifest, complaint] of [
  ["notify { 'a': loglevel => loud }", /loglevel => 'loud'/],
  ["file { ['/a/b', '/a/c/..//b']: }", /File\[.a.b\] already manages/],
  ["file { '/a': content => /b/ }", /a regular expression in content is not supported/],
  ["package { 'a': source => 'http://127.0.0.1/a.rpm' }", /source => .* is not supported/],
  ['file { "/a\\u0000": }', /cannot hold a NUL/],
]) {
  test(`refuses ${manifest}`, () => assert.rejects(planOf(manifest), complaint));
}

test('a tag reaches all that a class or a defined type declares', async () => {
  const { resources } = await planOf(containers("tag => 'mine'"));
  const tagged = [...resources.keys()].filter(({ tags }) => tags.includes('mine'));
  assert.deepEqual(notices(tagged), ['collected', 'contained', 'given', 'included', 'nested', 'own']);
});
