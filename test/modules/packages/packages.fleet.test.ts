import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { nativeModules } from '../../../shared/modules/native.ts';
import { toDict } from '../../../shared/values/plain.ts';
import { asRoot, fleetTarget, fleetTool, startFleet } from '../../support/fleet.ts';
import { moduleContext, runLoop, toLiteral } from '../../support/module-context.ts';

let fleet;
let host;
let requests = [];
const shell = async (source) => (await fleet.shell('h1', source)).trim();

before(async () => {
  execFileSync(fleetTool, ['stock', 'dnf', 'rpm', 'createrepo-c']);
  fleet = await startFleet('packagetests');
  for (const name of ['rpm', 'deb']) {
    await shell(readFileSync(new URL(`fixtures/${name}-repository.sh`, import.meta.url), 'utf8'));
  }
  host = await fleetTarget(fleet, 'h1', { become: asRoot });
});

after(async () => {
  await host?.close();
  await fleet?.stop();
});

function contextWith(options) {
  requests = [];
  const counted = (kind) => (script, more) => {
    requests.push({ kind, text: script.text });
    return host.target[kind](script, more);
  };
  return moduleContext({ target: { read: counted('read'), change: counted('change') }, ...options });
}

// Without the resolver, so that nothing can fall back on the bridge.
const load = (name) => nativeModules.get(`ansible.builtin.${name}`)();
const run = async (name, args, options) => toLiteral(await (await load(name)).run(toDict(args), contextWith(options)));
const loop = async (name, names, args) =>
  runLoop(
    await load(name),
    names.map((item) => ({ name: item, ...args })),
    { target: contextWith().target },
  );
const endings = (results) => results.map(({ failed, changed }) => (failed ? 'failed' : changed ? 'changed' : 'ok'));
const transactions = () =>
  requests.filter(({ kind, text }) => kind === 'change' && /'(install|remove)'/.test(text)).length;

async function converges(name, args) {
  const results = [await run(name, args, { checkMode: true }), await run(name, args), await run(name, args)];
  assert.deepEqual(endings(results), ['changed', 'changed', 'ok'], JSON.stringify(results));
  return results[1];
}

test('apt installs a version, upgrades it, and then needs one read', async () => {
  await converges('apt', { name: 'alpha=1*' });
  await converges('apt', { name: 'alpha', state: 'latest' });
  const { ansible_facts } = await run('package_facts', {});
  assert.deepEqual(
    ansible_facts.packages.alpha.map(({ version, origin }) => [version, origin]),
    [['2.0', 'Example']],
  );
  await run('apt', { name: ['alpha', 'curl'] });
  assert.deepEqual(
    requests.map(({ kind }) => kind),
    ['read'],
  );
  await converges('apt', { name: 'alph?', state: 'absent' });
});

test('an apt loop installs one item after the other', async () => {
  const results = await loop('apt', ['curl', 'app', 'core', 'unknown', 'alpha']);
  assert.deepEqual(endings(results), ['ok', 'changed', 'ok', 'failed', 'changed']);
  assert.equal(transactions(), 2);
  assert.equal(await shell('apt-mark showmanual core'), 'core');
  assert.deepEqual(endings(await loop('apt', ['core', 'app', 'alpha'], { state: 'absent' })), [
    'changed',
    'ok',
    'changed',
  ]);
});

test('apt installs a file with its dependencies, and refuses an older one', async () => {
  await converges('apt', { deb: 'file:///srv/loose/single_2.0.deb' });
  assert.equal(await shell("dpkg-query -W -f '${db:Status-Status}' core"), 'installed');
  assert.equal((await run('apt', { deb: '/srv/loose/single_1.0.deb' })).msg, 'A later version is already installed');
});

test("policy_rc_d holds during the installation, and the host's own policy returns", async () => {
  await shell('echo own >/usr/sbin/policy-rc.d');
  await run('apt', { name: 'daemon', policy_rc_d: 101 });
  assert.equal(await shell('cat /tmp/policy /usr/sbin/policy-rc.d*; rm /usr/sbin/policy-rc.d'), '101\nown');
});

