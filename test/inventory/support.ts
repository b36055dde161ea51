import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defaultSettings } from '../../shared/config/load.ts';
import { decode, encode } from '../../shared/formats/codec.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import { DataLoader } from '../../shared/formats/loader.ts';
import { Vault } from '../../shared/formats/vault.ts';
import { LiveInventory } from '../../shared/inventory/inventory.ts';
import { resolveInventory } from '../../shared/inventory/sources.ts';

export const fixtures = fileURLToPath(new URL('fixtures', import.meta.url));
export const plain = (value) => JSON.parse(dumpJson(value));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'drover-inventory-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** A new folder with these files. Those that start with `#!` are executable. */
export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** Resolves the sources and opens the inventory from its stored form, as an executor does. */
export async function openInventory(cwd, sources, { settings = {}, secrets = [], ...more } = {}) {
  const warnings = [];
  const services = { settings: { ...defaultSettings, ...settings }, loader: new DataLoader(new Vault(secrets)) };
  const warn = (message) => warnings.push(message);
  const stored = encode(
    await resolveInventory({ sources, cwd, env: { PATH: process.env.PATH }, warn, ...services, ...more }),
  );
  return { inventory: new LiveInventory(decode(stored), services), warnings, stored };
}

export function run(program, args, { cwd, input = '', env = {} }) {
  const surroundings = { PATH: process.env.PATH, HOME: scratch, LANG: 'C.UTF-8', ...env };
  // Ansible refuses the non-blocking pipes that Node gives a child.
  const piped = ['-c', 'set -o pipefail; { cat | "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat', 'bash', program, ...args];
  return spawnSync('bash', piped, { cwd, input, env: surroundings, encoding: 'utf8' });
}

const cli = ['--import', import.meta.resolve('tsx'), fileURLToPath(new URL('../../cli/main.ts', import.meta.url))];
export const drover = (args, options) => run(process.execPath, [...cli, ...args], options);
