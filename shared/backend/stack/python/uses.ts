// Which Python plugins a project may use, as far as that can be told without starting Python.

import { basename, dirname, join } from 'node:path';
import { shortPluginName } from '../../../config/option.ts';
import { configuredPluginFolders } from '../../../config/plugin-files.ts';
import type { ProgramOptions } from '../../../engine/api.ts';
import { encode } from '../../../formats/codec.ts';
import type { ModuleUse } from '../../../modules/bridge/bundle.ts';
import { isFile } from '../../../modules/bridge/installation.ts';
import { Locator } from '../../../modules/bridge/locate.ts';
import { splitName } from '../../../modules/bridge/names.ts';
import { SourceCache, Sources } from '../../../modules/bridge/sources.ts';
import { earlyTraitsOf } from '../../../modules/early-traits.ts';
import type { ProjectDescription } from '../../../playbook/describe.ts';
import { isLanguageAction } from '../../../playbook/load/action-names.ts';
import { playbookFolders } from '../../../run/front-ends.ts';
import type { PluginKind } from '../../../template/api.ts';
import { builtins, mayDefine } from '../../../template/python-plugins.ts';
import { findInSearchPath } from '../../../template/search.ts';
import { withSubfolders } from '../../../utilities/files.ts';
import type { Entry } from '../archive.ts';
import { isVariableFile, realPath } from '../paths.ts';
import { inventoryUses, varsUses } from './inventory-uses.ts';
import { type Likelihood, type PythonKind, type PythonUse, pluginKinds } from './kinds.ts';
import { pluginMentions } from './mentions.ts';

export interface PythonUses {
  readonly uses: readonly PythonUse[];
  /** The project's own plugins, by kind. */
  readonly ownFiles: Readonly<Partial<Record<PythonKind, string[]>>>;
  /** Of the playbooks and roles. */
  readonly folders: readonly string[];
}

interface Knowledge {
  readonly description: ProjectDescription | undefined;
  /** With the includes that the project's variables lead to. */
  readonly foreseen?: ProjectDescription | undefined;
}

type File = Extract<Entry, { kind: 'file' }>;

const likeliestFirst: readonly Likelihood[] = ['certain', 'possible', 'remote'];
const isYaml = (path: string) => /\.ya?ml$/.test(path);
const mayHoldTemplates = ({ path, content }: File) =>
  !/\.(py|md|rst)$|\/meta\/runtime\.yml$/.test(path) &&
  (isYaml(path) || ((content.includes('{{') || content.includes('{%')) && !content.includes(0)));

function ownPluginFiles(files: readonly File[], program: ProgramOptions): PythonUses['ownFiles'] {
  const sources = files.map(({ path }) => path).filter((path) => /\.py$/.test(path) && !path.endsWith('/__init__.py'));
  const ofKind = (kind: PythonKind) => {
    const configured = withSubfolders(configuredPluginFolders(kind, program.settings)).map(realPath);
    return sources.filter(
      (path) => basename(dirname(path)) === `${kind}_plugins` || configured.includes(dirname(path)),
    );
  };
  return Object.fromEntries(pluginKinds.map((kind) => [kind, ofKind(kind)]));
}

function filesOf({ files = [], tasks = [] }: Partial<ProjectDescription> = {}): Set<string> {
  const templates = tasks.flatMap(({ action, args, searchPath }) => {
    const source = earlyTraitsOf(action).rendersSource ? args.get('src') : undefined;
    return (typeof source === 'string' && findInSearchPath(searchPath, 'templates', source)) || [];
  });
  return new Set([...files, ...templates].map(realPath));
}

function likelihoodJudge({ description, foreseen }: Knowledge): (path: string) => Likelihood {
  const [loaded, expected] = [filesOf(description), filesOf(foreseen)];
  return (path) => {
    if (isVariableFile(path)) return 'possible';
    if (!loaded.has(path)) return expected.has(path) ? 'possible' : 'remote';
    return /\/defaults\/main(\.ya?ml$|\/|$)/.test(path) ? 'possible' : 'certain';
  };
}

