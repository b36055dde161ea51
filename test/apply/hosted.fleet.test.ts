import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { eventually, project } from '../support/cli.ts';
import { fleetTool, startFleet } from '../support/fleet.ts';

// h1 has Puppet's libraries, and h2 has not. The hosts' facter.conf blocks the facts that ask a cloud.
const packages = ['puppet-agent', 'ruby-puppet-resource-api'];
execFileSync(fleetTool, ['stock', ...packages]);
const fleet = await startFleet('hosted', { hosts: 2 });
after(() => fleet.stop());
await fleet.shell('h1', `apt-get update -qq && apt-get install -y --no-install-recommends ${packages.join(' ')}`);

const fixture = fileURLToPath(new URL('fixtures/hosted', import.meta.url));
const read = (name) => readFileSync(join(fixture, name), 'utf8');
const state = (host = 'h1') => fleet.shell(host, read('state.sh'));
const calls = () => fleet.shell('h1', 'cat /shop/calls 2>/dev/null || :');
const apply = ['apply', 'site.pp', '-i', fleet.inventory, '--become', '--detailed-exitcodes'];
const onFirst = [...apply, '--limit', 'h1'];

async function shop(manifest?: string) {
  for (const host of ['h1', 'h2']) await fleet.shell(host, read('before.sh'));
  const made = project({}, { fleet });
  cpSync(fixture, made.cwd, { recursive: true });
  if (manifest) writeFileSync(join(made.cwd, 'site.pp'), manifest);
  return made;
}

// expected.txt is what state.sh prints after Puppet 7.23 has applied the manifest twice.
test("a module's types and facts leave what Puppet does, in its order, and --noop leaves nothing", async () => {
  const { drover } = await shop();
  const before = await state();
  const trial = await drover([...apply, '--noop']);
  assert.match(trial.stdout, /Shop_item\[stale\]: ensure: .* should be 'absent' \(noop\)/);
  assert.match(trial.stdout, /Exec\[count tea\]: would be refreshed/);
  assert.match(trial.stdout, /Shop_price.*suitable provider for shop_price, which lacks: \/shop\/tool/);
  assert.match(trial.stdout, /\[h2\].*site.pp:\d+.*fact shop_role .* shop\/lib\/facter\/shop.rb.*puppet-agent/);
  assert.equal(await state(), before);

  const first = await drover([...onFirst, '--diff']);
  assert.equal(first.status, 2, first.stdout);
  assert.doesNotMatch(trial.stdout + first.stdout + first.stderr, /s3cret/);
  const second = await drover(onFirst, { stack: [] });
  assert.equal(second.status, 0, second.stdout + second.stderr);
  assert.equal(await state(), read('expected.txt'));
  assert.equal(await fleet.shell('h1', 'pgrep ruby || :'), '');
});

test('a catalog changes nothing if a type rejects a value, or the host lacks Puppet', async () => {
  const { drover } = await shop("file { '/shop/first': content => '' }\nshop_item { 'two words': ensure => present }");
  const before = await state();
  const { status, stdout } = await drover(apply);
  assert.match(stdout, /\[h1\].*site.pp:2:1: Shop_item\[two words\]: .*a label is one word/);
  assert.match(stdout, /\[h2\].*site.pp:2:1: .*shop_item.* is written in Ruby.*package puppet-agent or openvox-agent/);
  assert.deepEqual([status, await state('h1'), await state('h2')], [1, before, before]);
});

test("a type gets a regular expression as one, and a module's file with its mode", async () => {
  const { drover, cwd } = await shop(`shop_item { 'rule': ensure => present, text => /^a/ }
    file { '/shop/sign': source => 'puppet:///modules/shop/sign', source_permissions => use }`);
  chmodSync(join(cwd, 'modules/shop/files/sign'), 0o750);
  await drover(onFirst);
  assert.equal(await fleet.shell('h1', 'stat -c %a /shop/sign; cat /shop/items/rule'), '750\n(?-mix:^a)');
});

