// Usage: node scripts/build.mjs [--types] [OUTPUT_FOLDER]
//   drover.cjs   the CLI's launcher       library.cjs   the library           lib/      the code of both, in chunks
//   cdk.cjs      the construct            lambda/       the functions         types/    declarations, with --types
import { createHash } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { bundleChunks, common } from './build/bundle.mjs';
import { writeDeclarations } from './build/declarations.mjs';
import { writeLicences } from './build/licences.mjs';
import { root } from './prepare.mjs';

const { values: flags, positionals } = parseArgs({ options: { types: { type: 'boolean' } }, allowPositionals: true });
const outdir = resolve(positionals[0] ?? join(root, 'dist'));
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

async function buildCliAndLibrary() {
  const [main, library] = ['cli/main.ts', 'library/index.ts'];
  const { chunks, metafile, chunkOf } = await bundleChunks(join(outdir, 'lib'), {
    entryPoints: [main, library],
    entryNames: '[name]-[hash]',
  });
  const id = chunks.reduce((hash, { code }) => hash.update(code), createHash('sha256')).digest('hex');
  await build({
    ...common,
    outdir,
    entryPoints: { drover: 'cli/startup/launcher.ts' },
    define: { built: JSON.stringify({ version, id, main: chunkOf(main) }) },
  });
  // Node finds the named exports of a CommonJS file, for `import`, through exactly this form.
  writeFileSync(join(outdir, 'library.cjs'), `module.exports = require('./lib/${chunkOf(library)}');\n`);
  return metafile;
}

async function buildFunctions() {
  const folder = join(outdir, 'lambda');
  const { metafile } = await bundleChunks(folder, { entryPoints: ['functions/*.ts'] });
  writeLicences(folder, [metafile]);
}

async function buildConstruct() {
  const { metafile } = await build({
    ...common,
    outdir,
    entryPoints: { cdk: 'infra/index.ts' },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: `'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;` },
  });
  return metafile;
}

/** Large files that are read only when a project needs them. */
function copyRuby() {
  const [from, to] = [join(root, 'node_modules/@ruby/3.2-wasm-wasi/dist'), join(outdir, 'runtimes/ruby')];
  const names = { 'ruby+stdlib.wasm': 'ruby.wasm', LICENSE: 'LICENSE', NOTICE: 'NOTICE' };
  for (const [source, name] of Object.entries(names)) cpSync(join(from, source), join(to, name));
}

copyRuby();
const [cli, construct] = await Promise.all([buildCliAndLibrary(), buildConstruct(), buildFunctions()]);
writeLicences(outdir, [cli, construct]);
if (flags.types) writeDeclarations(join(outdir, 'types'), ['library/index', 'infra/index']);
