// What a fresh clone lacks. It imports nothing but Node's own modules, as it runs before any install.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

export function run(command, args, options = {}) {
  const { status } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) throw new Error(`"${command} ${args.join(' ')}" failed`);
}

const outputOf = (command, ...args) => spawnSync(command, args, { encoding: 'utf8' }).stdout ?? '';

export function installPackages() {
  const installed = statSync(join(root, 'node_modules/.package-lock.json'), { throwIfNoEntry: false });
  if (installed && installed.mtimeMs >= statSync(join(root, 'package-lock.json')).mtimeMs) return;
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
}

export const build = () => run(process.execPath, ['scripts/build.mjs']);

/** Whether the test fleet, which needs namespaces and Debian's tools, can run here. */
export const canRunFleet = process.platform === 'linux' && process.getuid() === 0 && existsSync('/etc/debian_version');

export function installDebianPackages(names) {
  const isInstalled = (name) =>
    outputOf('dpkg-query', '--show', '--showformat=${db:Status-Status}', name) === 'installed';
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  run('apt-get', ['update', '-qq']);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing], { env });
}

/** The `bin` folder of packages from conda-forge, installed on first use. Undefined without micromamba. */
export function condaPrograms(name, packages) {
  const prefix = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'drover-tests', name);
  if (!existsSync(join(prefix, 'bin'))) {
    if (outputOf('micromamba', '--version') === '') return undefined;
    run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages]);
  }
  return join(prefix, 'bin');
}

/** Puts a program from conda-forge first on PATH, unless PATH has it already. False if it cannot be had. */
export function provide({ name, program, version, packages }) {
  const isThere = () => version.test(outputOf(program, '--version'));
  if (isThere()) return true;
  const folder = condaPrograms(name, packages);
  if (folder) process.env.PATH = [folder, process.env.PATH].join(delimiter);
  return isThere();
}

export const referenceAnsible = {
  name: 'ansible-13.4.0',
  program: 'ansible-playbook',
  version: /core 2\.20\./,
  packages: ['python=3.12', 'ansible=13.4.0', 'jmespath', 'netaddr', 'passlib'],
};
