// Tasks that only read share round trips, and slices go through them without a barrier. No host may be able to tell.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadSimulator } from './load.ts';
import { writePlay, writePlays } from './plays.ts';

const simulator = await loadSimulator();
const look = (line) => ({ count: { line }, register: 'last' });
const looks = (count) => Array.from({ length: count }, (_, index) => look(`line ${index}`));
const shown = ({ events }, field) => events.flatMap(({ result }) => result?.get(field) ?? []);

test('200 tasks that only read take a few round trips, and less than one call each from an executor', async () => {
  let calls = 0;
  const spoil = ({ store }) => {
    for (const [name, call] of Object.entries(store)) {
      store[name] = (...args) => {
        calls += 1;
        return call(...args);
      };
    }
  };
  const outcome = await simulator.playCalmly({ playbook: writePlay('calm', looks(200)), hostsPerExecutor: 1, spoil });
  assert.equal(shown(outcome, 'count').length, 800);
  assert.ok(outcome.fleet.reads <= 4 * 10 && calls > 0 && calls < 800, `${outcome.fleet.reads} reads, ${calls} calls`);
});

const waits = {
  'a pause': { pause: { seconds: 2 } },
  'a retry': { ...look('late'), until: 'last.count > 0', retries: 3, delay: 1 },
  "another host's slow command": { append: { line: 'slow', seconds: 2 }, when: "inventory_hostname == 'h2'" },
};

for (const [name, wait] of Object.entries(waits)) {
  test(`what a host's own program does during ${name} is seen after it`, async () => {
    const start = { append: { line: 'late', after: 1.5 }, when: "inventory_hostname in ['h1', 'h2']" };
    const playbook = writePlay(name, [start, ...looks(5), look('late'), wait, look('late')]);
    for (const hostsPerExecutor of [1, 4]) {
      const counts = shown(await simulator.playCalmly({ playbook, hostsPerExecutor }), 'count');
      assert.deepEqual([counts.slice(20, 24).join(), counts.slice(-4).join()], ['0,0,0,0', '1,1,1,1']);
    }
  });
}

test('no host reads the clock for a task before another has for an earlier one', async () => {
  const time = { debug: { msg: '{{ now().timestamp() }}' } };
  const playbook = writePlay('clock', [...looks(3), time, ...looks(3), time, time, time]);
  const times = shown(await simulator.playCalmly({ playbook, hostsPerExecutor: 1 }), 'msg');
  assert.equal(times.length, 16);
  for (const first of [4, 8, 12]) assert.ok(Math.max(...times.slice(0, first)) <= Math.min(...times.slice(first)));
});

test('a task that is dear to evaluate is not evaluated ahead of its turn', async () => {
  const readsFor = async (rounds) => {
    const line = `{% for i in range(${rounds}) %}{% endfor %}`;
    const playbook = writePlay(`dear-${rounds}`, [...looks(4), look(`a${line}`), look(`b${line}`)]);
    return (await simulator.playCalmly({ playbook, hostsPerExecutor: 4 })).fleet.reads;
  };
  assert.deepEqual([await readsFor(10), await readsFor(10_000)], [16, 24]);
});

test('a slice that has scouted yields its host to an older run', async () => {
  const play = (hosts, tasks) => ({ hosts, gather_facts: false, tasks });
  const plays = [play('{{ first }}', looks(30)), play('{{ second }}', looks(1))];
  const setups = [
    ['h1', 'h2'],
    ['h2', 'h1'],
  ].map(([first, second]) => ({
    playbook: writePlays('scouts', plays),
    hostsPerExecutor: 4,
    variables: { first, second },
  }));
  for (let seed = 1; seed <= 4; seed += 1) {
    const { runs } = await simulator.overlap(seed, setups);
    assert.deepEqual(
      runs.map(({ record }) => record.end.verdict),
      ['ok', 'ok'],
    );
  }
});

test('what was read ahead does not count after a wait for a lock', async () => {
  const play = (hosts, tasks) => ({ hosts, gather_facts: false, tasks });
  const older = [play('h2', [look('any'), { pause: { seconds: 1 } }]), play('h1', [{ append: { line: 'line 4' } }])];
  const younger = [play('h1', looks(5)), play('h2', looks(1)), play('h1', [look('line 4')])];
  const setups = [
    { playbook: writePlays('older', older) },
    { playbook: writePlays('younger', younger), startsAt: 300 },
  ];
  const { runs } = await simulator.overlap(1, setups);
  assert.equal(shown(runs[1], 'count').join(), '0,0,0,0,0,0,1');
});

test('no result of a stretch is older than its task', async () => {
  const { runs } = await simulator.overlap(1, [{ playbook: writePlay('times', looks(20)), hostsPerExecutor: 1 }]);
  let began = 0;
  for (const { kind, time, startedAt } of runs[0].events) {
    if (kind === 'task') began = time;
    if (kind === 'result') assert.ok(startedAt >= began);
  }
  assert.equal(shown(runs[0], 'count').length, 80);
});

const only = (host) => `inventory_hostname == '${host}'`;
const count = { set_fact: { sum: '{{ sum + 1 }}' } };
const tell = (msg) => ({ debug: { msg } });
const beforeAndAfter = (task, after) => [...looks(4), task, after, after, after];
const toH2 = { set_fact: { sum: 5 }, delegate_to: 'h2', delegate_facts: true, when: only('h1') };
const change = beforeAndAfter({ ensure: { line: 'new' }, when: only('h1') }, look('new'));

const safeguards = {
  "dropping answers after another slice's change": {
    file: 'work/lookahead.ts',
    from: 'if (disturbedStep >= this.step) this.forget();',
    to: '',
    tasks: change,
  },
  "dropping answers after another host's change": {
    file: 'work/lookahead.ts',
    from: 'for (const host of this.reading) host.forget();',
    to: '',
    tasks: change,
  },
  'discarding what was scouted beside a change': {
    file: 'work/scout.ts',
    from: '!lookahead.isCalm ||',
    to: '',
    tasks: change,
  },
  'discarding what was scouted beside an effect on another host': {
    file: 'work/scout.ts',
    from: '[...ledger.progress.values()].every(isUneventful)',
    to: 'true',
    tasks: beforeAndAfter(toH2, tell('{{ sum }}')),
  },
  "halting at another slice's variables": {
    file: 'state/world.ts',
    from: 'scouting?.halt();',
    to: '',
    tasks: [count, count, count, tell('{{ hostvars.h1.sum | default(0) }}'), count],
  },
  'storing what was scouted': {
    file: 'work/scout.ts',
    from: 'ledger.note(findingsNote, findings)',
    to: 'ledger.notes.set(findingsNote, findings)',
    tasks: [count, count, count, count],
  },
};

for (const [index, [name, { tasks, ...mutation }]] of Object.entries(safeguards).entries()) {
  test(`the simulation passes with ${name}, and fails without`, async () => {
    const playbook = writePlay(`safeguard-${index}`, tasks);
    const spoilt = await loadSimulator([mutation]);
    for (let seed = 1; seed <= 30; seed += 1) {
      await simulator.check(seed, playbook);
      const failure = await spoilt.check(seed, playbook).catch((error) => error);
      if (failure instanceof assert.AssertionError) return;
    }
    assert.fail('no schedule shows it');
  });
}
