import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { unitsStartedBy } from '../../shared/host/start-limit.ts';
import { project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('startlimit', { systemd: true, python: false });
after(() => fleet.stop());

const unit = (name, limit, service) =>
  `printf '[Unit]\\n${limit}\\n[Service]\\n${service}\\n' >/etc/systemd/system/${name}.service`;
const sleeps = 'ExecStart=/bin/sleep 999';
const tight = 'StartLimitIntervalSec=60\\nStartLimitBurst=2';
await fleet.shell(
  'h1',
  [
    unit('calm', tight, sleeps),
    unit('part', `${tight}\\nPartOf=calm.service`, sleeps),
    unit('rationed', 'StartLimitIntervalSec=1h\\nStartLimitBurst=2', sleeps),
    unit('crashing', tight, 'Type=oneshot\\nExecStart=/bin/false'),
    'systemctl daemon-reload; systemctl start part',
  ].join('\n'),
);

async function fourTimes(task) {
  const { drover } = project(
    { 'play.yml': `- {hosts: h1, gather_facts: false, become: true, tasks: [{${task}, loop: [1, 2, 3, 4]}]}` },
    { fleet },
  );
  const { stdout } = await drover(['playbook', '-i', fleet.inventory, 'play.yml']);
  return stdout.match(/^(changed|failed)(?=: )/gm)?.join(' ');
}

for (const task of [
  'service: {name: calm, state: restarted}',
  'command: systemctl restart calm.service',
  'shell: "true && systemctl stop calm; systemctl start calm part"',
]) {
  test(`a healthy unit and its parts may start again and again: ${task}`, async () => {
    assert.equal(await fourTimes(task), 'changed changed changed changed');
    assert.equal(await fleet.shell('h1', 'systemctl is-active calm part'), 'active\nactive\n');
  });
}

test('a limit over a long time holds', async () => {
  assert.equal(await fourTimes('service: {name: rationed, state: restarted}'), 'changed changed failed failed');
});

test('a unit that keeps failing meets its limit', async () => {
  await fourTimes('service: {name: crashing, state: started}');
  const starts = () => fleet.shell('h1', 'systemctl show -p ExecMainStartTimestampMonotonic crashing');
  const before = await starts();
  assert.equal(await fourTimes('service: {name: crashing, state: started}'), 'failed failed failed failed');
  assert.equal(await starts(), before);
});

test('only plainly named units count', () => {
  const line = 'echo systemctl restart a; /bin/systemctl restart "b" c@1 >x && service d restart\nsystemctl start e$x';
  assert.deepEqual(unitsStartedBy(line), ['b', 'c@1', 'd']);
});
