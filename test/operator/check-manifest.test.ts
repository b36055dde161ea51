import assert from 'node:assert/strict';
import { test } from 'node:test';
import { project } from '../support/cli.ts';

const files = {
  'environment.conf': 'modulepath = site-modules:modules',
  Puppetfile: "mod 'acme-shop'\nmod 'acme-clock'",
  'manifests/site.pp': "lookup('classes').include",
  'site-modules/profile/manifests/web.pp': `class profile::web {
  include shop, clock
  file { $path: content => template('profile/none.erb') }
  package { 'rake': provider => gem }
  notify { 'a': schedule => daily }
  shop::till { 'a': colour => red }
  $x = generate('/bin/date')
}`,
  'modules/shop/metadata.json': '{ "name": "acme-shop" }',
  'modules/shop/manifests/init.pp': `class shop {
  augeas { 'a': changes => shop::changes($facts['shop_role']) }
  if $facts['kernel'] == 'windows' { registry_key { 'a': } }
}`,
  'modules/shop/manifests/till.pp': "define shop::till { exec { '/bin/true': } }",
  'modules/shop/manifests/unused.pp': 'class shop::unused { nonsense() }',
  'modules/shop/lib/facter/role.rb': 'Facter.add(:shop_role) {}',
  'modules/shop/lib/puppet/functions/shop/changes.rb': '',
};

test('check tells what in a control repository is native, needs Ruby on the host, or will not run', async () => {
  const { drover } = project(files);
  const { status, stdout } = await drover(['check', '.', '--json']);
  const found = JSON.parse(stdout).findings.map(
    ({ line, kind, name, embedded }) => `${embedded} ${kind} ${name} ${line}`,
  );
  assert.deepEqual(found.sort(), [
    'hosted fact shop_role 2',
    'hosted resource augeas 2',
    'hosted resource package 4',
    'native function shop::changes 2',
    'native resource exec 1',
    'native resource file 3',
    'unknown include include 1',
    'unknown resource registry_key 3',
    'unsupported class clock 2',
    'unsupported function generate 7',
    'unsupported project Puppetfile null',
    'unsupported resource notify 5',
    'unsupported resource shop::till 6',
    'unsupported template profile/none.erb 3',
  ]);
  assert.equal(status, 2);
  const accepted = await drover(['check', '.', '--baseline', 'known.json', '--update-baseline']);
  assert.match(accepted.stdout, /Embedded: +3 native, 3 with Ruby on the host, 0 unsupported/);
  assert.equal(accepted.status, 0);
});
