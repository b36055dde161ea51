import assert from 'node:assert/strict';
import { after, beforeEach, test } from 'node:test';
import { NotNative } from '../../../shared/host/failure.ts';
import { modprobe } from '../../../shared/modules/system/modprobe.ts';
import { toDict } from '../../../shared/values/plain.ts';
import { asRoot, fleetTarget, startFleet } from '../../support/fleet.ts';
import { coverKernel } from '../../support/kernel-stand-in.ts';
import { moduleContext, runLoop, toLiteral } from '../../support/module-context.ts';

const fleet = await startFleet('modprobe', { python: false });
const { target: inner, close } = await fleetTarget(fleet, 'h1', { become: asRoot });
after(() => close().then(() => fleet.stop()));
const shell = (source) => fleet.shell('h1', source);
await shell(coverKernel);

let trips = 0;
const counted =
  (name) =>
  (...args) => {
    trips++;
    return inner[name](...args);
  };
const target = { isLocal: false, read: counted('read'), change: counted('change') };
const run = async (args, options = {}) =>
  toLiteral(await modprobe.run(toDict(args), moduleContext({ target, ...options })));
const calls = () => shell('cat /var/log/modprobe');
const state = () => shell('cd /etc; cut -d " " -f 1 /proc/modules; grep -rs "" modules-load.d modprobe.d | sort');
const untouched = 'old_one\nbusy\n';

beforeEach(() =>
  shell(`rm -f /etc/modprobe.d/* /etc/modules-load.d/*; : >/var/log/modprobe
    printf '%s 1 0 - Live 0x0\n' old_one busy >/proc/modules`),
);

const dummy = { name: 'dummy', params: 'a=1 b=2', persistent: 'present' };
const dummyResult = { name: 'dummy', params: 'a=1 b=2', state: 'present' };
const fileDiff = (path, before, after) => ({ before_header: path, before, after_header: path, after });
const dummyDiff = [
  { before: { state: 'absent' }, after: { state: 'present' } },
  fileDiff('/etc/modules-load.d/dummy.conf', '', 'dummy\n'),
  fileDiff('/etc/modprobe.d/dummy.conf', '', 'options dummy a=1\noptions dummy b=2\n'),
];

test('a module is loaded and kept for the next boot, and a second run only reads once', async () => {
  assert.deepEqual(await run(dummy), { changed: true, ...dummyResult });
  assert.equal(
    await state(),
    `${untouched}dummy
modprobe.d/dummy.conf:options dummy a=1
modprobe.d/dummy.conf:options dummy b=2
modules-load.d/dummy.conf:dummy
`,
  );
  trips = 0;
  assert.deepEqual(await run(dummy), { changed: false, ...dummyResult });
  assert.equal(trips, 1);
  assert.equal(await calls(), 'dummy a=1 b=2\n');
});

test('check mode makes only a dry run, and shows the diff of the real run', async () => {
  const expected = { changed: true, ...dummyResult, diff: dummyDiff };
  assert.deepEqual(await run(dummy, { checkMode: true, diffMode: true }), expected);
  assert.equal((await run({ name: 'old-one', state: 'absent' }, { checkMode: true })).changed, true);
  assert.equal(await calls(), '-n dummy a=1 b=2\n-n -r old-one\n');
  assert.equal(await state(), untouched);
  assert.deepEqual(await run(dummy, { diffMode: true }), expected);
});

test('a dash in the name matches the underscore of a loaded module, and a prefix matches nothing', async () => {
  const items = [{ name: 'old', state: 'absent' }, { name: 'old-one' }, { name: 'old-one', state: 'absent' }];
  const results = await runLoop(modprobe, [...items, { name: 'old_one', state: 'absent' }], { target });
  assert.deepEqual(
    results.map(({ changed }) => changed),
    [false, false, true, false],
  );
  assert.equal(await state(), 'busy\n');
});

test('a built-in module is present, and under another spelling gets a warning', async () => {
  const warnings = [];
  assert.equal((await run({ name: 'dm-mod' }, { warnings })).changed, false);
  assert.equal(await calls(), '');
  assert.equal((await run({ name: 'dm_mod' }, { warnings })).changed, false);
  assert.deepEqual(warnings, ['dm_mod is in the kernel\n']);
});

for (const checkMode of [false, true]) {
  test(`what modprobe refuses fails the task and writes no file, with checkMode ${checkMode}`, async () => {
    const items = [
      { name: 'missing', persistent: 'present' },
      { name: 'busy', state: 'absent' },
    ];
    const results = await runLoop(modprobe, items, { target, checkMode });
    assert.deepEqual(
      results.map(({ failed, msg, rc, name }) => [failed, msg, rc, name]),
      [
        [true, 'missing not found\n', 1, 'missing'],
        [true, 'busy is in use\n', 1, 'busy'],
      ],
    );
    assert.equal(await state(), untouched);
  });
}

test('old lines are commented out wherever they are, also behind a link or with CRLF', async () => {
  await shell(`printf 'busy # why\nbusy2\n' >/etc/modules; ln -s ../modules /etc/modules-load.d/modules.conf
    printf 'options busy a=1\r\noptions busy2 a=1\r\n' >/etc/modprobe.d/local.conf`);
  const files = () => shell('cat /etc/modules /etc/modprobe.d/*; readlink /etc/modules-load.d/*');
  const local = '#options busy a=1\r\noptions busy2 a=1\r\n';

  assert.equal((await run({ name: 'busy', params: 'a=1', persistent: 'present' })).changed, false);
  assert.equal((await run({ name: 'busy', params: 'a=2', persistent: 'present' })).changed, true);
  assert.equal(await files(), `busy # why\nbusy2\noptions busy a=2\n${local}../modules\n`);
  assert.equal((await run({ name: 'busy', persistent: 'absent' })).changed, true);
  assert.equal(await files(), `#busy # why\nbusy2\n#options busy a=2\n${local}../modules\n`);
  assert.equal((await run({ name: 'busy', persistent: 'absent' })).changed, false);
});

test('what is not native is handed over before any change', async () => {
  await shell('ln -s /dev/null /etc/modprobe.d/dummy.conf');
  for (const args of [{ name: 'a.*' }, { name: '-r' }, { name: 'a', params: 'b="c d"' }, dummy]) {
    await assert.rejects(modprobe.run(toDict(args), moduleContext({ target })), NotNative);
  }
  assert.equal(await calls(), '');
});

test('a converged loop of 20 items takes one round trip', async () => {
  const items = Array.from({ length: 20 }, (_, index) => ({ ...dummy, name: `m-${index}` }));
  const changes = async () => (await runLoop(modprobe, items, { target })).map(({ changed }) => changed);
  assert.deepEqual(await changes(), Array(20).fill(true));
  trips = 0;
  assert.deepEqual(await changes(), Array(20).fill(false));
  assert.equal(trips, 1);
});