test('apt_repository takes back a source that cannot be read', async () => {
  const result = await run('apt_repository', { repo: 'deb file:/nowhere stable main', update_cache_retries: 1 });
  assert.match(result.msg, /^Failed to update apt cache after 1 retries: E:/);
  assert.equal(await shell('ls -A /etc/apt/sources.list.d'), '');
});

test('debconf and dpkg_selections converge, and a password is not shown', async () => {
  const result = await converges('debconf', { name: 'x', question: 'x/key', vtype: 'password', value: "it's secret" });
  assert.doesNotMatch(JSON.stringify(result), /secret/);
  await converges('dpkg_selections', { name: 'curl', selection: 'hold' });
});

for (const [args, results] of [
  [{ name: 'alpha-1.0' }, ['Installed: alpha-1.0-1.noarch']],
  [{ name: 'alpha', state: 'latest' }, ['Installed: alpha-2.0-1.noarch', 'Removed: alpha-1.0-1.noarch']],
  [{ name: 'alpha', state: 'absent' }, ['Removed: alpha-2.0-1.noarch']],
  [{ name: '@tools' }, ['Group tools installed.', 'Installed: member-3:1.0-1.noarch']],
  [{ name: '@tools', state: 'absent' }, ['Removed: member-3:1.0-1.noarch']],
  [{ name: '@tools', state: 'latest' }, ['Group tools installed.', 'Installed: member-3:1.0-1.noarch']],
  [{ name: 'rare', disablerepo: '*', enablerepo: 'extra,lacking' }, ['Installed: rare-1.0-1.noarch']],
  [
    { name: '/srv/rpm/loose/single-2.0.rpm', disable_gpg_check: true },
    ['Installed /srv/rpm/loose/single-2.0.rpm', 'Installed: single-2.0-1.noarch'],
  ],
]) {
  test(`dnf converges on ${JSON.stringify(args)}`, async () => {
    assert.deepEqual((await converges('dnf', args)).results, results);
  });
}

test('dnf does not draw on a disabled repository', async () => {
  const result = await run('dnf', { name: 'app', disablerepo: '*', enablerepo: 'extra' });
  assert.deepEqual(result.failures, ['No package app available.']);
});

test('dnf refuses an unsigned file', async () => {
  const result = await run('dnf', { name: '/srv/rpm/loose/single-1.0.rpm', allow_downgrade: true });
  assert.match(result.msg, /^Failed to validate GPG signature/);
});

test('a dnf loop installs one item after the other', async () => {
  const results = await loop('dnf', ['rare', 'app', 'base', 'unknown', 'alpha']);
  assert.deepEqual(endings(results), ['ok', 'changed', 'ok', 'failed', 'changed']);
  assert.deepEqual(results[1].results, ['Installed: app-1.0-1.noarch', 'Installed: base-1.0-1.noarch']);
  // The two that change something, and the one that dnf refuses.
  assert.equal(transactions(), 3);
});

test('dnf needs no transaction for capabilities and paths that the host has', async () => {
  assert.equal((await run('dnf', { name: ['foundation', '/opt/base'] })).changed, false);
  assert.equal(transactions(), 0);
  const { results } = await run(
    'dnf',
    { name: ['nothing', 'foundation', '/opt/none'], state: 'absent' },
    { checkMode: true },
  );
  assert.deepEqual(results, [
    'No match for argument: nothing',
    'No match for argument: /opt/none',
    'Removed: app-1.0-1.noarch',
    'Removed: base-1.0-1.noarch',
  ]);
});

test('dnf waits for a lock as long as lock_timeout says', async () => {
  // Process 1 stands in for a dnf that holds the lock.
  const lock = '/var/lib/dnf/rpmdb_lock.pid';
  const removal = { name: 'alpha', state: 'absent' };
  await shell(`printf 1 >${lock}`);
  const refused = await run('dnf', { ...removal, lock_timeout: 1 });
  assert.equal(refused.msg, 'dnf lockfile is held by another process: RPMDB already locked by 1');
  const [patient] = await Promise.all([run('dnf', { ...removal, lock_timeout: 120 }), shell(`sleep 3; rm ${lock}`)]);
  assert.deepEqual(patient.results, ['Removed: alpha-2.0-1.noarch']);
});
