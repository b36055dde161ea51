import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import { fleetTool } from './fleet.ts';

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The built CLI, which `npm test` builds first. */
export const droverBin = join(process.env.DROVER_DIST ?? fromRoot('dist'), 'drover.cjs');
export const localStack = fromRoot('test/local-stack');

const droverFunction = `drover() { "${process.execPath}" "${droverBin}" "$@"; }`;
const folders = [];
after(() => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

export function start(command, options) {
  const child = spawn(command[0], command.slice(1), { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, ...output })));
  return { child, output, ended };
}

/** A folder of project files with a home of its own. With `fleet`, commands run inside the fleet's network. */
export function project(files, { fleet } = {}) {
  const root = mkdtempSync(join(tmpdir(), 'drover-test-'));
  folders.push(root);
  const [cwd, home] = [join(root, 'project'), join(root, 'home')];
  for (const folder of [cwd, home]) mkdirSync(folder);
  const write = (name, text) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  const network = fleet ? [fleetTool, 'run', fleet.name] : [];
  const run = (command, { env = {}, stack } = {}) =>
    start([...network, ...(stack ? [localStack, ...stack] : []), ...command], {
      cwd,
      env: { PATH: process.env.PATH, DROVER_DIST: process.env.DROVER_DIST, HOME: home, LC_ALL: 'C.UTF-8', ...env },
    });
  /** `options.stack` holds the options of test/local-stack; without it the run is embedded. */
  const launch = (args, options?) => run([process.execPath, droverBin, ...args], options);
  return {
    root,
    cwd,
    home,
    write,
    run,
    launch,
    drover: (args, options?) => launch(args, options).ended,
    /** A script in which `drover` is the built CLI. */
    shell: (script, options?) => run(['bash', '-c', `${droverFunction}\n${script}`], options).ended,
  };
}

export async function eventually(isTrue, seconds = 60) {
  for (const end = Date.now() + seconds * 1000; !(await isTrue()); ) {
    if (Date.now() > end) throw new Error(`Still not true after ${seconds} s: ${isTrue}`);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}
