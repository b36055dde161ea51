// What travels for a project's Python plugins, and which of them a stack cannot run.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import type { Runtime } from '../../../config/runtimes.ts';
import type { ProgramOptions } from '../../../engine/api.ts';
import { findInstallation } from '../../../modules/bridge/installation.ts';
import { Sidecar } from '../../../python/sidecar.ts';
import { libyamlSource, surveyProgram } from '../../../python/stack/source.ts';
import { sidecarOptions } from '../../../run/front-ends.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import { isWithin, withFile } from '../../../utilities/files.ts';
import { bundleLimits, type Collector } from '../collector.ts';
import { ansibleSourcesFolder } from '../mirror.ts';
import { realPath } from '../paths.ts';
import { holdsPrivateKey } from '../secret-files.ts';
import { type PythonKind, type PythonUse, pluginKinds } from './kinds.ts';
import { manifestFile, type PythonManifest, runtimeNames } from './manifest.ts';
import type { PythonUses } from './uses.ts';

/** The answer of `drover_survey.py`. */
interface Survey {
  /** For each use: null if there is no such plugin. */
  readonly plugins: readonly ({ readonly obstacle: string | null } | null)[];
  readonly hasLibyaml: boolean;
  /** What action plugins may run on hosts. */
  readonly modules: readonly string[];
  /** Files, by their paths in a `site-packages`. */
  readonly libraries: Readonly<Record<string, string>>;
  readonly collections: readonly (readonly [name: string, folder: string, files: readonly string[]])[];
  readonly leftAtHome: PythonManifest['leftAtHome'];
}

export interface JudgedPlugin extends PythonUse {
  /** Undefined if the stack can run it. */
  readonly refusal?: DroverError | undefined;
}

export interface PackedPython {
  readonly runtimes: readonly Runtime[];
  readonly modules: readonly string[];
  readonly plugins: readonly JudgedPlugin[];
}

const pyodideFiles = ['pyodide.js', 'pyodide.asm.mjs', 'pyodide.asm.wasm', 'python_stdlib.zip', 'pyodide-lock.json'];
const read = (file: string) => withFile('read', file, () => readFileSync(file));

function pyodideRuntime(): Runtime {
  const folder = dirname(createRequire(join(import.meta.dirname, 'here')).resolve('pyodide/package.json'));
  const files = new Map(pyodideFiles.map((name) => [name, read(join(folder, name))]));
  // Pyodide imports it for its imitation of sockets, which plugins do not get.
  return { name: runtimeNames.pyodide, files: files.set('node_modules/ws/index.js', Buffer.alloc(0)) };
}

function librariesRuntime({ libraries, hasLibyaml }: Survey): Runtime {
  let bytes = 0;
  const files = new Map<string, Buffer>();
  if (hasLibyaml) files.set('yaml/_yaml.py', Buffer.from(libyamlSource));
  for (const [name, source] of Object.entries(libraries)) {
    const content = read(source);
    if (!name.endsWith('.py') && holdsPrivateKey(content)) continue;
    bytes += content.length;
    files.set(name, content);
    if (bytes <= bundleLimits.bytes) continue;
    throw new DroverError(`The plugins' libraries pass ${bundleLimits.bytes / 2 ** 20} MiB at ${source}`, {
      remedy: 'Run without --stack.',
    });
  }
  return { name: runtimeNames.libraries, files };
}

/** What Ansible imports for a plugin of each kind, below `ansible.`. It need not be complete. */
const forTemplates = 'template plugins.lookup plugins.filter.core plugins.test.core';
const imports: Record<PythonKind, string> = {
  filter: 'plugins.loader',
  test: 'plugins.loader',
  lookup: forTemplates,
  action: `${forTemplates} plugins.action.copy plugins.connection plugins.shell.sh plugins.become.sudo playbook.task
    playbook.play_context playbook.role vars.hostvars`,
  vars: `${forTemplates} inventory.manager plugins.inventory plugins.vars.host_group_vars`,
  inventory: `${forTemplates} inventory.manager plugins.inventory plugins.vars.host_group_vars`,
};

function preloadFor(uses: readonly PythonUse[]): string[] {
  const kinds = pluginKinds.filter((kind) => uses.some((use) => use.kind === kind));
  const names = ['plugins.loader', ...kinds.flatMap((kind) => imports[kind].split(/\s+/))];
  return Array.from(new Set(names), (name) => `ansible.${name}`);
}

const rendersTemplates = ({ kind, isNative }: PythonUse) => !isNative && kind !== 'filter' && kind !== 'test';

function refused(use: PythonUse, cause: string, remedy: string): JudgedPlugin {
  const message = `A stack cannot run the ${use.kind} plugin '${use.name}': ${cause}.`;
  return { ...use, refusal: new DroverError(message, { at: use.at, remedy }) };
}

/** Asks the user's own Python. Undefined if there is none. */
async function survey({ uses, ownFiles, folders }: PythonUses, program: ProgramOptions, hasLayer: boolean) {
  const sidecar = new Sidecar(sidecarOptions(program, folders));
  const { runtime } = sidecar;
  if (!runtime) return undefined;
  const host = sidecar.start(runtime);
  try {
    const named = uses.map(({ kind, name, file = null, isNative = false }) => [kind, name, file, isNative]);
    return JSON.parse(String(await host.call(surveyProgram, 'survey', [named, ownFiles, hasLayer]))) as Survey;
  } finally {
    host.stop();
  }
}

/** Adds to the bundle what belongs there. Nothing travels if no name turns out to mean a plugin. */
export async function packPython(
  files: Collector,
  found: PythonUses,
  program: ProgramOptions,
  hasLayer: boolean,
): Promise<PackedPython> {
  const uses = found.uses.some(rendersTemplates) ? found.uses : found.uses.filter(({ isNative }) => !isNative);
  const answer = await survey({ ...found, uses }, program, hasLayer);
  if (!answer) {
    const known = uses.filter(({ file, name, isNative }) => !isNative && (file || name.includes('.')));
    const cause = 'this machine has no Python to find out what it needs';
    return { runtimes: [], modules: [], plugins: known.map((use) => refused(use, cause, 'Install Ansible here.')) };
  }
  const used = uses.filter(({ isNative }, index) => !isNative && answer.plugins[index]);
  if (used.length === 0) return { runtimes: [], modules: [], plugins: [] };

  const installation = findInstallation(program.env, program.cwd);
  for (const [name, folder, paths] of answer.collections) {
    // Any other has its place on the collections path, where the bundle has its roles.
    const isInstalled = installation !== undefined && isWithin(installation, realPath(folder));
    for (const path of paths) {
      const copy = join(ansibleSourcesFolder, 'ansible_collections', ...name.split('.'), relative(folder, path));
      if (isInstalled) files.addCopy(path, copy);
      else files.add(path);
    }
  }
  const preload = 'ansible/__init__.py' in answer.libraries ? preloadFor(used) : [];
  files.addText(JSON.stringify({ preload, leftAtHome: answer.leftAtHome } satisfies PythonManifest), manifestFile);
  const plugins = used.map((use) => {
    const obstacle = hasLayer ? undefined : answer.plugins[uses.indexOf(use)]?.obstacle;
    const remedy = 'Pyodide cannot do that. Give the stack a pythonLayer, or run without --stack.';
    return obstacle ? refused(use, `it ${obstacle}`, remedy) : use;
  });
  const runtimes = [librariesRuntime(answer), ...(hasLayer ? [] : [pyodideRuntime()])];
  return { runtimes, modules: answer.modules, plugins };
}
