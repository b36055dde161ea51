import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadSimulator } from './load.ts';

const names = Array.from({ length: 12 }, (_, index) => `h${index}`);
const run = (setup) => ({ playbook: 'enlist', hosts: `${names},`, program: { lock: false }, ...setup });

async function checkNoEditLost(simulator, setups, seeds) {
  for (let seed = 1; seed <= seeds; seed += 1) {
    const { fleet, runs } = await simulator.overlap(seed, setups);
    const expected = runs.flatMap((_, who) => names.map((name) => `${who} ${name}`));
    assert.deepEqual(fleet.host('pool').lines.toSorted(), expected.sort(), `seed ${seed}`);
    const statuses = runs.flatMap(({ events }) =>
      events.flatMap(({ kind, status }) => (kind === 'result' ? status : [])),
    );
    assert.deepEqual(new Set(statuses), new Set(['changed']), `seed ${seed}`);
  }
}

const contend = (simulator) => checkNoEditLost(simulator, [run({}), run({ hostsPerExecutor: 1 })], 5);

async function checkQueue(simulator) {
  let changes = 0;
  const counting = (transport) => ({
    ...transport,
    session(access) {
      const session = transport.session(access);
      const counted = (target) => ({ ...target, change: (...request) => ++changes && target.change(...request) });
      return { ...session, target: (options) => counted(session.target(options)) };
    },
  });
  const { fleet } = await simulator.playCalmly(run({ hostsPerExecutor: 12, variables: { who: 0 } }), counting);
  assert.equal(fleet.host('pool').lines.length, names.length);
  assert.ok(changes <= 2 * names.length, `${changes} changes`);
}

const simulator = await loadSimulator();

test('two runs that edit one text from many executors keep every edit, once', () => contend(simulator));

test("one executor's edits of a text queue, so that each is tried about twice", () => checkQueue(simulator));

test('contended edits survive kills and lost responses', () => {
  const faults = {
    faultKinds: ['killBefore', 'killAfter', 'throttle', 'loseResponse'],
    faultCount: 2,
    faultRate: 0.02,
  };
  return checkNoEditLost(
    simulator,
    [run({ hostsPerExecutor: 6, ...faults }), run({ hostsPerExecutor: 2, ...faults })],
    15,
  );
});

const safeguards = {
  'the comparison': ['host/guard.ts', '...comparisons, ', '', contend],
  'the lock around it': ['host/guard.ts', "${takeLock('/')}", '', contend],
  'planning again': ['host/converge.ts', 'mostConflicts = 100', 'mostConflicts = 0', contend],
  'the queue': ['host/converge.ts', 'harness.target.queueEdit(', '((_subject, edit) => edit())(', checkQueue],
};

for (const [name, [file, from, to, check]] of Object.entries(safeguards)) {
  test(`contended edits fail without ${name}`, async () => {
    await assert.rejects(check(await loadSimulator([{ file, from, to }])), assert.AssertionError);
  });
}
