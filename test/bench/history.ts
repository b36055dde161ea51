// Times `runs`, `show`, `report` and `drift` on a store that the engine has filled.
// Usage: node --import tsx test/bench/history.ts [FOLDER]. A folder that is given is kept, and filled only once.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openBackend } from '../../shared/backend/open.ts';
import { defaultSettings } from '../../shared/config/load.ts';
import { newRunId } from '../../shared/run/ids.ts';

const [storedRuns, hosts, tasks, limitSeconds, tries] = [1000, 5000, 20, 2, 3];
const [nights, nightlyHosts] = [30, 1000];
const drover = join(process.env.DROVER_DIST ?? fileURLToPath(new URL('../../dist', import.meta.url)), 'drover.cjs');
const kept = process.argv[2];
const cwd = kept ? resolve(kept) : mkdtempSync(join(tmpdir(), 'drover-history-'));
const env = { PATH: process.env.PATH, HOME: cwd, DROVER_HOME: join(cwd, 'home') };

// Tasks that need no connection, with output that differs on every host. Half have results as large as a command's.
const said = '"{{ inventory_hostname }}: the service is active and listens on port 8080"';
const likeCommand = `set_fact: {cmd: [systemctl, status, app], rc: 0, stdout: ${said}, stdout_lines: [${said}], stderr: "",
        stderr_lines: [], start: "2027-01-02 09:00:00.000000", end: "2027-01-02 09:00:00.004000", delta: "0:00:00.004000"}`;
const task = (number) => `
    - name: Step ${number}
      ${number % 2 === 1 ? likeCommand : `debug: {msg: ${said.replace(':', ` at step ${number}:`)}}`}
      changed_when: ${number % 3 === 0}
      failed_when: ${number === tasks ? "inventory_hostname.endswith('07')" : false}`;
const playbook = (count) =>
  `- hosts: all\n  gather_facts: false\n  tasks:${Array.from({ length: count }, (_, index) => task(index + 1)).join('')}\n`;

async function fill() {
  mkdirSync(cwd, { recursive: true });
  const files = {
    few: 'web[0001:0020]',
    many: `web[0001:${hosts}]`,
    nightly: `web[0001:${nightlyHosts}]`,
    'small.yml': playbook(1),
    'large.yml': playbook(tasks),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const backend = await openBackend({ env });
  function run(file, inventory, checkMode = false) {
    const settings = { ...defaultSettings, checkMode, inventory: [join(cwd, inventory)] };
    const program = { source: { playbooks: [file] }, cwd, env, settings, extraVars: new Map(), vaultSecrets: [] };
    return backend.run(newRunId(Date.now()), { program, title: `playbook ${file}` }, { onEvent() {} });
  }
  for (let made = 0; made < storedRuns; made += 20)
    await Promise.all(Array.from({ length: 20 }, () => run('small.yml', 'few')));
  for (let night = 0; night < nights; night += 1) await run('large.yml', 'nightly', true);
  await run('large.yml', 'many');
  await backend.close();
}

/** Processor time tells what a busy machine's clock cannot. */
function measure(args) {
  const command = ['-c', 'TIMEFORMAT="%R %U %S"; time "$@" >/dev/null', 'bash', process.execPath, drover, ...args];
  const { status, stderr } = spawnSync('bash', command, { cwd, env, encoding: 'utf8' });
  if (status !== (args[0] === 'drift' ? 2 : 0)) throw new Error(`drover ${args.join(' ')}: ${stderr}`);
  const [clock, user, system] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { clock, processor: user + system };
}

async function main() {
  if (!existsSync(env.DROVER_HOME)) await fill();
  console.log(
    `${storedRuns} small runs, ${nights} checks of ${nightlyHosts} hosts and a run of ${hosts}, with ${tasks} tasks. Best of ${tries}:`,
  );
  for (const command of [
    'runs',
    'runs -n 0',
    'runs -n 0 --host web0007',
    'runs --host absent',
    'show',
    'show --json',
    'report --html run.html',
    'report --junit run.xml',
    'drift',
    'drift --html drift.html',
  ]) {
    const [best] = Array.from({ length: tries }, () => measure(command.split(' '))).sort((a, b) => a.clock - b.clock);
    console.log(`  ${command.padEnd(26)}${best.clock.toFixed(2)} s, ${best.processor.toFixed(2)} s of processor time`);
    if (best.clock >= limitSeconds) process.exitCode = 1;
  }
  console.log(`The page has ${(statSync(join(cwd, 'run.html')).size / 1e6).toFixed(1)} MB.`);
  if (!kept) rmSync(cwd, { recursive: true });
}

await main();
