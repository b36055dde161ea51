import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundleChunks, common } from '../../scripts/build/bundle.mjs';
import { root } from '../../scripts/prepare.mjs';
import { mutating } from '../support/mutation.ts';
import { compare } from './compare.ts';
import { droverAt, runners, runSeeds } from './run.ts';

/** A runner for Drover with its source changed. */
export async function buildVariant(mutation, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'drover-variant-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const plugins = [mutating([mutation]), ...common.plugins];
  const { chunkOf } = await bundleChunks(folder, { entryPoints: ['cli/main.ts'], plugins });
  return droverAt(join(folder, chunkOf('cli/main.ts')), { NODE_PATH: join(root, 'node_modules'), ...env });
}

let plainOverOneConnection;
const newShellOnly = {
  file: 'journal/session.ts',
  from: 'if (needsNewLogin) link.disconnect();',
  to: 'if (needsNewLogin) for (const shell of link.login.openPool?.idle.splice(0) ?? []) shell.abandon();',
};

/**
 * Compares outcomes with those of the plain mode. The login's groups and sshd's PAM session last as long as the
 * connection, which Drover keeps as Ansible does. So a play that differs is excused if it agrees with the plain mode
 * over one connection.
 */
export async function compareWithPlain(fleet, plain, got) {
  const suspects = got.filter((outcome, index) => compare([plain[index]], [outcome]).length > 0);
  if (suspects.length === 0) return { reports: [], excused: 0 };
  plainOverOneConnection ??= await buildVariant(newShellOnly, runners.plain.env);
  const seeds = suspects.map(({ seed }) => seed);
  const reports = compare(await runSeeds(fleet, plainOverOneConnection, seeds), suspects);
  return { reports, excused: suspects.length - reports.length };
}
