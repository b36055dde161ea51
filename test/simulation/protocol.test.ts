import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadSimulator } from './load.ts';

const simulator = await loadSimulator();
const failuresOf = (events) =>
  events
    .filter(({ kind, status }) => kind === 'result' && status === 'failed')
    .map(({ host, result }) => [host, result.get('msg')]);

test('the promises hold in 300 schedules with kills, zombies, duplicates, lost responses and throttling', async () => {
  for (let seed = 1; seed <= 300; seed += 1) await simulator.check(seed);
});

test('a seed always gives the same schedule', async () => {
  assert.equal(await simulator.check(7), await simulator.check(7));
  assert.notEqual(await simulator.check(7), await simulator.check(8));
});

test('the schedules are compared with a run that does what the play says', async () => {
  const { fleet, record } = await simulator.playCalmly({ playbook: 'lockstep' });
  assert.deepEqual(fleet.host('h1').lines, [
    'first h1',
    'configured',
    'a',
    'b',
    'c',
    'slow',
    'once after first h4 added',
    'nothing, once after first h4 added added slow added',
    'part odd',
    'restarted',
    "batch ['h1'] nothing, once after first h4 added added",
  ]);
  assert.deepEqual(fleet.host('shared').lines, ['throttled h1', 'throttled h2', 'throttled h3', 'throttled h4']);
  assert.deepEqual([record.end.verdict, record.end.exitCode], ['failed', 2]);
  assert.deepEqual(
    [...fleet.hosts.values()].flatMap(({ journals }) => [...journals.keys()]),
    [],
  );
});

test('the other plays do what they say, too', async () => {
  const linesOf = async (playbook, host) => (await simulator.playCalmly({ playbook })).fleet.host(host).lines;
  const wave = "wave False sees ['n1', 'n2', 'n3'] from h1 for h4 added";
  assert.deepEqual(await linesOf('inventory', 'n2'), [
    `h4 ${wave} added`,
    "once for ['n2', 'n3'] after False",
    'restarted',
  ]);
  assert.equal(
    (await linesOf('replay', 'h2')).join(),
    'attempt 1,attempt 2,attempt 3,stamp 1,stamp 2,after 3 attempts',
  );
  assert.deepEqual((await linesOf('bases', 'h2')).slice(33, 36), ['part 33', 'h1', 'part 100']);
  assert.equal((await simulator.playCalmly({ playbook: 'forks' })).fleet.peaks.get('two'), 2);
  const { events } = await simulator.playCalmly({ playbook: 'replay' });
  assert.deepEqual(
    new Set(events.flatMap(({ progress }) => progress?.result?.get('isSameToken') ?? [])),
    new Set([true]),
  );
});

// `playbook` is the one whose schedules most often need the safeguard.
const safeguards = {
  fencing: { file: 'storage/log.ts', from: 'store.putIf(item, undefined)', to: 'store.put(item).then(() => true)' },
  "a change's wait for the log": {
    file: 'state/ledger.ts',
    from: 'this.step) return this.writing;',
    to: 'this.step) return Promise.resolve();',
    playbook: 'ahead',
  },
  'the journal check': {
    file: 'work/host-task.ts',
    from: 'recovering: occurrence.recovering',
    to: 'recovering: false',
  },
  'the second read of the barrier': {
    file: 'run/executor.ts',
    from: 'await wakeIfDue(shift, lastSeen);',
    to: '',
    playbook: 'inventory',
  },
};

for (const [name, { playbook, ...mutation }] of Object.entries(safeguards)) {
  test(`the simulation fails without ${name}`, async () => {
    const spoilt = await loadSimulator([mutation]);
    await assert.rejects(async () => {
      for (let seed = 1; seed <= 600; seed += 1) await spoilt.check(seed, playbook);
    }, assert.AssertionError);
  });
}

const crashingOn = (isPoison) => (transport, process) => ({
  ...transport,
  session(access) {
    if (isPoison(access)) process.kill();
    return transport.session(access);
  },
});

test('a host that keeps crashing its executor is failed, and the rest of its slice goes on', async () => {
  const poison = crashingOn(({ inventoryHost, occurrence }) => inventoryHost === 'h2' && occurrence === '2');
  const { events, fleet } = await simulator.playCalmly({ playbook: 'lockstep' }, poison);
  assert.match(Object.fromEntries(failuresOf(events)).h2, /Outcome unknown: the executor crashed/);
  assert.ok(fleet.host('h1').lines.includes('restarted'));
});

test('a slice whose executors can never start ends the run, with a verdict for its hosts', async () => {
  const { events, record } = await simulator.playCalmly({ playbook: 'lockstep' }, () => {
    throw new Error('The service failed.');
  });
  assert.match(record.end.error, /crashed 12 times in a row: The service failed/);
  assert.deepEqual(
    failuresOf(events).map(([host]) => host),
    ['h1', 'h2', 'h3', 'h4'],
  );
});

test('a run past its time limit stops at the next task', async () => {
  const { fleet, record } = await simulator.playCalmly({ playbook: 'lockstep', maxRunHours: 15 / 3600 });
  assert.match(record.end.error, /time limit/);
  assert.equal(fleet.host('h2').lines.at(-1), 'slow');
});
