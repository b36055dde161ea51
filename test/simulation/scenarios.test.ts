import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode } from '../../shared/formats/codec.ts';
import { stalledSeconds } from '../../shared/run/sweeper.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { loadSimulator } from './load.ts';

const simulator = await loadSimulator();
const onStack = { bundle: 'bundles/0' };

test('a run that is cancelled in its last, free play does not pass for complete', async () => {
  const { record, fleet } = await simulator.playCalmly({
    playbook: 'includes',
    variables: { strategy: 'free', count: 100 },
    cancelAt: 1000,
  });
  assert.ok(fleet.host('h1').lines.length < 100);
  assert.equal(record.end.verdict, 'cancelled');
});

for (const strategy of ['linear', 'free']) {
  const local = (seconds) => ({
    playbook: 'local',
    variables: { strategy, seconds },
    request: onStack,
    timeout: 20_000,
  });

  test(`${strategy}: a local command that a hand-over cuts off is not run again`, async () => {
    const { events, fleet } = await simulator.playCalmly(local(17));
    assert.deepEqual(fleet.localLines, ['before']);
    assert.match(events.find(({ status }) => status === 'failed').result.get('msg'), /outcome unknown/i);
  });

  for (const [missing, verdict] of Object.entries({ limit: 'error', once: 'error', fatal: 'failed' })) {
    test(`${strategy}: a task does not run without the keyword that "${missing}" was to set`, async () => {
      const { [missing]: _, ...variables } = { strategy, limit: 1, once: false, fatal: false };
      const { events, fleet, record } = await simulator.playCalmly({ playbook: 'keywords', variables });
      assert.deepEqual([record.end.verdict, fleet.changes], [verdict, []]);
      assert.match(encode(events), new RegExp(`'${missing}' is undefined`));
    });
  }

  test(`${strategy}: what is stored grows in step with a loop of includes`, async () => {
    const stored = async (count) => {
      const { cloud, fleet } = await simulator.playCalmly({ playbook: 'includes', variables: { strategy, count } });
      assert.equal(fleet.host('h1').lines.length, count);
      return cloud.storage.byteCount();
    };
    assert.ok((await stored(400)) < 5 * (await stored(100)));
  });
}

const local = { playbook: 'local', variables: { strategy: 'linear', seconds: 12 }, request: onStack };

test('local commands go on after a hand-over, though the next executor has another disk', async () => {
  const { record, fleet } = await simulator.playCalmly({ ...local, timeout: 20_000 });
  assert.deepEqual([record.end.verdict, fleet.localLines], ['ok', ['before', 'after']]);
});

test('local commands go on after a crash that came before they began', async () => {
  const sabotage = (transport, process) => ({
    ...transport,
    session(access) {
      if (access.occurrence !== '2' || access.epoch > 1) return transport.session(access);
      const die = async () => {
        await access.journals.flush();
        process.kill();
        return new Promise(() => {});
      };
      const dying = die();
      return { target: () => ({ change: () => dying }) };
    },
  });
  const variables = { strategy: 'linear', seconds: 0 };
  const { record, fleet } = await simulator.playCalmly({ ...local, variables }, sabotage);
  assert.deepEqual([record.end.verdict, fleet.localLines], ['ok', ['before', 'after']]);
});

test('a decision does not grow with the number of waves before it', async () => {
  const variables = { strategy: 'linear', limit: 1, once: false, fatal: false };
  const setup = {
    playbook: 'keywords',
    variables,
    hosts: `${[...Array(12).keys()].map((host) => `h${host}`)}`,
    hostsPerExecutor: 1,
  };
  const { cloud } = await simulator.playCalmly(setup);
  const sizes = cloud.storage
    .items()
    .flatMap(({ partition, data }) => (partition.endsWith('#decisions') ? data.length : []));
  assert.equal(sizes.length, 13);
  assert.ok(Math.max(...sizes.slice(1, -1)) < sizes[1] + 16, `${sizes}`);
});

test('a value under no_log is in no event and no message', async () => {
  const { events, cloud, fleet } = await simulator.playCalmly({
    playbook: 'secrets',
    variables: { password: 'hunter2' },
  });
  assert.deepEqual(fleet.host('h1').lines, ['hunter2', 'part hunter2']);
  assert.deepEqual([...events.at(-1).customStats.get('_run').keys()], ['token']);
  assert.doesNotMatch(encode([events, cloud.messages]), /hunter2/);
});

test("a template that is slow to read other slices' hosts under a free strategy comes to an end", async () => {
  const spoil = (platform) => {
    const { now, sleep } = platform.clock;
    let [isSameTick, spent] = [false, 0];
    // Each reading within one evaluation is 300 ms later than the last.
    const slowNow = () => {
      queueMicrotask(() => {
        isSameTick = false;
      });
      spent += isSameTick ? 300 : 0;
      isSameTick = true;
      return now() + spent;
    };
    platform.clock = { sleep, now: slowNow };
  };
  const { fleet } = await simulator.playCalmly({ playbook: 'survey', hostsPerExecutor: 1, spoil });
  assert.deepEqual(fleet.host('h1').lines, ['h1h2h3h4']);
});

