import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fleetTool } from '../support/fleet.ts';
import { type Command, type Contender, contenders, droverFile, root, workloadOnHost } from './contenders.ts';

export interface Race {
  readonly workload: string;
  readonly hosts: number;
  readonly rtt?: number;
  /** The workload is a manifest, so the hosts get systemd and Puppet. `modules` is a folder to use as its own. */
  readonly manifest?: { readonly modules?: string };
  readonly contenders: readonly Contender[];
}

/** `first` changes fresh hosts, and `again` finds them converged. Both are seconds. */
export interface Figures {
  readonly first: number;
  readonly again: number;
  /** The peak resident memory of the largest process. */
  readonly megabytes: number;
}

export type Results = Partial<Record<Contender, Figures>>;

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** So that no run finds a connection open. */
function closeMasters(home: string): void {
  for (const folder of [join(home, '.ansible/cp'), home].filter(existsSync)) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.isSocket()) spawnSync('ssh', ['-S', join(folder, entry.name), '-O', 'exit', 'unused']);
    }
  }
}

function time(fleet: string, home: string, { around = [], timed, env }: Command) {
  const report = join(home, 'time');
  const stopwatch = ['/usr/bin/time', '--format=%e %M', `--output=${report}`];
  const { status, stdout, stderr } = spawnSync(fleetTool, ['run', fleet, ...around, ...stopwatch, ...timed], {
    cwd: join(home, 'work'),
    encoding: 'utf8',
    maxBuffer: 1 << 30,
    timeout: 1_800_000,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      PATH: process.env.PATH,
      FLEET_HOME: process.env.FLEET_HOME,
      HOME: home,
      LC_ALL: 'C.UTF-8',
      DROVER_DIST: dirname(droverFile),
      AWS_EC2_METADATA_DISABLED: 'true',
      ...env,
    },
  });
  closeMasters(home);
  if (status !== 0) throw new Error(`"${timed.join(' ')}" exited with ${status}:\n${(stdout + stderr).slice(-1500)}`);
  const [seconds = NaN, kilobytes = NaN] = readFileSync(report, 'utf8').split(' ').map(Number);
  return { seconds, megabytes: kilobytes / 1024 };
}

function copyWorkload({ workload, manifest }: Race, home: string): void {
  const cwd = join(home, 'work');
  cpSync(join(root, 'test/workloads', workload), cwd, { recursive: true });
  if (manifest?.modules) cpSync(manifest.modules, join(cwd, 'modules'), { recursive: true, dereference: true });
  if (existsSync(join(cwd, 'prepare.sh'))) execFileSync('sh', ['prepare.sh'], { cwd });
}

/** The agent is masked, and the hosts' facter.conf blocks the facts that ask a cloud. */
function installPuppet(fleet: string, hosts: number, home: string): void {
  const install = `tar -x --one-top-level=${workloadOnHost} && systemctl --quiet mask puppet.service && apt-get update -qq &&
apt-get install -y --no-install-recommends puppet-agent`;
  const input = execFileSync('tar', ['-C', join(home, 'work'), '-c', '.'], { maxBuffer: 1 << 30 });
  for (let host = 1; host <= hosts; host++) {
    execFileSync(fleetTool, ['sh', fleet, `h${host}`, 'sh', '-c', install], { input, stdio: 'pipe' });
  }
}

/** In the peers' favour: a cheap key exchange, and one shared connection to the bastion. */
function tuneSsh(folder: string, home: string): void {
  const sharing = `Host bastion\n  ControlMaster auto\n  ControlPath ${home}/bastion\n  ControlPersist 60\n`;
  appendFileSync(join(folder, 'ssh_config'), `  KexAlgorithms curve25519-sha256\n${sharing}`);
}

/** Each round gives each contender fresh hosts and two runs. Throws if a run fails or leaves another state. */
export function runRace(race: Race, fleet: string, rounds: number): Results {
  const { workload, hosts, rtt = 0 } = race;
  const tool = (verb: string, ...words: string[]) =>
    execFileSync(fleetTool, [verb, fleet, ...words], { encoding: 'utf8' }).trim();
  const home = mkdtempSync(join(tmpdir(), 'bench-'));
  try {
    copyWorkload(race, home);
    const check = readFileSync(join(home, 'work/check.sh'), 'utf8');
    if (race.manifest) execFileSync(fleetTool, ['stock', 'puppet-agent', 'nginx']);
    const folder = dirname(tool('up', String(hosts), '--rtt', String(rtt), ...(race.manifest ? ['--systemd'] : [])));
    tuneSsh(folder, home);
    let reference: string | undefined;
    const runChecked = (name: Contender) => {
      const sample = time(fleet, home, contenders[name]({ workload, hosts, folder }));
      const state = ['h1', `h${hosts}`].map((host) => tool('sh', host, 'sh', '-c', check)).join('\n');
      reference ??= state;
      if (state !== reference) throw new Error(`${name} left another state than ${race.contenders[0]} in ${workload}`);
      return sample;
    };
    const samples = Array.from({ length: rounds }, () => race.contenders)
      .flat()
      .map((name, index) => {
        if (index > 0) tool('reset');
        if (race.manifest) installPuppet(fleet, hosts, home);
        const [first, again] = [runChecked(name), runChecked(name)];
        return { name, first: first.seconds, again: again.seconds, megabytes: again.megabytes };
      });
    const figuresOf = (name: Contender): Figures => {
      const middle = (field: keyof Figures) =>
        median(samples.filter((one) => one.name === name).map((one) => one[field]));
      return { first: middle('first'), again: middle('again'), megabytes: middle('megabytes') };
    };
    return Object.fromEntries(race.contenders.map((name) => [name, figuresOf(name)]));
  } finally {
    tool('down');
    rmSync(home, { recursive: true, force: true });
  }
}
