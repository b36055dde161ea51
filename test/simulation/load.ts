import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { embedFiles } from '../../scripts/build/embed.mjs';
import { mutating } from '../support/mutation.ts';

const folder = fileURLToPath(new URL('.', import.meta.url));

/** In one bundle, lazy imports need no real input or output, so only the seed orders events. */
export async function loadSimulator(mutations = []) {
  const { outputFiles } = await build({
    entryPoints: [join(folder, 'schedule.ts')],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'cjs',
    external: ['ssh2'],
    logLevel: 'error',
    plugins: [mutating(mutations), embedFiles],
  });
  const module = { exports: {} };
  new Function('module', 'require', outputFiles[0].text)(module, createRequire(import.meta.url));
  return new module.exports.Simulator(join(folder, 'fixtures'));
}
