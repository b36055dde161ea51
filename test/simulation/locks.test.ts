import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadSimulator } from './load.ts';

const simulator = await loadSimulator();

/** `variables` go to service.yml. A run without `hostsPerExecutor` is one slice. */
const run = (variables, setup = {}) => ({ playbook: 'service', ...setup, variables: { first: 'all', ...variables } });
const messagesOf = ({ events }, kind) => events.flatMap((event) => (event.kind === kind ? [event.message] : []));
const failuresOf = ({ events }) =>
  events.flatMap(({ status, result }) => (status === 'failed' ? [result.get('msg')] : []));
const patient = { program: { lockTimeoutSeconds: 3600 } };

/** From then on none of the executor's timers fire, so it renews nothing. */
function hangAfter(platform, milliseconds) {
  const { now, sleep } = platform.clock;
  const end = now() + milliseconds;
  platform.clock = { now, sleep: (...wait) => (now() > end ? new Promise(() => {}) : sleep(...wait)) };
}

function assertNoneInterleaved({ hosts }) {
  for (const [name, { lines }] of hosts) {
    if (name === 'elsewhere') continue;
    const [stops, starts] = [0, 1].map((rest) => lines.filter((_, index) => index % 2 === rest));
    assert.deepEqual(
      starts,
      stops.map((line) => line.replace('stop', 'start')),
      `on ${name}: ${lines}`,
    );
  }
}

function assertAllWell({ fleet, runs }) {
  assertNoneInterleaved(fleet);
  assert.deepEqual(runs.flatMap(failuresOf), []);
  assert.deepEqual(new Set(runs.map(({ record }) => record.end?.verdict)), new Set(['ok']));
  assert.deepEqual(
    [...fleet.hosts.values()].flatMap(({ marks }) => marks),
    [],
    'the locks end with the runs',
  );
}

const overlaps = {
  'begin together': [run({}), run({ order: 'reverse_inventory' }), run({})],
  'look first, in several slices': [
    run({ looks: true }, { hostsPerExecutor: 1 }),
    run({ looks: true }, { hostsPerExecutor: 2 }),
  ],
  'roll in opposite orders': [run({ batch: 1 }), run({ batch: 1, order: 'reverse_inventory' })],
  'have plays in opposite orders, in several slices': [
    run({ first: 'h1', second: 'h2' }, { hostsPerExecutor: 1 }),
    run({ first: 'h2', second: 'h1' }, { hostsPerExecutor: 1 }),
  ],
  'form a ring of three': [
    run({ first: 'h1', second: 'h2' }),
    run({ first: 'h2', second: 'h3' }),
    run({ first: 'h3', second: 'h1' }),
  ],
  'go freely': [run({ strategy: 'free' }), run({ strategy: 'free', order: 'reverse_inventory' })],
  'meet during a pause': [run({ rest: 200 }), run({}, { startsAt: 5000 })],
  'meet while a slice is parked': [
    run({ slow: 'h1' }, { hostsPerExecutor: 1 }),
    run({ first: 'h2' }, { startsAt: 20_000, ...patient }),
  ],
  'meet during hand-overs': [
    run({ slow: 'h1' }, { timeout: 20_000 }),
    run({}, { startsAt: 20_000, timeout: 20_000, ...patient }),
  ],
};

async function checkOverlap(title, chosen = simulator, seeds = title.startsWith('meet') ? 2 : 8) {
  for (let seed = 1; seed <= seeds; seed += 1) assertAllWell(await chosen.overlap(seed, overlaps[title]));
}

for (const title of Object.keys(overlaps)) {
  test(`runs that ${title} all succeed, one at a time on each host`, () => checkOverlap(title));
}

test('runs whose executors are killed keep their hosts, and all end', async () => {
  const faults = {
    faultKinds: ['killBefore', 'killAfter', 'throttle', 'loseResponse'],
    faultCount: 2,
    faultRate: 0.02,
  };
  for (let seed = 1; seed <= 20; seed += 1) {
    const setups = [1, 2].map((batch) => run({ batch }, { hostsPerExecutor: batch, ...patient, ...faults }));
    const { fleet, runs } = await simulator.overlap(seed, setups);
    assertNoneInterleaved(fleet);
    for (const { record } of runs) assert.ok(record.end, `seed ${seed}`);
  }
});

