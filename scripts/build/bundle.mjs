import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { build, transform } from 'esbuild';
import { root } from '../prepare.mjs';
import { embedFiles } from './embed.mjs';
import { quickLibraries } from './libraries.mjs';

export const common = {
  absWorkingDir: root,
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  external: ['bun:ffi', 'cpu-features', '*.node', 'aws-cdk-lib', 'constructs'],
  // Only ES modules can be cut down to what is used.
  mainFields: ['module', 'main'],
  plugins: [quickLibraries, embedFiles],
  metafile: true,
  logLevel: 'warning',
};

/** Whether a file may give an exported name a new value, which only a getter passes on. */
const mayReassignExports = (path, { format }) =>
  format === 'esm' &&
  (path.includes('node_modules/') || /^export (let|{)/m.test(readFileSync(join(root, path), 'utf8')));

/** esbuild puts up to three getters in front of each export, which costs time at the start and with each use. */
function withDirectExports(code, needsGetters) {
  const direct = code
    .replace(/__toCommonJS\(\s*stdin_exports\)/, 'stdin_exports')
    .replace(/__toESM\(\s*(require\(\s*"\.\/[^"]+\.cjs"\))\)/g, '$1');
  const [definition, getters] = /__export\(\s*stdin_exports,\s*({[^.}]*})\)/.exec(direct) ?? [];
  if (needsGetters || !definition) return direct;
  return `${direct.replace(definition, '0')};module.exports=${getters.replace(/\(\)=>/g, '')};`;
}

async function toCommonJs({ path, text }, metafile) {
  const { code } = await transform(text, {
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.dirname': '__dirname' },
    banner: '"use strict";',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'none',
  });
  const inputs = Object.keys(metafile.outputs[relative(root, path)].inputs);
  const needsGetters = inputs.some((input) => mayReassignExports(input, metafile.inputs[input]));
  return { name: basename(path), code: withDirectExports(code, needsGetters) };
}

/**
 * Fills a folder with chunks, cut at each `import()`, so that Node reads only the code that is used.
 * esbuild splits only ES modules, which Node loads more slowly, so each chunk is then made CommonJS.
 */
export async function bundleChunks(outdir, options) {
  const { outputFiles, metafile } = await build({
    ...common,
    ...options,
    outdir,
    format: 'esm',
    splitting: true,
    write: false,
  });
  const chunks = await Promise.all(outputFiles.map((file) => toCommonJs(file, metafile)));
  mkdirSync(outdir, { recursive: true });
  for (const { name, code } of chunks) writeFileSync(join(outdir, name), code);
  const current = new Set(chunks.map(({ name }) => name));
  for (const name of readdirSync(outdir)) if (name.endsWith('.cjs') && !current.has(name)) rmSync(join(outdir, name));
  const chunkOf = (source) =>
    basename(Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === source)[0]);
  return { chunks, metafile, chunkOf };
}
