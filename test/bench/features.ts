// Times every native module and lookup, `apply`, `upload` and a long project, on a small and a large input.
// Usage, as root: node --import tsx test/bench/features.ts [PATTERN [FLEET]]. The pattern chooses rows by name.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mock } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { openBackend } from '../../shared/backend/open.ts';
import { defaultSettings } from '../../shared/config/load.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import type { RunEvent } from '../../shared/run/api.ts';
import { newRunId } from '../../shared/run/ids.ts';
import { lookups } from '../../shared/template/lookups/index.ts';
import { sh } from '../../shared/transport/script.ts';
import { RemoteShell } from '../../shared/transport/shell/remote-shell.ts';
import { toDict } from '../../shared/values/plain.ts';
import { startCloud } from '../support/cloud.ts';
import { fleetTarget, startFleet } from '../support/fleet.ts';
import { prepareInputs, prepareRpms } from './feature-inputs.ts';
import { cloudNames, lookupRows, moduleRows, type Size, sizes } from './feature-rows.ts';

const [pattern = '', fleetName = 'features'] = process.argv.slice(2);
const chosen = <T>(rows: Record<string, T>) => Object.entries(rows).filter(([name]) => new RegExp(pattern).test(name));
/** Each size is run twice: to change the host, and to find it converged. */
const turns = sizes.flatMap((size) => [size, size]);

const taskRows = { ...moduleRows };
for (const [name, template] of Object.entries(lookupRows)) {
  taskRows[`lookup ${name}`] = (size) => ({ set_fact: { found: template(size) } });
}
const programRows: Record<string, (size: Size) => object> = {
  'drover apply': ({ name }) => ({ manifest: { path: `${name}/site.pp` } }),
  'drover upload': ({ name, dir }) => ({
    upload: { pattern: 'all', source: `${name}/tree/`, destination: `${dir}/up` },
  }),
  'lookup on many hosts': ({ name }) => ({ playbooks: [`${name}/crowd.yml`] }),
  'project load': ({ name }) => ({ playbooks: [`${name}/load.yml`] }),
  'project run': ({ name }) => ({ playbooks: [`${name}/run.yml`] }),
};

function requireRows(fullNames: Iterable<string>, rows: object): void {
  const covered = new Set(Object.keys(rows).map((name) => name.split(' ')[0]));
  const missing = [...fullNames].filter((name) => !covered.has(name.split('.').at(-1)));
  assert.deepEqual(missing, [], 'Each of these needs a row in feature-rows.ts');
}

/** Running totals: the clock and this process's processor time in milliseconds, round trips to the host or
 * to AWS, and the host's processes. */
type Reading = number[];
const cell = (before: Reading, after: Reading) =>
  after.map((total, index) => String(Math.round(total - (before[index] ?? 0))).padStart(6)).join('');
const printRow = (name: string, cells: string[]) => console.log([name.padEnd(28), ...cells].join(' |'));

function reportFailure(event: RunEvent): void {
  if (event.kind === 'end') process.exitCode ||= event.end.exitCode;
  if (event.kind !== 'result' || (event.status !== 'failed' && event.status !== 'unreachable')) return;
  const item = [event.result.get('results') ?? []].flat().at(0);
  console.error('A task failed:', event.result.get('msg'), item instanceof Map ? item.get('msg') : '');
}

const bootSeconds = { 'reboot of 1 s': 1, 'reboot of 20 s': 20 };

requireRows(nativeModules.keys(), { ...moduleRows, ...bootSeconds });
requireRows(lookups.keys(), lookupRows);

const cwd = mkdtempSync(join(tmpdir(), 'drover-features-'));
const env = { PATH: process.env.PATH ?? '', HOME: cwd, DROVER_HOME: join(cwd, 'home') };
const fleet = await startFleet(fleetName, { systemd: true });
const [probe, backend] = [await fleetTarget(fleet), await openBackend({ env })];
const requests = mock.method(RemoteShell.prototype, 'request');
let [trips, probes] = [0, 0];
const cloud = await startCloud(new Map(sizes.flatMap(cloudNames).map((name) => [name, 'value'])), () => trips++);
Object.assign(process.env, cloud.env);
delete process.env.AWS_PROFILE;