test("a loop over all hostvars on each of 1,000 hosts fetches each host's variables once for each executor", async () => {
  const executors = [];
  const spoil = (platform, { kind }) => {
    if (kind !== 'slice') return;
    const { store, clock, openWorkspace } = platform;
    const fetched = { logs: [], variables: new Set() };
    executors.push(fetched);
    // Barriers read the logs too. The fixture's pauses keep the template a minute away from them.
    const [{ query }, start] = [store, clock.now()];
    store.query = (partition, options) => {
      if (partition.includes('#log#') && Math.abs(clock.now() - start - 60_000) < 30_000) fetched.logs.push(partition);
      return query(partition, options);
    };
    platform.openWorkspace = async () => {
      const workspace = await openWorkspace();
      function openInventory(data) {
        const inventory = workspace.openInventory(data);
        const variables = inventory.variables.bind(inventory);
        inventory.variables = (...args) => {
          fetched.variables.add(variables(...args));
          return variables(...args);
        };
        return inventory;
      }
      return { ...workspace, openInventory };
    };
  };
  const hosts = Array.from({ length: 1000 }, (_, host) => `h${host}`).join();
  const setup = { playbook: 'everyone', hosts, hostsPerExecutor: 50, concurrency: 20, spoil };
  const { fleet } = await simulator.playCalmly(setup);
  assert.deepEqual(
    Array.from(fleet.hosts.values(), ({ lines }) => lines[1]),
    Array(1000).fill('x'.repeat(1000)),
  );
  for (const { logs, variables } of executors.slice(0, 20)) {
    assert.deepEqual([new Set(logs).size, variables.size], [19, 1000]);
    assert.ok(logs.length <= 2 * 19, "one fetch reads a log's last entry, and then those before it");
  }
});

test('a prompt that cannot reach the waiting user fails its task', async () => {
  const { events, fleet } = await simulator.playCalmly({ playbook: 'prompt', request: { refusesPrompts: true } });
  assert.match(events.find(({ status }) => status === 'failed').result.get('msg'), /cannot wait for your answer/);
  assert.deepEqual(fleet.host('h1').lines, []);
});

test("positions, includes and warnings name the user's paths", async () => {
  const workspace = { userPaths: (text) => text.replace(/\/.*fixtures\//, '/home/').replace('stdin', 'input') };
  const variables = { strategy: 'linear', count: 1 };
  const { events } = await simulator.playCalmly({ playbook: 'includes', variables, workspace });
  assert.deepEqual(
    events.flatMap(({ at, task, target }) => at?.file ?? task?.at?.file ?? target ?? []),
    ['/home/includes.yml', '/home/includes.yml', '/home/part.yml', '/home/part.yml'],
  );
  const prompted = await simulator.playCalmly({ playbook: 'prompt', workspace });
  assert.match(prompted.events.find(({ kind }) => kind === 'warning').message, /as input is not/);
});

/** Executors have no route to the store for so long. */
function cutOffFor(milliseconds) {
  let startedAt: number | undefined;
  return (platform, { kind }) => {
    startedAt ??= platform.clock.now();
    if (platform.clock.now() - startedAt >= milliseconds) return;
    if (kind === 'slice') platform.store.get = () => Promise.reject(new Error('The service failed.'));
    platform.probeExecutor = async () => ({ kind: 'broken', cause: 'there is no route.' });
  };
}

test('a run whose executors cannot reach the store ends within three minutes, and says why', async () => {
  const { record } = await simulator.playCalmly({ playbook: 'prompt', spoil: cutOffFor(Infinity) });
  assert.match(record.end.error, /given up: there is no route/);
  assert.ok(record.end.time - record.startedAt < 150_000);
});

test('a route that is gone for a minute costs no run', async () => {
  const { record } = await simulator.playCalmly({ playbook: 'prompt', spoil: cutOffFor(60_000) });
  assert.equal(record.end.verdict, 'ok');
});

test("a run survives slices that take all of the account's concurrency until its sweep is dead", async () => {
  const hosts = Array.from({ length: 13 }, (_, index) => `h${index + 1}`).join();
  const deaths = [];
  const spoil = (_platform, { kind, message }) => kind === 'dead' && deaths.push(message.kind);
  const setup = { playbook: 'slow', hosts, hostsPerExecutor: 1, concurrency: 100, accountConcurrency: 10, spoil };
  const { record, fleet } = await simulator.playCalmly(setup);
  assert.ok(deaths.includes('sweep'));
  assert.equal(record.end.verdict, 'ok');
  assert.deepEqual(
    [...fleet.hosts.values()].flatMap(({ lines }) => lines),
    Array(13).fill('done'),
  );
});

test('a sweep that fails wherever it is tried ends the run', async () => {
  const spoil = (platform, { kind }) => {
    if (kind !== 'start') platform.queue.send = () => Promise.reject(new Error('The service failed.'));
    if (kind === 'slice') platform.store.get = platform.queue.send;
  };
  const { record } = await simulator.playCalmly({ playbook: 'prompt', spoil });
  assert.match(record.end.error, /its sweeper kept failing/);
});

test('a run that is given up has its journals removed first', async () => {
  const removed = [];
  let executors = 0;
  const spoil = (platform, { kind, clearsHosts }) => {
    if (kind !== 'slice') return;
    const { openWorkspace } = platform;
    platform.openWorkspace = async (...request) => {
      const workspace = await openWorkspace(...request);
      if (!clearsHosts && executors++ > 0) throw new DroverError('A secret is missing.');
      const openTransport = (...options) => {
        const transport = workspace.openTransport(...options);
        const removeJournals = async (records) => {
          if (!clearsHosts) throw new Error('The executor crashed.');
          removed.push(...records);
        };
        return { ...transport, removeJournals };
      };
      return { ...workspace, openTransport };
    };
  };
  const { record } = await simulator.playCalmly({ playbook: 'replay', hostsPerExecutor: 100, spoil });
  assert.ok(record.end);
  assert.ok(removed.some(({ folder }) => folder !== ''));
});

test('a slice that works alone does not count as stuck while it gets on', async () => {
  const { ports } = await simulator.playCalmly({ playbook: 'replay' });
  assert.equal(await stalledSeconds(ports, 'simulated'), 0);
});
