import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { fleetTool, startFleet } from '../support/fleet.ts';
import { generatePlay } from './generate.ts';

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));
const fixture = (path) => readFileSync(fromHere(path), 'utf8');
const built = join(process.env.DROVER_DIST ?? fromHere('../../dist'), 'drover.cjs');

export const droverAt = (program, env = {}) => ({ command: [process.execPath, program, 'playbook'], env });
export const runners = {
  normal: droverAt(built),
  plain: droverAt(built, { DROVER_PLAIN_MODE: '1' }),
  ansible: { command: ['ansible-playbook'], env: { ANSIBLE_PIPELINING: 'true' } },
};

export async function startHost(name) {
  const fleet = await startFleet(name);
  await fleet.shell('h1', fixture('../modules/packages/fixtures/deb-repository.sh'));
  await fleet.shell('h1', fixture('fixtures/prepare.sh'));
  return fleet;
}

let portsTaken = 0;
const nextPort = () => 2000 + (portsTaken++ % 20_000);

/** Gives a function that ends the sandboxes and gives their states. */
async function startSandboxes(fleet, ports) {
  const program = ['python3', '-c', fixture('fixtures/sandboxes.py'), ...ports.map(String)];
  const child = spawn(fleetTool, ['sh', fleet.name, 'h1', ...program], { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(child.stdout, 'readable');
  assert.ok(child.stdout.read(), 'the sandboxes did not start');
  return async () => {
    child.stdin.end();
    return JSON.parse(await text(child.stdout));
  };
}

function writeProject(folder, fleet, plays, ports) {
  const hosts = plays.map(({ hosts }, index) => `${hosts} ansible_host=h1 ansible_port=${ports[index]}`);
  const variables = [
    'ansible_python_interpreter=/usr/bin/python3',
    `ansible_ssh_common_args='-F ${folder}/ssh_config'`,
  ];
  const files = {
    'inventory.ini': [...hosts, '[all:vars]', ...variables].join('\n'),
    ssh_config: `Include ${fleet.folder}/ssh_config\nHost h1\n  HostKeyAlias h1\nHost bastion\n  ControlMaster auto\n  ControlPath ${folder}/bastion\n  ControlPersist 10\n`,
    'play.yml': JSON.stringify(plays),
    'value.j2': 'k1={{ item.mode | default("none") }}\n',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
}

async function runPlaybook(folder, fleet, { command, env }) {
  const child = spawn(fleetTool, ['run', fleet.name, ...command, '-i', 'inventory.ini', 'play.yml'], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      LC_ALL: 'C.UTF-8',
      ANSIBLE_STDOUT_CALLBACK: 'json',
      ANSIBLE_TIMEOUT: '120',
      ...env,
    },
  });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
  assert.match(stdout, /^\{/, stderr);
  return JSON.parse(stdout).plays;
}

/** Runs the seeds' plays as one playbook, each in a sandbox of its own. Gives each one's results and final state. */
export async function runSeeds(fleet, runner, seeds) {
  const plays = seeds.map(generatePlay);
  const ports = seeds.map(nextPort);
  const endSandboxes = await startSandboxes(fleet, ports);
  const folder = mkdtempSync(join(tmpdir(), 'drover-guard-'));
  writeProject(folder, fleet, plays, ports);
  const [run] = await Promise.allSettled([runPlaybook(folder, fleet, runner)]);
  rmSync(folder, { recursive: true });
  const states = await endSandboxes();
  if (run.status === 'rejected') throw run.reason;
  assert.equal(run.value.length, seeds.length, 'the run ended early');
  return seeds.map((seed, index) => ({
    seed,
    results: run.value[index].tasks.map(({ hosts }) => hosts[plays[index].hosts]),
    state: states[index],
  }));
}

export const seedsFrom = (first, count) => Array.from({ length: count }, (_, index) => first + index);
