import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { OutcomeUnknownError, type Target, type TaskAccess } from '../../shared/transport/api.ts';
import { ConnectionLost } from '../../shared/transport/journal/link.ts';
import { createSession } from '../../shared/transport/journal/session.ts';
import { Script } from '../../shared/transport/script.ts';
import { Interruption } from '../../shared/utilities/diagnostic.ts';
import { MemoryHost, replyOf } from '../support/memory-host.ts';
import { localSettings, memoryBook, taskAccess } from '../support/transport.ts';

/** A host that knows three scripts: `count`, `reboot`, and any other, which is appended to a log. */
function world() {
  const log: string[] = [];
  const host: MemoryHost = new MemoryHost((script) => {
    if (script !== 'count') log.push(script);
    if (script === 'reboot') host.reboot();
    return replyOf(String(log.length));
  });
  let now = 0;
  const sleep = async (milliseconds: number) => {
    now += milliseconds;
  };
  function target(access: Partial<TaskAccess>, fault = () => {}, user?: string): Target {
    const link = host.link(async (_call, effect) => {
      fault();
      const answer = await effect();
      fault();
      return answer;
    });
    const session = createSession(taskAccess(access), () => link, { now: () => now, sleep });
    const become = user ? ({ method: 'sudo', user } as const) : undefined;
    return session.target({ connection: localSettings, become, environment: new Map() });
  }
  return { log, host, target };
}

const script = Script.verbatim;

/** A loop whose every change depends on a read, as a module's does. */
async function runItems(target: Target, items: readonly string[]): Promise<string[]> {
  const answers: string[] = [];
  for (const item of items) {
    const seen = (await target.read(script('count'))).stdout.toString();
    if (item === 'reboot') await target.reboot(script('reboot'), { timeoutSeconds: 600 });
    else if (item === 'append') answers.push((await target.change(script(`after ${seen}`))).stdout.toString());
    else answers.push(seen);
  }
  return answers;
}

const items = fc.array(fc.constantFrom('append', 'append', 'look', 'reboot'), { minLength: 1, maxLength: 6 });
const faults = (...kinds: string[]) =>
  fc.array(fc.constantFrom('none', 'none', 'none', 'none', 'none', ...kinds), { maxLength: 80, size: 'max' });

/** Runs the task under one executor after another, until one gets to its end. */
async function runUnderFaults(task: readonly string[], schedule: readonly string[]) {
  const { log, host, target } = world();
  const pending = [...schedule];
  let journals = memoryBook();
  function fault(): void {
    const kind = pending.shift();
    if (kind === 'flush') void journals.flush();
    if (kind === 'wipe') host.journals.clear();
    if (kind === 'power') host.reboot();
    if (kind === 'kill') throw new Interruption('killed');
    if (kind === 'cut') throw new ConnectionLost();
  }
  for (let epoch = 1; ; epoch += 1) {
    try {
      return { log, answers: await runItems(target({ journals, epoch, recovering: epoch > 1 }, fault), task) };
    } catch (error) {
      if (error instanceof OutcomeUnknownError) return { log, answers: 'unknown' };
      if (!(error instanceof Interruption)) throw error;
      journals = memoryBook(journals.durable);
    }
  }
}

test('kills and cut connections change neither what runs nor what the module is told', async () => {
  const property = fc.asyncProperty(items, faults('kill', 'cut', 'flush'), async (task, schedule) => {
    assert.deepEqual(await runUnderFaults(task, schedule), await runUnderFaults(task, []));
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

test('with lost journals and power cuts too, the answers are right or unknown, and nothing runs twice', async () => {
  const withoutReboots = items.map((task) => task.filter((item) => item !== 'reboot'));
  const schedules = faults('kill', 'cut', 'flush', 'wipe', 'power').map((kinds) => kinds.slice(0, 30));
  const property = fc.asyncProperty(withoutReboots, schedules, async (task, schedule) => {
    const isStorm = schedule.filter((kind) => kind === 'wipe' || kind === 'power').length > 2;
    fc.pre(!isStorm);
    const [faulty, clean] = [await runUnderFaults(task, schedule), await runUnderFaults(task, [])];
    if (faulty.answers === 'unknown') assert.deepEqual(faulty.log, clean.log.slice(0, faulty.log.length));
    else assert.deepEqual(faulty, clean);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a replay that asks for something else runs nothing more', async () => {
  const { log, target } = world();
  const journals = memoryBook();
  await target({ journals }).change(script('first'));
  const successor = target({ journals, epoch: 2, recovering: true });
  await assert.rejects(successor.change(script('other')), OutcomeUnknownError);
  await assert.rejects(successor.change(script('next item')), OutcomeUnknownError);
  assert.deepEqual(log, ['first']);
});

test("a reboot in an earlier task puts no doubt on another account's journal", async () => {
  const { log, target } = world();
  const journals = memoryBook();
  await target({ journals }).change(script('before'));
  await target({ journals, occurrence: 't2' }, undefined, 'root').reboot(script('reboot'), { timeoutSeconds: 60 });
  await target({ journals, occurrence: 't3', epoch: 2, recovering: true }).change(script('after'));
  assert.deepEqual(log, ['before', 'reboot', 'after']);
});

test('a host that does not restart times the reboot out', async () => {
  const rebooting = world().target({}).reboot(script('nothing'), { timeoutSeconds: 60 });
  await assert.rejects(rebooting, /Timed out after 60 seconds .*has not restarted/);
});
