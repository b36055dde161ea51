import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectStack } from '../../shared/backend/aws/client.ts';
import { parseMessage } from '../../shared/backend/aws/queue.ts';
import { defaultSettings } from '../../shared/config/load.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import { runSlice } from '../../shared/run/executor.ts';
import { followRun } from '../../shared/run/follow.ts';
import { newRunId } from '../../shared/run/ids.ts';
import { startRun, submitRun } from '../../shared/run/orchestrator.ts';
import { sweep } from '../../shared/run/sweeper.ts';
import { localWorkspace } from '../../shared/run/workspace.ts';
import { toDict } from '../../shared/values/plain.ts';
import { Fleet } from '../simulation/hosts.ts';
import { pollQueue } from '../stack/queues.ts';
import { startLocalStack } from '../stack/stack.ts';

const hostsPerExecutor = 50;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const command = (step) => `append: {line: "step ${step}"}`;
/** As in test/workloads/baseline: most tasks are skipped, and the others only read. */
const audit = (step) => (step % 80 === 40 ? command(step) : `count: {line: "step ${step}"}, when: ${step % 8 < 3}`);
const shapes = { short: { tasks: 20, taskAt: command }, long: { tasks: 400, taskAt: audit } };

const playOf = ({ tasks, taskAt }) => `- hosts: all
  gather_facts: false
  tasks:
    - setup:
${Array.from({ length: tasks - 2 }, (_, step) => `    - {${taskAt(step)}, register: last}`).join('\n')}
    - debug: {msg: "{{ groups.all | map('extract', hostvars, ['ansible_facts', 'memtotal_mb']) | sum }}"}
      run_once: true
`;

/** About 5 KB for each host, of which a tenth does not compress. */
function factsOf(host) {
  const value = (index) =>
    index < 8
      ? createHash('sha256')
          .update(host + index)
          .digest('hex')
      : `the same on every host ${index}`;
  const facts = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`ansible_fact_${index}`, value(index)]));
  return toDict({ changed: false, ansible_facts: { ...facts, ansible_memtotal_mb: 2 } });
}

function summarize(calls, hosts, tasks, seconds) {
  const writes = calls.flatMap(({ time, writeUnits = {} }) =>
    Object.entries(writeUnits).map(([key, units]) => ({ time, key, units })),
  );
  const most = (keyOf) => {
    const totals = new Map();
    for (const write of writes) totals.set(keyOf(write), (totals.get(keyOf(write)) ?? 0) + write.units);
    return [...totals].reduce((a, b) => (b[1] > a[1] ? b : a));
  };
  const [hottest, hottestUnits] = most(({ key }) => key);
  const count = (pattern) => calls.filter(({ action }) => pattern.test(action)).length;
  const perHostTask = (total) => Number((total / hosts / tasks).toFixed(4));
  return {
    hosts,
    seconds,
    perHostTask: {
      requests: perHostTask(calls.length),
      tableReads: perHostTask(count(/dynamodb:(Get|BatchGet|Query)/)),
      tableWrites: perHostTask(count(/dynamodb:(Put|Update|Delete|BatchWrite)/)),
      writeUnits: perHostTask(sum(writes.map(({ units }) => units))),
      s3: perHostTask(count(/^s3:/)),
      sqs: perHostTask(count(/^sqs:/)),
    },
    hottestPartition: hottest.replace(/^[^#]*/, 'RUN'),
    itsUnitsInTheWholeRun: hottestUnits,
    mostUnitsOnOneKeyInOneSecond: most(({ key, time }) => `${key} ${Math.floor(time / 1000)}`)[1],
  };
}

/** All executors share this process, so its times say little. Its counts are those of a real run. */
export async function measureScale(hosts, shape = 'short') {
  const play = playOf(shapes[shape]);
  nativeModules.set('ansible.builtin.setup', async () => ({ run: async (_, { host }) => factsOf(host) }));
  const cwd = mkdtempSync(join(tmpdir(), 'drover-scale-'));
  writeFileSync(join(cwd, 'hosts'), `h[1:${hosts}]\n`);
  writeFileSync(join(cwd, 'play.yml'), play);
  const calls = [];
  const stack = await startLocalStack({ onCall: (call) => calls.push(call) });
  Object.assign(process.env, stack.env);
  const client = await connectStack(stack.env.DROVER_STACK, stack.env);
  const { ports } = client;
  const settings = { ...defaultSettings, inventory: [join(cwd, 'hosts')] };
  const program = {
    source: { playbooks: ['play.yml'] },
    cwd,
    settings,
    env: {},
    extraVars: new Map(),
    vaultSecrets: [],
  };
  const workspace = localWorkspace(program, { cloud: ports.secrets });
  const fleet = new Fleet({
    now: 0,
    between: () => 0,
    after: (milliseconds, action) => setTimeout(action, milliseconds),
  });
  const transport = fleet.transportFor({ clock: ports.clock, call: async (effect) => effect() });
  let inventory;
  const platform = {
    ...ports,
    hostsPerExecutor,
    retentionDays: 1,
    maxRunHours: 24,
    leaseSeconds: hosts > 1000 ? 120 : undefined,
    // One inventory for all executors keeps this process within its memory.
    openWorkspace: async () => ({
      ...workspace,
      openTransport: () => transport,
      openInventory: (data) => {
        inventory ??= workspace.openInventory(data);
        return inventory;
      },
    }),
  };
  const functions = {
    async invoke(_name, { Records: [{ body }] }) {
      const message = parseMessage(body);
      await (message.kind === 'slice' ? runSlice(platform, message) : sweep(platform, message));
      return {};
    },
  };
  const stopping = new AbortController();
  const mappings = stack.deployment.resources('AWS::Lambda::EventSourceMapping');
  const pollers = mappings.map(([, mapping]) => pollQueue(stack.emulators.sqs, functions, mapping, stopping.signal));
  const [id, began] = [newRunId(Date.now()), Date.now()];
  try {
    await submitRun(ports, id, { program, title: 'scale', startedBy: { kind: 'user', name: 'benchmark' } }, 1);
    await startRun(platform, id);
    let total;
    for await (const event of followRun(ports, id)) {
      if (event.kind === 'result') total = event.result.get('msg');
      if (event.kind === 'end')
        assert.deepEqual(event.end.hosts, { total: hosts, changed: hosts, failed: 0, unreachable: 0 });
    }
    assert.equal(total, BigInt(2 * hosts));
    assert.equal(fleet.changes.length, hosts * (play.split('append:').length - 1));
    return summarize(calls, hosts, shapes[shape].tasks, Math.round((Date.now() - began) / 1000));
  } finally {
    // The executor that ended the run is still putting things away.
    await sleep(500);
    stopping.abort();
    await Promise.all(pollers);
    await client.close();
    await stack.stop();
    rmSync(cwd, { recursive: true });
  }
}