test('a run says whom it waits for, and fails that host in time, across hand-overs', async () => {
  const { fleet, runs } = await simulator.overlap(1, [
    run({ first: 'h1', slow: 'h1' }),
    run({}, { startsAt: 9000, timeout: 20_000 }),
  ]);
  assert.match(messagesOf(runs[1], 'warning')[0], /^h1 is locked by run run-0 \(started by test\)\. Waiting up to 300/);
  assert.doesNotMatch(messagesOf(runs[1], 'warning').join(), /between two tasks/);
  assert.match(failuresOf(runs[1]).join(), /^h1 is locked by run run-0/);
  assert.deepEqual([fleet.host('h1').lines.length, fleet.host('h2').lines], [2, ['1 stop h2', '1 start h2']]);
});

async function checkGivingWay(chosen) {
  // Each has stopped one host when it comes to the other's.
  const oneByOne = { settings: { forks: 1 }, ...patient };
  const { fleet, runs } = await chosen.overlap(1, [
    run({ first: 'h1,h2' }, oneByOne),
    run({ first: 'h1,h2', order: 'reverse_inventory' }, { startsAt: 300, ...oneByOne }),
  ]);
  assertNoneInterleaved(fleet);
  assert.deepEqual(failuresOf(runs[0]), []);
  assert.match(failuresOf(runs[1]).join(), /^h1 is locked by run run-0 .* An older run waits for this one/);
}

test('of two runs that each need a host that the other is changing, the younger gives way', () =>
  checkGivingWay(simulator));

async function checkReboot(chosen) {
  const setups = [run({ first: 'h2', rest: 100 }, { rebootAt: 20_000 }), run({ first: 'h2' }, { startsAt: 9000 })];
  assertAllWell(await chosen.overlap(1, setups));
}

test('a run regains a rebooted host before the one that waits', () => checkReboot(simulator));

test("a dead run's lock expires", async () => {
  const dies = { hasSweeper: false, spoil: (platform, { kind }) => kind === 'slice' && hangAfter(platform, 10_000) };
  const { runs } = await simulator.overlap(1, [run({ rest: 100 }, dies), run({}, { startsAt: 9000 })]);
  assert.match(messagesOf(runs[1], 'warning')[0], /is locked by run run-0/);
  assert.equal(runs[1].record.end.verdict, 'ok');
});

test('--no-lock and --check neither wait nor hold', async () => {
  for (const setup of [{ program: { lock: false } }, { settings: { checkMode: true } }]) {
    const { runs } = await simulator.overlap(1, [
      run({ rest: 100 }),
      run({ looks: true }, { startsAt: 9000, ...setup }),
    ]);
    assert.ok(runs[1].record.end.time < runs[0].record.end.time);
  }
});

const overlap = (title) => (spoilt) => checkOverlap(title, spoilt);
const safeguards = {
  'the lock': ['lock/locked-link.ts', 'if (isSure) return', 'return', overlap('begin together')],
  'the wait for all hosts before the first': [
    'lock/locked-link.ts',
    'await this.gather(call)',
    '',
    overlap('begin together'),
  ],
  renewals: ['work/locks.ts', '!(isDue || wait)', '!wait', overlap('meet during a pause')],
  'waking parked slices': ['run/sweeper.ts', 'sliceCount > 1', 'false', overlap('meet while a slice is parked')],
  "taking over the last executor's locks": [
    'work/steps.ts',
    'await shift.locks?.inherit();',
    '',
    overlap('meet during hand-overs'),
  ],
  yielding: ['lock/run-locks.ts', 'await lock.yield(signal);', '', overlap('roll in opposite orders')],
  'giving way': ['lock/run-locks.ts', 'mustGiveWay = true', 'mustGiveWay = false', checkGivingWay],
  'the wait after a reboot': [
    'lock/machine-lock.ts',
    'this.look(wait, bootId)',
    'this.look(wait, undefined)',
    checkReboot,
  ],
};

for (const [name, [file, from, to, check]] of Object.entries(safeguards)) {
  test(`overlapping runs fail without ${name}`, async () => {
    const spoilt = await loadSimulator([{ file, from, to: to || ';' }]);
    await assert.rejects(check(spoilt), assert.AssertionError);
  });
}