async function takeReading(): Promise<Reading> {
  trips += requests.mock.callCount();
  const { stdout } = await probe.target.read(sh`exec cut -d ' ' -f 5 /proc/loadavg`);
  requests.mock.resetCalls();
  const { user, system } = process.cpuUsage();
  return [performance.now(), (user + system) / 1000, trips, Number(stdout) - probes++];
}

// A playbook asks for a page between its tasks, so that readings are taken while it stands still.
let readings: Reading[] = [];
const server = createServer(async ({ url = '' }, response) => {
  const [, kind, name] = url.split('/');
  if (kind === 'mark') readings.push(await takeReading());
  if (name && readings.length > turns.length) {
    printRow(
      decodeURIComponent(name),
      readings.slice(1).map((after, index) => cell(readings[index] ?? [], after)),
    );
    readings = [];
  }
  response.end('text');
}).listen(0, '127.0.0.1');
await once(server, 'listening');

async function run(source: object): Promise<void> {
  const settings = { ...defaultSettings, inventory: [fleet.inventory] };
  const extraVars = toDict({
    ansible_become: true,
    ansible_ssh_common_args: `-F ${fleet.sshConfig}`,
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  });
  const program = { source, cwd, env, settings, extraVars, vaultSecrets: [] };
  await backend.run(newRunId(Date.now()), { program, title: 'features' }, { onEvent: reportFailure });
}

/** Milliseconds from the host's return to the end of the run. The host comes back with a fresh disk. */
async function delayAfterBoot(seconds: number): Promise<number> {
  const tasks = [{ reboot: { reboot_command: 'touch /root/asked' } }];
  writeFileSync(join(cwd, 'reboot.yml'), JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]));
  const running = run({ playbooks: ['reboot.yml'] });
  await fleet.shell('h1', `timeout 60 sh -c 'until [ -e /root/asked ]; do sleep 0.05; done'`);
  await setTimeout(seconds * 1000);
  await fleet.reset();
  const back = performance.now();
  await running;
  return Math.round(performance.now() - back);
}

try {
  await prepareInputs(cwd, fleet);
  if (chosen(taskRows).some(([name]) => name.startsWith('dnf'))) await prepareRpms(fleet);
  printRow(
    '',
    turns.map(({ name }, index) => `${name}, ${index % 2 ? 'again' : 'first'}`.padStart(24)),
  );
  printRow(
    '',
    turns.map(() => '    ms   cpu trips procs'),
  );
  const tasks = chosen(taskRows).flatMap(([name, row]) => {
    const mark = { set_fact: { mark: `{{ lookup('url', server ~ '/mark/${encodeURIComponent(name)}') }}` } };
    return [mark, ...turns.flatMap((size) => [row(size), mark])];
  });
  const warmUp = { raw: 'true' };
  writeFileSync(join(cwd, 'play.yml'), JSON.stringify([{ hosts: 'all', tasks: [warmUp, ...tasks] }]));
  await run({ playbooks: ['play.yml'] });
  for (const [name, row] of chosen(programRows)) {
    const cells = [];
    for (const size of turns) {
      const before = await takeReading();
      await run(row(size));
      cells.push(cell(before, await takeReading()));
    }
    printRow(name, cells);
  }
  for (const [name, seconds] of chosen(bootSeconds))
    printRow(name, [` ${await delayAfterBoot(seconds)} ms after the boot`]);
} finally {
  server.close();
  cloud.server.close();
  await Promise.all([probe.close(), backend.close()]);
  await fleet.stop();
  rmSync(cwd, { recursive: true });
}