test("Facter's own facts need no Puppet on the host, and equal Facter's", async () => {
  await fleet.shell(
    'h1',
    `ip address add 10.7.0.1/22 dev eth0 && ip address add 10.8.0.1/24 dev eth0 label eth0:1 &&
    ip address add 2001:db8::5/57 dev eth0 nodad && mkdir -p '/mnt/a b' && mount -t tmpfs -o size=3m,nosuid none '/mnt/a b' &&
    ssh-keygen -y -f /etc/ssh/ssh_host_ed25519_key >/etc/ssh/ssh_host_ed25519_key.pub`,
  );
  const names = `blockdevices filesystems identity interfaces ipaddress6 netmask6_eth0 networking.ip6 networking.mac
    networking.interfaces.eth0:1 networking.interfaces.eth0.bindings.1 networking.interfaces.lo processors.models ssh
    sshfp_ed25519`.split(/\s+/);
  const { drover } = await shop(`
    $own = Hash(${JSON.stringify(names)}.map |$name| { [$name, $facts.get($name)] })
    file { '/shop/facts': content => inline_template('<%= @own.to_json %>') }
    $mount = $facts[mountpoints]['/mnt/a b']
    notify { "\${mount[filesystem]} \${mount[size]} \${mount[capacity]} \${'nosuid' in $mount[options]}": }`);
  assert.match((await drover(onFirst)).stdout, /Notify\[tmpfs 3.00 MiB 0% true\]/);
  const theirs = await fleet.shell('h1', `facter --json ${names.join(' ')}`);
  assert.deepEqual(JSON.parse(await fleet.shell('h1', 'cat /shop/facts')), JSON.parse(theirs));
});

test("facts about the host's Ruby come from there, or else are undef with a warning", async () => {
  const { drover } = await shop(`notify { "Ruby \${facts.get('ruby.version')}.": }`);
  const { stdout, stderr } = await drover(apply);
  const version = await fleet.shell('h1', 'ruby -e "print RUBY_VERSION"');
  assert.ok(stdout.includes(`[h1] => (item=Notify[Ruby ${version}.]`), stdout);
  assert.ok(stdout.includes('[h2] => (item=Notify[Ruby .]'), stdout);
  assert.match(stderr, /The fact ruby is not gathered/);
});

test('a fact that fails is not undef', async () => {
  const { drover } = await shop(`notify { "\${shop_broken}": }`);
  assert.match((await drover(onFirst)).stdout, /The fact shop_broken has failed on the host: .*the till is jammed/);
});

test('a killed run repeats nothing, and a killed Ruby process fails one resource', async () => {
  const { launch } = await shop(`
    shop_item { 'spoilt': ensure => present, text => Sensitive('s3cret') } -> shop_item { 'skipped': ensure => present }
    shop_item { 'slow': ensure => present, text => 'a', waits_for => '/shop/go' }
    ~> exec { '/bin/echo heard >>/shop/calls': refreshonly => true }
    shop_item { 'doomed': ensure => present, waits_for => '/never' }
    shop_item { 'after': ensure => present, text => 'b' }
    concat_file { '/shop/joined': ensure => absent }`);
  const killed = launch(onFirst);
  await eventually(async () => (await calls()).includes('create slow'));
  killed.child.kill('SIGKILL');
  await killed.ended;
  const resumed = launch(['resume']);
  await fleet.shell('h1', 'touch /shop/go');
  await eventually(async () => (await calls()).includes('create doomed'));
  await fleet.shell('h1', 'kill -KILL $(pgrep -f "drover/[s]erver.rb")');
  const { stdout } = await resumed.ended;
  assert.match(stdout, /Shop_item\[spoilt\].*cannot stock \[redacted\]/);
  assert.match(stdout, /Shop_item\[slow\]: ensure: created/);
  assert.match(stdout, /Shop_item\[doomed\][^}]*Outcome unknown/);
  const prefetch = 'prefetch after doomed skipped slow spoilt';
  const expected = [prefetch, 'create slow', 'heard', 'create doomed', prefetch, 'create after', 'closing', ''];
  assert.deepEqual((await calls()).split('\n'), expected);
});
