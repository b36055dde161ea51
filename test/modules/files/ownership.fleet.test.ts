import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { nativeModules } from '../../../shared/modules/native.ts';
import { fleetTarget, startFleet } from '../../support/fleet.ts';
import { runLoop, runModule } from '../../support/module-context.ts';

const fleet = await startFleet('fileowners', { python: false });
await fleet.shell('h1', 'usermod -aG staff ops');
const { target, close } = await fleetTarget(fleet, 'h1');
after(() => close().then(() => fleet.stop()));

const path = '/home/ops/file';
const prepare = (owner, mode) =>
  fleet.shell('h1', `rm -f ${path}; echo old >${path}; chown ${owner} ${path}; chmod ${mode} ${path}`);
const outcome = () => fleet.shell('h1', `stat --printf '%U:%G %a' ${path}`);

for (const [owner, mode, args, expected] of [
  ['ops:ops', '640', {}, 'ops:ops 640'],
  ['ops:staff', '660', {}, 'ops:staff 660'],
  ['root:staff', '640', {}, 'ops:staff 640'],
  ['root:root', '644', {}, 'ops:ops 644'],
  ['root:root', '664', {}, 'ops:ops 644'],
  ['ops:adm', '640', {}, 'ops:ops 600'],
  ['ops:adm', '604', {}, 'ops:ops 600'],
  ['ops:adm', '640', { mode: 'u+x' }, 'ops:ops 700'],
  ['ops:adm', '640', { mode: '0640' }, 'ops:ops 640'],
  ['ops:staff', '4750', {}, 'ops:staff 4750'],
  ['root:staff', '4755', {}, 'ops:staff 755'],
  ['root:root', '2755', {}, 'ops:ops 755'],
]) {
  test(`an edit without root ${JSON.stringify(args)} turns ${owner} ${mode} into ${expected}`, async () => {
    await prepare(owner, mode);
    assert.equal((await runModule('lineinfile', { path, line: 'new', ...args }, { target })).changed, true);
    assert.equal(await outcome(), expected);
  });
}

test("a loop's later item sees the mode that a lost group left", async () => {
  await prepare('ops:adm', '640');
  const lineinfile = await nativeModules.get('ansible.builtin.lineinfile')();
  const items = [{ line: 'a' }, { line: 'b', mode: '0640' }].map((item) => ({ path, ...item }));
  await runLoop(lineinfile, items, { target });
  assert.equal(await outcome(), 'ops:ops 640');
});

test('a cron_file that loses its group is closed to the new one', async () => {
  await prepare('ops:adm', '640');
  await runModule('cron', { name: 'a', job: 'true', user: 'ops', cron_file: path }, { target });
  assert.equal(await outcome(), 'ops:ops 600');
});
