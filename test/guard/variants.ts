import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundleChunks, common } from '../../scripts/build/bundle.mjs';
import { root } from '../../scripts/prepare.mjs';
import { mutating } from '../support/mutation.ts';
import { droverAt } from './run.ts';

/** A runner for Drover with its source changed. */
export async function buildVariant(mutation) {
  const folder = mkdtempSync(join(tmpdir(), 'drover-variant-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const plugins = [mutating([mutation]), ...common.plugins];
  const { chunkOf } = await bundleChunks(folder, { entryPoints: ['cli/main.ts'], plugins });
  return droverAt(join(folder, chunkOf('cli/main.ts')), { NODE_PATH: join(root, 'node_modules') });
}
