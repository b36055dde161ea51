import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { hashedKey } from '../../shared/backend/hashed-key.ts';
import { projectRoot } from '../stack/synth.ts';
import { project, start } from '../support/cli.ts';
import { fleetTool, startFleet } from '../support/fleet.ts';

const example = (name) => readFileSync(join(projectRoot, 'examples/stack/events', name), 'utf8');
const about = (text, id, instance) => ({ ...JSON.parse(text.replaceAll('i-0123456789abcdef0', instance)), id });
const alarm = (id, instance) => about(example('alarm.json'), id, instance);
const stateChange = (id, instance) => ({
  ...alarm(id, instance),
  source: 'aws.ec2',
  'detail-type': 'EC2 Instance State-change Notification',
  detail: { 'instance-id': instance, state: 'running', text: '$(touch /tmp/hostile) {{ 6 * 7 }}' },
});
const tick = (id, hour) => ['drift', { id, time: `2027-01-02T0${hour}:00:00Z` }];

const rounds = [
  {
    alarm: ['mend', alarm('1', 'i-01')],
    again: ['mend', alarm('1', 'i-01')],
    resting: ['mend', alarm('2', 'i-01')],
    all: ['mend', alarm('3', 'all')],
    star: ['mend', stateChange('4', '*')],
    state: ['mend', stateChange('5', 'i-02')],
    capped: ['mend', alarm('6', 'i-03')],
  },
  { launch: ['provision', about(example('launch.json'), '7', 'i-03')] },
  { tick: tick('a', 1), tickAgain: tick('b', 1), overlapping: tick('c', 2) },
];

const config = `
sshUser: ops
bastion: ops@bastion
trustNewHosts: true
schedules:
  drift: {schedule: rate(1 hour), playbook: drift.yml, inventory: hosts, check: true}
remediations:
  mend: {events: {source: [aws.ec2, aws.cloudwatch]}, playbook: mend.yml, inventory: hosts, maxHosts: 2}
  provision:
    events: {source: [aws.autoscaling]}
    upload: {content: provisioned, destination: /tmp/mark}
    inventory: hosts
    wait: 1m
`;
const play = (...tasks) => JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]);
const mark = (content) => ({ copy: { content, dest: '/tmp/mark' } });

let fleet;
let outcome;
before(async () => {
  fleet = await startFleet('triggers', { hosts: 3 });
  const { root, cwd, home, write } = project({
    'drover.yml': config,
    hosts: [1, 2, 3].map((number) => `h${number} instance_id=i-0${number}\n`).join(''),
    'mend.yml': play(mark('{{ drover_event.detail.text | default(drover_event.source) }}')),
    'drift.yml': play({ pause: { seconds: 5 } }, mark('provisioned')),
  });
  write('../rounds.json', JSON.stringify(rounds));
  const node = [process.execPath, '--import', import.meta.resolve('tsx')];
  const script = [
    join(projectRoot, 'test/triggers/fixtures/deliveries.ts'),
    join(fleet.folder, 'key'),
    '../rounds.json',
  ];
  const env = { PATH: process.env.PATH, DROVER_DIST: process.env.DROVER_DIST, HOME: home };
  const { status, stderr } = await start([fleetTool, 'run', fleet.name, ...node, ...script], { cwd, env }).ended;
  assert.equal(status, 0, stderr);
  outcome = JSON.parse(readFileSync(join(root, 'outcome.json'), 'utf8'));
});
after(() => fleet?.stop());

test('each event changes its own host, and text from an event stays text', async () => {
  const marks = [];
  for (const host of ['h1', 'h2', 'h3']) marks.push(await fleet.shell(host, 'cat /tmp/mark; test ! -e /tmp/hostile'));
  assert.deepEqual(marks, ['aws.cloudwatch', '$(touch /tmp/hostile) {{ 6 * 7 }}', 'provisioned']);
});

test('duplicates, cooldown, cap, overlap and hostile values start nothing', () => {
  const fates = Object.entries(outcome.firings).map(([label, { hosts, run, suppressed }]) => [
    label,
    run ? (hosts ?? 'fleet') : suppressed[0].reason,
  ]);
  assert.deepEqual(Object.fromEntries(fates), {
    alarm: ['h1'],
    again: 'duplicate',
    resting: 'cooldown',
    all: 'no-match',
    star: 'no-match',
    state: ['h2'],
    capped: 'cap',
    launch: ['h3'],
    tick: 'fleet',
    tickAgain: 'duplicate',
    overlapping: 'overlap',
  });
});

test('the end of each run is announced and measured, with the drift that a check found', () => {
  const ends = new Map(outcome.finished.map((end) => [end.run, end]));
  assert.deepEqual(
    Array.from(ends.values(), ({ verdict, drift, needsAttention, hosts }) => [
      verdict,
      drift,
      needsAttention,
      hosts.changed,
    ]),
    [...Array(3).fill(['ok', false, false, 1]), ['ok', true, true, 2]],
  );
  assert.ok(outcome.log.some((line) => line.includes('"DriftedHosts":2') && line.includes('"service":"Local"')));
  assert.doesNotMatch(outcome.log.join('\n'), /hostile|PRIVATE KEY/);
});

test('host keys that no file lists are pinned by instance id', () => {
  for (const id of ['i-01', 'i-02', 'i-03'])
    assert.ok(outcome.written.includes(`kept#1#${hashedKey(`host key ${id}`)}`), id);
});

test("every call that a function made is allowed by its role's policy", () => {
  assert.deepEqual(outcome.refused, []);
  for (const action of ['events:PutEvents', 's3:PutObject', 'sqs:SendMessage', 'secretsmanager:GetSecretValue'])
    assert.ok(outcome.actions.includes(action), action);
});