/** Tells the names that may mean a plugin in Python from those that mean nothing. */
function templatePluginFinder(ownFiles: PythonUses['ownFiles'], sources: Sources) {
  const isOfAnsible = (kind: PluginKind, name: string): boolean => {
    const core = sources.collectionFolder('ansible.builtin');
    if (core === undefined) return false;
    const hasFile = ['py', 'yml'].some((extension) => isFile(join(core, 'plugins', kind, `${name}.${extension}`)));
    return hasFile || sources.routing('ansible.builtin').route(kind, name).redirect !== undefined;
  };
  return (kind: PluginKind, name: string): Pick<PythonUse, 'file' | 'isNative'> | undefined => {
    const short = shortPluginName(name);
    const own = ownFiles[kind] ?? [];
    const isOwnName = !name.includes('.') || name.startsWith('ansible.legacy.');
    const file = isOwnName ? own.find((path) => mayDefine(kind, short, path)) : undefined;
    if (file) return { file };
    if (builtins[kind].has(short) || builtins[kind].has(name)) return { isNative: true };
    if (short.split('.').length > 2) return sources.collectionFolder(splitName(short).collection) ? {} : undefined;
    // A file may compute the names of its filters.
    return (kind !== 'lookup' && own.length > 0) || isOfAnsible(kind, short) ? {} : undefined;
  };
}

function actionUses({ description, foreseen }: Knowledge, modules: readonly ModuleUse[], cache: SourceCache) {
  const usesIn = (described: ProjectDescription | undefined, likelihood: Likelihood) =>
    (described?.tasks ?? []).flatMap(({ module, at }): PythonUse[] =>
      module?.plugin ? [{ kind: 'action', ...module.plugin, likelihood, at }] : [],
    );
  const others = modules.flatMap(({ name, search }): PythonUse[] => {
    if (isLanguageAction(name)) return [];
    const found = new Locator(new Sources(cache, search)).locate(name, search.collections);
    return found?.how === 'plugin'
      ? [{ kind: 'action', name: found.plugin, file: found.file, likelihood: 'remote' }]
      : [];
  });
  return [...usesIn(description, 'certain'), ...usesIn(foreseen, 'possible'), ...others];
}

/** Each plugin once, where it is likeliest to be used. `entries` is what the bundle holds. */
export function findPythonUses(
  entries: Iterable<Entry>,
  modules: readonly ModuleUse[],
  knowledge: Knowledge,
  program: ProgramOptions,
): PythonUses {
  const files = [...entries].filter((entry) => entry.kind === 'file');
  const ownFiles = ownPluginFiles(files, program);
  const folders = knowledge.description?.folders ?? playbookFolders(program);
  const cache = new SourceCache(program);
  const identify = templatePluginFinder(ownFiles, new Sources(cache, { folders }));
  const likelihoodOf = likelihoodJudge(knowledge);
  const texts = [
    { path: undefined, text: encode([program.source, program.extraVars]), likelihood: 'certain' as Likelihood },
    ...files
      .filter(mayHoldTemplates)
      .map(({ path, content }) => ({ path, text: content.toString(), likelihood: likelihoodOf(path) })),
  ].sort((a, b) => likeliestFirst.indexOf(a.likelihood) - likeliestFirst.indexOf(b.likelihood));

  const uses = new Map<string, PythonUse | undefined>();
  for (const use of actionUses(knowledge, modules, cache))
    if (!uses.has(`action ${use.file}`)) uses.set(`action ${use.file}`, use);
  for (const use of [...varsUses(folders, program), ...inventoryUses(files, program)])
    if (!uses.has(`${use.kind} ${use.name}`)) uses.set(`${use.kind} ${use.name}`, use);
  for (const { path, text, likelihood } of texts) {
    for (const mention of pluginMentions(text, path !== undefined && isYaml(path))) {
      const { kind, name } = mention;
      if (uses.has(`${kind} ${name}`)) continue;
      const found = identify(kind, name);
      const at = found && path !== undefined ? { file: path, line: mention.line, column: 1 } : undefined;
      uses.set(`${kind} ${name}`, found && { kind, name, ...found, likelihood, at });
    }
  }
  return { uses: [...uses.values()].filter((use) => use !== undefined), ownFiles, folders };
}
