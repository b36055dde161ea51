import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { embedFiles } from '../../scripts/build/embed.mjs';

const folder = fileURLToPath(new URL('.', import.meta.url));

/**
 * In one bundle, lazy imports need no real input or output, so only the seed orders events.
 * A mutation `{ file, from, to }` takes a safeguard out of the source.
 */
export async function loadSimulator(mutations = []) {
  const mutate = (builder) => {
    for (const file of new Set(mutations.map((mutation) => mutation.file))) {
      builder.onLoad({ filter: new RegExp(`${file}$`) }, ({ path }) => {
        let contents = readFileSync(path, 'utf8');
        for (const { from, to } of mutations.filter((mutation) => mutation.file === file)) {
          assert.ok(contents.includes(from), `${file} no longer holds "${from}"`);
          contents = contents.replace(from, to);
        }
        return { contents, loader: 'ts' };
      });
    }
  };
  const { outputFiles } = await build({
    entryPoints: [join(folder, 'schedule.ts')],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'cjs',
    external: ['ssh2'],
    logLevel: 'error',
    plugins: [{ name: 'mutate', setup: mutate }, embedFiles],
  });
  const module = { exports: {} };
  new Function('module', 'require', outputFiles[0].text)(module, createRequire(import.meta.url));
  return new module.exports.Simulator(join(folder, 'fixtures'));
}
