import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { type CompiledChunks, cacheFile, readCache, writeCache } from './code-cache.ts';

export interface Build {
  /** The hash of all chunks. */
  readonly id: string;
  readonly folder: string;
  /** The chunk of cli/main.ts. */
  readonly main: string;
}

/** Less code than this, as for a mistyped command, compiles faster than a cache is read. */
const leastCachedCharacters = 50_000;

/** Once a flag has changed, Node compiles its own modules without their cache. */
const usualModules =
  'assert child_process crypto dns fs/promises module net os readline stream/promises timers/promises tty worker_threads';

const flagsOfShortRuns = [
  // In a run of a few seconds, Node 20 spends a fifth of its time optimising code that hardly runs again.
  '--interrupt-budget=800000',
  // Each minor collection while code is loaded brings the first full one nearer, which a short run can do without.
  '--semi-space-growth-factor=16',
  // Between the hosts' replies it collects early, so that most of that larger space takes no memory.
  '--minor-gc-task-trigger=33',
];

function tuneForShortRuns(requirePackage: NodeJS.Require): void {
  if (!process.versions.node.startsWith('20.')) return;
  for (const name of usualModules.split(' ')) requirePackage(`node:${name}`);
  requirePackage('node:v8').setFlagsFromString(flagsOfShortRuns.join(' '));
}

/**
 * Runs the CLI's chunks with V8's code cache. Node's own cache holds only what is compiled before a module runs;
 * this one is taken at exit, so it has every function that the command called.
 */
export function runChunks({ id, folder, main }: Build, requirePackage: NodeJS.Require): void {
  tuneForShortRuns(requirePackage);
  const file = cacheFile(folder, process.argv[2] ?? '', process.env);
  const cached: CompiledChunks = file ? readCache(file, id) : new Map();
  const loaded = new Map<string, { script: Script; exports: unknown }>();
  let uncachedCharacters = 0;

  function load(name: string): unknown {
    if (!name.startsWith('./') || !name.endsWith('.cjs')) return requirePackage(name);
    const known = loaded.get(name);
    if (known) return known.exports;
    const filename = join(folder, name);
    const source = readFileSync(filename, 'utf8');
    const wrapped = `(function(exports,require,module,__filename,__dirname){${source}\n})`;
    const script = new Script(wrapped, { filename, cachedData: cached.get(name) });
    if (script.cachedDataRejected !== false) uncachedCharacters += source.length;
    const chunk = { script, exports: {} };
    loaded.set(name, chunk);
    script.runInThisContext()(chunk.exports, load, chunk, filename, folder);
    return chunk.exports;
  }

  load.resolve = requirePackage.resolve;

  process.once('exit', () => {
    if (!file || uncachedCharacters < leastCachedCharacters) return;
    writeCache(file, id, () => {
      for (const [name, { script }] of loaded) cached.set(name, script.createCachedData());
      return cached;
    });
  });
  load(`./${main}`);
}
