import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { defaultSettings } from '../../shared/config/load.ts';
import { encode } from '../../shared/formats/codec.ts';
import { KnownSecrets } from '../../shared/formats/secrets.ts';
import { followRun } from '../../shared/run/follow.ts';
import { readRun } from '../../shared/run/history.ts';
import { cancelRun, submitRun } from '../../shared/run/orchestrator.ts';
import { factKey } from '../../shared/run/state/fact-cache.ts';
import { RunKey } from '../../shared/run/storage/seal.ts';
import { localWorkspace } from '../../shared/run/workspace.ts';
import { toDict } from '../../shared/values/plain.ts';
import { Cloud, portsThrough } from './cloud.ts';
import { Fleet } from './hosts.ts';
import { writePlay } from './plays.ts';
import { Process, Scheduler } from './scheduler.ts';

const usualRunId = 'simulated';
const longestRun = 6 * 3_600_000;
const weights = { lockstep: 5, free: 3, inventory: 3, replay: 3, ahead: 3, forks: 2, long: 1, bases: 1, generated: 6 };
const generatedPlays = 500;
const playbooks = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
const faultKinds = ['killBefore', 'killAfter', 'freeze', 'throttle', 'loseResponse'];
const calm = { hostsPerExecutor: 4, concurrency: 8, timeout: 900_000, hasSweeper: true };
const noFaults = { slowness: 0, duplicates: 0, next() {} };

function faultsFor(scheduler, setup) {
  let left = setup.faultCount;
  return {
    slowness: setup.slowness,
    duplicates: setup.duplicates,
    retries: setup.retries,
    next() {
      if (left === 0 || !scheduler.chance(setup.faultRate)) return undefined;
      left -= 1;
      return scheduler.pick(setup.faultKinds);
    },
  };
}

/** A quarter of the schedules have only delays, retries and duplicates. Those must finish without the sweeper. */
function setupFor(scheduler, playbook) {
  const isCalm = scheduler.chance(0.25);
  const kinds = scheduler.chance(0.5) ? faultKinds : [scheduler.pick(faultKinds)];
  const chosen = playbook ?? scheduler.pick(playbooks);
  return {
    playbook: chosen === 'generated' ? writePlay(scheduler.between(1, generatedPlays)) : chosen,
    hostsPerExecutor: scheduler.pick([1, 2, 3, 4]),
    sharesWrites: scheduler.chance(0.3),
    isFollowed: scheduler.chance(0.15),
    concurrency: scheduler.pick([1, 2, 8, 8]),
    timeout: scheduler.pick([20_000, 900_000]),
    slowness: scheduler.pick([0.01, 0.1, 0.3]),
    duplicates: scheduler.pick([0, 0.3]),
    retries: scheduler.pick([0, 0, 0.1]),
    hasSweeper: !isCalm,
    hasZombies: isCalm || kinds.includes('freeze'),
    faultKinds: kinds,
    faultCount: isCalm ? 0 : scheduler.between(1, 6),
    faultRate: scheduler.pick([0.003, 0.01, 0.03]),
    rebootAt: !isCalm && scheduler.chance(0.1) ? scheduler.between(1000, 60_000) : undefined,
    cancelAt: !isCalm && scheduler.chance(0.05) ? scheduler.between(0, 60_000) : undefined,
  };
}

/** The list fills with what someone sees who watches the run from its start. */
function followLive(scheduler, storage, slowness, runId, key) {
  const watcher = new Process(scheduler, { ...noFaults, slowness }, () => {});
  const ports = { ...portsThrough(storage, (effect) => watcher.call(effect)), clock: watcher.clock };
  const seen = [];
  void (async () => {
    for await (const event of followRun(ports, runId, { key })) seen.push(event);
  })();
  return seen;
}

/** Slices that work on one step have no order among themselves. Under a free strategy a step is a whole play. */
function orderOf(events) {
  const steps = events.some(({ free }) => free) ? [] : events.filter(({ kind }) => kind !== 'warning');
  return [events.map(encode).sort(), resultsByHost(events), steps.map((event) => (event.host ? event.task : event))];
}

export class Simulator {
  private readonly projects = new Map();
  private readonly references = new Map();

  constructor(private readonly fixtures) {}

