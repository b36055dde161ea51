import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const lmdb = createRequire(import.meta.url).resolve('lmdb');

/** Parts of libraries that Drover never calls: ssh2's server and HTTP agents, and lmdb's encoder and cache. */
const unusedParts = /ssh2\/lib\/(http-agents|server)\.js$|node_modules\/(msgpackr|weak-lru-cache)\//;

/** Edits a library's file as it is bundled. The build fails if a new version lacks one of the places. */
function editWhileLoading(builder, filter, edits) {
  builder.onLoad({ filter }, ({ path }) => ({
    contents: edits.reduce(
      (source, [place, replacement]) => {
        const edited = source.replace(place, replacement);
        if (edited === source) throw new Error(`${path} no longer holds ${place}`);
        return edited;
      },
      readFileSync(path, 'utf8'),
    ),
  }));
}

/**
 * ssh2 starts a WebAssembly module of 16 MB as it loads, which costs a short run a tenth of its time. Only the ChaCha20
 * cipher needs it, so it is started with the first of those. A constructor cannot wait, so that start is synchronous.
 */
function startPoly1305OnFirstUse(builder) {
  editWhileLoading(builder, /ssh2\/lib\/protocol\/crypto\/poly1305\.js$/, [
    ['S=await (async function(){', 'S=(function(){'],
    ['await I(e)', '{instance:new WebAssembly.Instance(new WebAssembly.Module(E),e)}'],
  ]);
  const start = `function startPoly1305() {
  if (poly1305Supported || POLY1305_WASM_MODULE) return;
  require('./crypto/poly1305.js')(POLY1305_WASM_MODULE = {});
  POLY1305_RESULT_MALLOC = POLY1305_WASM_MODULE._malloc(16);
  poly1305_auth = POLY1305_WASM_MODULE.cwrap('poly1305_auth', null, ['number', 'array', 'number', 'array', 'number', 'array']);
}`;
  editWhileLoading(builder, /ssh2\/lib\/protocol\/crypto\.js$/, [
    [/init: \(\(\) => \{.*?\}\)\(\),/s, 'init: Promise.resolve(),'],
    ['let poly1305_auth;', `$&\n${start}`],
    [/class ChaChaPoly(Cipher|Decipher)Native \{\s*constructor\(config\) \{/g, '$& startPoly1305();'],
  ]);
}

/** Shortens the loading of ssh2 and lmdb, which nearly every run needs. */
export const quickLibraries = {
  name: 'quick-libraries',
  setup(builder) {
    builder.onLoad({ filter: unusedParts }, () => ({ contents: 'module.exports = false;' }));
    builder.onResolve({ filter: /^lmdb$/ }, ({ kind }) =>
      kind === 'require-resolve' ? { external: true } : { path: lmdb },
    );
    // lmdb looks for its addon beside its own file. The version is exact, so the installed addon fits this code.
    editWhileLoading(builder, /lmdb\/dist\/index\.cjs$/, [
      [/^/, "const __filename = require.resolve('lmdb');\n"],
      // It prints a stack trace for a failed write, besides rejecting it.
      [/console\.error\(error\);(?=\s*if \(commitRejectPromise\))/, ''],
    ]);
    startPoly1305OnFirstUse(builder);
  },
};
