#!/usr/bin/env node
// Runs playbook cases on a three-host fleet and compares each with what Ansible did. Needs root.
//
//   conform.mjs --with 'drover playbook' CASE_OR_FOLDER...    compare with each case's expected.json
//   conform.mjs --with ansible-playbook --record CASE...      write expected.json
//   options: --fleet NAME (default conform; left running for the next call), --quiet,
//   --scratch FOLDER (every case runs at one path in it, so that a stack's Python stays warm)
//
// A case is a folder with play.yml and, optionally, case.json:
//   { "args": ["--check"], "env": {}, "fresh": true, "stock": ["rsync"], "about": "what the case shows" }
// `stock` names Debian packages that the hosts must be able to install.
// `fresh` gives the hosts (h1, h2, h3, with systemd) new disks first. The command runs in a copy of
// the folder. Compared: the exit code, the recap, and per host each task's name, status, loop item
// statuses and, for debug tasks, what they printed.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, parseArgs } from 'node:util';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    with: { type: 'string' },
    fleet: { type: 'string', default: 'conform' },
    record: { type: 'boolean' },
    scratch: { type: 'string' },
    quiet: { type: 'boolean' },
  },
});
const fleetTool = fileURLToPath(new URL('fleet', import.meta.url));
const fleet = (verb, ...rest) => execFileSync(fleetTool, [verb, options.fleet, ...rest], { encoding: 'utf8' }).trim();
const readJson = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {});

// All cases share one store, as a user's projects do: none may depend on what an earlier one left there.
const droverHome = process.env.DROVER_HOME ?? fs.mkdtempSync(join(tmpdir(), 'conform-home-'));
if (!process.env.DROVER_HOME) process.on('exit', () => fs.rmSync(droverHome, { recursive: true, force: true }));

function findCases(folder) {
  if (fs.existsSync(join(folder, 'play.yml'))) return [folder];
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap((entry) => findCases(join(folder, entry.name)));
}

const status = (result) => ['unreachable', 'failed', 'skipped', 'changed'].find((key) => result[key]) ?? 'ok';

function describeResult(result, isDebug) {
  const step = { status: status(result) };
  if (Array.isArray(result.results) && result.results.every((item) => item?.ansible_loop_var)) {
    step.items = result.results.map((item) => describeResult(item, isDebug));
  } else if (isDebug && ['ok', 'changed'].includes(step.status)) {
    step.msg = result.msg ?? null;
  }
  return step;
}

function summarize(exit, stdout) {
  const start = stdout.search(/^\{/m);
  if (start < 0) return { exit };
  const report = JSON.parse(stdout.slice(start));
  const hosts = {};
  for (const { task, hosts: results } of report.plays.flatMap((play) => play.tasks)) {
    for (const [host, result] of Object.entries(results)) {
      const isDebug = /(^|\.)debug$/.test(result.action ?? '');
      hosts[host] ??= [];
      hosts[host].push({ task: task.name, ...describeResult(result, isDebug) });
    }
  }
  return { exit, stats: report.stats, hosts };
}

function firstDifference(want, got, path = '') {
  if (isDeepStrictEqual(want, got)) return undefined;
  if (want && got && typeof want === 'object' && typeof got === 'object') {
    const keys = new Set([...Object.keys(want), ...Object.keys(got)]);
    for (const key of [...keys].sort((a, b) => (b === 'hosts') - (a === 'hosts'))) {
      const label = want[key]?.task ? `[${want[key].task}]` : `.${key}`;
      const difference = firstDifference(want[key], got[key], path + label);
      if (difference) return difference;
    }
  }
  return `${path}: want ${JSON.stringify(want)?.slice(0, 300)}, got ${JSON.stringify(got)?.slice(0, 300)}`;
}

function run(folder) {
  const { args = [], env = {}, fresh = false } = readJson(join(folder, 'case.json'));
  if (fresh) fleet('reset');
  const scratch = options.scratch ?? fs.mkdtempSync(join(tmpdir(), 'conform-'));
  const cwd = join(scratch, options.scratch ? 'case' : basename(folder));
  fs.cpSync(folder, cwd, { recursive: true, verbatimSymlinks: true });
  spawnSync('chmod', ['-R', 'u+w', cwd]); // The source may be laid out read-only.
  const command = [...options.with.split(' '), '-i', join(fleet('dir'), 'inventory.ini'), ...args, 'play.yml'];
  const child = spawnSync(fleetTool, ['run', options.fleet, ...command], {
    cwd,
    encoding: 'utf8',
    timeout: 600_000,
    maxBuffer: 1 << 30,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...process.env,
      HOME: scratch,
      DROVER_HOME: droverHome,
      LC_ALL: 'C.UTF-8',
      ANSIBLE_STDOUT_CALLBACK: 'json',
      ANSIBLE_PIPELINING: 'true',
      ...env,
    },
  });
  // Closes the SSH master connections that Ansible leaves behind.
  const sockets = join(scratch, '.ansible/cp');
  for (const socket of fs.existsSync(sockets) ? fs.readdirSync(sockets) : []) {
    spawnSync('ssh', ['-S', join(sockets, socket), '-O', 'exit', 'unused']);
  }
  fs.rmSync(scratch, { recursive: true, force: true });
  try {
    return { summary: summarize(child.status, child.stdout), stderr: child.stderr };
  } catch (error) {
    return { summary: { exit: child.status, unreadable: error.message }, stderr: child.stderr };
  }
}

if (!options.with || positionals.length === 0) {
  console.error('usage: conform.mjs --with COMMAND [--record] [--fleet NAME] [--quiet] CASE_OR_FOLDER...');
  process.exit(2);
}
const cases = positionals.flatMap((folder) => findCases(resolve(folder)));
const stock = cases.flatMap((folder) => readJson(join(folder, 'case.json')).stock ?? []);
if (stock.length > 0) execFileSync(fleetTool, ['stock', ...new Set(stock)], { stdio: 'ignore' });
if (spawnSync(fleetTool, ['sh', options.fleet, 'h3', 'true']).status !== 0) fleet('up', '3', '--systemd');

let failed = 0;
for (const folder of cases) {
  const label = relative(process.cwd(), folder);
  const { summary, stderr } = run(folder);
  if (options.record) {
    fs.writeFileSync(join(folder, 'expected.json'), `${JSON.stringify(summary, null, 1)}\n`);
    console.log(`recorded ${label}: exit ${summary.exit}, ${JSON.stringify(summary.stats?.h1)}`);
    if (summary.exit !== 0) console.log(stderr.slice(-1000));
    continue;
  }
  const difference = firstDifference(readJson(join(folder, 'expected.json')), summary);
  if (difference) failed += 1;
  if (difference) console.log(`FAIL ${label}\n  ${difference}${options.quiet ? '' : `\n${stderr.slice(-500)}`}`);
  else if (!options.quiet) console.log(`ok   ${label}`);
}
if (!options.record) console.log(`${cases.length - failed} passed, ${failed} failed`);
process.exit(failed > 0 || cases.length === 0 ? 1 : 0);