  private project({ playbook, hosts = 'h1,h2,h3,h4,', variables = {}, settings: chosen }) {
    const settings = { ...defaultSettings, inventory: [hosts], ...(playbook === 'forks' && { forks: 2 }), ...chosen };
    const cloud = { parameter: async () => randomUUID() };
    const source = { playbooks: [`${playbook}.yml`] };
    const options = { source, cwd: this.fixtures, settings, env: {}, extraVars: toDict(variables), vaultSecrets: [] };
    const key = JSON.stringify([playbook, hosts, variables, chosen]);
    if (!this.projects.has(key)) this.projects.set(key, localWorkspace(options, { cloud }));
    return this.projects.get(key);
  }

  /** Runs the real orchestrator, executors, sweeper and journal logic. `sabotage` may spoil a process's transport. */
  async play(scheduler, setup, faults = noFaults, sabotage?) {
    const outcome = await this.begin(scheduler, new Fleet(scheduler), setup, faults, sabotage);
    await scheduler.run(longestRun);
    return outcome();
  }

  /** Gives a function that reads the outcome, once the scheduler has run. */
  private async begin(scheduler, fleet, setup, faults, sabotage = (transport) => transport) {
    const { runId = usualRunId } = setup;
    const workspace = this.project(setup);
    const workspaceFor = (process) => ({
      ...workspace,
      // The project is loaded once for all schedules, which must not learn of each other's lookups.
      secrets: new KnownSecrets(),
      ...setup.workspace,
      openTransport: () => sabotage(fleet.transportFor(process), process),
    });
    const cloud = new Cloud(scheduler, setup, faults, workspaceFor);
    const ports = {
      ...portsThrough(cloud.storage, async (effect) => effect()),
      clock: { now: () => scheduler.now, async sleep() {} },
    };
    const request = {
      program: { ...workspace.options, ...setup.program },
      title: setup.playbook,
      startedBy: { kind: 'user', name: 'test' },
      ...setup.request,
    };
    for (const [host, facts] of Object.entries(setup.cachedFacts ?? {})) {
      const key = factKey(workspace.openInventory(await workspace.resolveInventory(() => {})), host, false);
      await ports.facts.putMany(new Map([[key, { facts: toDict(facts), storedAt: scheduler.now - 1000 }]]));
    }
    const key = new RunKey();
    await submitRun(ports, runId, request, 1, key);
    cloud.deliver({ kind: 'start', run: runId }, setup.startsAt);
    if (scheduler.chance(faults.duplicates)) cloud.deliver({ kind: 'start', run: runId }, scheduler.between(0, 200));
    if (setup.rebootAt !== undefined)
      scheduler.after(setup.rebootAt, () => (fleet.hosts.get('m0') ?? fleet.hosts.get('h2'))?.reboot());
    if (setup.cancelAt !== undefined) scheduler.after(setup.cancelAt, () => cancelRun(ports, runId, 1));
    const followed = setup.isFollowed && followLive(scheduler, cloud.storage, setup.slowness, runId, key);
    return async () => {
      const events = [];
      for await (const event of followRun(ports, runId, { wait: false, key })) events.push(event);
      return { fleet, cloud, ports, events, followed, record: await readRun(ports, runId) };
    };
  }

  /** Runs that share nothing but their hosts. Each is told its number as `who`, and begins at its `startsAt`. */
  async overlap(seed, setups) {
    const scheduler = new Scheduler(seed);
    const fleet = new Fleet(scheduler);
    const outcomes = [];
    for (const [who, own] of setups.entries()) {
      const setup = {
        ...calm,
        slowness: 0.05,
        ...own,
        runId: `run-${who}`,
        variables: { ...own.variables, who: String(who) },
      };
      outcomes.push(
        await this.begin(scheduler, fleet, setup, faultsFor(scheduler, { faultCount: 0, duplicates: 0, ...setup })),
      );
    }
    await scheduler.run(longestRun);
    const runs = await Promise.all(outcomes.map((outcome) => outcome()));
    assert.deepEqual(
      runs.flatMap(({ cloud }) => cloud.errors),
      [],
    );
    return { fleet, runs };
  }

  playCalmly(setup, sabotage) {
    return this.play(new Scheduler(0), { ...calm, ...setup }, noFaults, sabotage);
  }

