import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const lmdb = createRequire(import.meta.url).resolve('lmdb');

/** Parts of libraries that Drover never calls: ssh2's server and HTTP agents, and lmdb's encoder and cache. */
const unusedParts = /ssh2\/lib\/(http-agents|server)\.js$|node_modules\/(msgpackr|weak-lru-cache)\//;

/** lmdb prints a stack trace for a failed write, besides rejecting it. */
const withoutTraces = (source) => source.replace(/console\.error\(error\);(?=\s*if \(commitRejectPromise\))/, '');

/** Shortens the loading of ssh2 and lmdb, which nearly every run needs. */
export const quickLibraries = {
  name: 'quick-libraries',
  setup(builder) {
    builder.onLoad({ filter: unusedParts }, () => ({ contents: 'module.exports = false;' }));
    builder.onResolve({ filter: /^lmdb$/ }, ({ kind }) =>
      kind === 'require-resolve' ? { external: true } : { path: lmdb },
    );
    // lmdb looks for its addon beside its own file. The version is exact, so the installed addon fits this code.
    builder.onLoad({ filter: /lmdb\/dist\/index\.cjs$/ }, ({ path }) => ({
      contents: `const __filename = require.resolve('lmdb');\n${withoutTraces(readFileSync(path, 'utf8'))}`,
    }));
  },
};