  /** Nothing is read ahead, and each task is a step. */
  async playPlainly(setup) {
    process.env.DROVER_PLAIN_MODE = '1';
    try {
      return await this.playCalmly(setup);
    } finally {
      delete process.env.DROVER_PLAIN_MODE;
    }
  }

  /** Throws if the schedule of this seed breaks a promise. Gives a trace that is the same for the same seed. */
  async check(seed, onlyPlaybook) {
    const scheduler = new Scheduler(seed);
    const setup = setupFor(scheduler, onlyPlaybook);
    const { playbook } = setup;
    if (!this.references.has(playbook)) this.references.set(playbook, await this.playPlainly({ playbook }));
    const outcome = await this.play(scheduler, setup, faultsFor(scheduler, setup));
    try {
      checkPromises(outcome, this.references.get(playbook), setup);
    } catch (error) {
      error.message = `seed ${seed} ${JSON.stringify(setup)}\n${error.message}`;
      throw error;
    }
    return JSON.stringify([outcome.fleet.changes, outcome.cloud.messages]);
  }
}

function resultsByHost(events) {
  const results = {};
  for (const event of events.filter(({ kind }) => kind === 'result' || kind === 'progress')) {
    const { status, result } = event.progress ?? event;
    results[event.host] ??= [];
    results[event.host].push(`${event.kind} ${status} ${encode(result)}`);
  }
  return results;
}

/** Each task's name, and then to which task the results after it belong. */
const bannersOf = (events) =>
  events.some(({ free }) => free)
    ? []
    : events.flatMap(({ kind, task }) => (kind === 'task' ? `${task.id} ${task.name}` : kind === 'result' ? task : []));

const linesByHost = ({ hosts }) => Object.fromEntries([...hosts].map(([name, { lines }]) => [name, lines]));

function checkPromises({ fleet, cloud, events, followed, record }, reference, setup) {
  assert.deepEqual(cloud.errors, []);
  assert.ok(record?.end, 'the run ends');
  assert.equal(events.at(-1).kind, 'end');
  assert.equal(record.end.error, undefined);
  if (followed) assert.deepEqual(orderOf(followed), orderOf(events), 'a watcher sees each event once');
  assert.deepEqual(
    cloud.storage.blobNames().filter((name) => name.startsWith('keys/')),
    [],
    'the key ends with the run',
  );
  for (const [name, lines] of Object.entries(linesByHost(fleet))) {
    assert.deepEqual([...new Set(lines)], lines, `no task runs twice on ${name}`);
  }
  if (setup.rebootAt !== undefined) {
    const failuresIn = (all) => all.filter(({ kind, status }) => kind === 'result' && status === 'failed');
    const intended = new Set(failuresIn(reference.events).map(({ result }) => result.get('msg')));
    const lost = failuresIn(events).filter(({ result }) => !intended.has(result.get('msg')));
    for (const { result } of lost) assert.match(encode(result), /outcome unknown|has no attribute|is undefined/i);
    if (lost.length > 0) return;
  }
  for (const [index, { turn, start }] of fleet.changes.entries()) {
    const late = fleet.changes
      .slice(0, index)
      .find((other) => other.turn > turn || (other.turn < turn && other.end > start));
    assert.equal(late, undefined, 'a task ends on all hosts before the next one starts');
  }
  assert.ok((fleet.peaks.get('one') ?? 0) <= 1 && (fleet.peaks.get('two') ?? 0) <= 2, 'throttle holds between slices');
  if (record.end.verdict === 'cancelled') {
    const reported = encode(events);
    for (const line of Object.values(linesByHost(fleet)).flat())
      assert.ok(reported.includes(`${line} added`) || /^attempt [12]$/.test(line), `${line} has its result`);
    return;
  }
  assert.deepEqual(linesByHost(fleet), linesByHost(reference.fleet));
  assert.deepEqual(resultsByHost(events), resultsByHost(reference.events));
  assert.deepEqual(bannersOf(events), bannersOf(reference.events));
  assert.deepEqual(events.at(-1).stats, reference.events.at(-1).stats);
  assert.deepEqual(events.at(-1).customStats, reference.events.at(-1).customStats);
  assert.equal(record.end.exitCode, reference.record.end.exitCode);
}
