import { existsSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import type { Runtime } from '../../config/runtimes.ts';
import type { ProgramOptions } from '../../engine/api.ts';
import { variableFolders } from '../../engine/front-end.ts';
import { textOf } from '../../engine/written.ts';
import { bridgeSources } from '../../modules/bridge/bundle.ts';
import { describeTasks, type ProjectDescription } from '../../playbook/describe.ts';
import { PatientVault } from '../../playbook/preview.ts';
import { frontEndOf, playbookFolders } from '../../run/front-ends.ts';
import type { CloudSecrets } from '../../template/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isExecutable, isWithin, listFolder, statIfPresent, userPath } from '../../utilities/files.ts';
import { withoutComments } from '../../utilities/lines.ts';
import type { Bundle } from './archive.ts';
import { Collector } from './collector.ts';
import { ansibleSourcesFolder, limitFilePattern, searchPathSettings } from './mirror.ts';
import { addNamedFiles } from './named-files.ts';
import { isBroad, projectFolders, realPath } from './paths.ts';
import { type PackedPlugins, packPlugins, refusePlugins } from './python/plugins.ts';
import {
  collectionNames,
  identityFiles,
  includedSshConfigs,
  knownHostsFiles,
  mentionsSshArguments,
  sshConfigFiles,
} from './references.ts';
import {
  absoluteSources,
  lostWriteRefusal,
  mayMirrorFiles,
  moduleUses,
  refusePrompts,
  unforeseenNames,
} from './task-needs.ts';

// A collection's modules come with the bridge's sources, and only those that are used.
const collectionParts = ['MANIFEST.json', 'galaxy.yml', 'meta', 'roles', 'playbooks'];

/** Adds what goes on to the hosts, to a collector that is still empty. */
async function addSentFiles(files: Collector, program: ProgramOptions): Promise<void> {
  const isSent = await frontEndOf(program).packSentFiles?.(files);
  // A folder that reached a host with files missing would look like a success, and a purge would delete them there.
  const gap =
    isSent &&
    files
      .finish()
      .filter((entry) => entry.kind === 'leftOut')
      .find(isSent);
  if (!gap) return;
  throw new DroverError(`${gap.path} cannot be sent through a stack, because ${gap.reason}.`, {
    remedy: 'Move it out of the files to send, or run without --stack.',
  });
}

function addInventory(files: Collector, source: string): void {
  const status = source.startsWith('/') ? statIfPresent(source) : undefined;
  if (!status) return;
  files.add(source);
  if (status.isDirectory()) return;
  // A script's settings lie beside it, as ec2.ini does beside ec2.py.
  const companions = isExecutable(source)
    ? listFolder(dirname(source)).filter((name) => parse(name).name === parse(source).name)
    : [];
  for (const name of [...variableFolders, ...companions]) files.add(join(dirname(source), name));
}

/** An ad hoc task is often started from a folder that is no project. Then it gets only what its arguments name. */
function addProjects(files: Collector, projects: readonly string[], program: ProgramOptions): void {
  const { baseFolder, hasUsersTasks, neededPaths } = frontEndOf(program);
  for (const folder of [program.cwd, program.env.HOME || '/']) files.addEmptyFolder(folder);
  const named = playbookFolders(program).map(realPath);
  const isProject = (folder: string) => named.includes(folder) || !isBroad(folder, program);
  for (const folder of hasUsersTasks ? projects.filter(isProject) : []) files.add(folder);
  files.addEmptyFolder(baseFolder);
  for (const path of neededPaths) files.add(path);
}

function addSshFiles(files: Collector, argumentTexts: readonly string[], program: ProgramOptions): void {
  const texts = [...argumentTexts];
  const configs = new Set([
    userPath('~/.ssh/config', program),
    '/etc/ssh/ssh_config',
    ...texts.flatMap((text) => sshConfigFiles(text, program)),
  ]);
  const addFile = (path: string) => existsSync(path) && statIfPresent(path)?.isFile() && files.add(path);
  for (const path of configs) {
    addFile(path);
    const entry = files.entries.get(realPath(path));
    const text = entry?.kind === 'file' ? withoutComments(entry.content.toString()) : '';
    for (const further of [...includedSshConfigs(text, program), ...sshConfigFiles(text, program)])
      configs.add(further);
    for (const key of identityFiles(text, program)) if (dirname(key) === dirname(path)) files.addKeyStandIn(key);
    texts.push(text);
  }
  const usual = [userPath('~/.ssh/known_hosts', program), '/etc/ssh/ssh_known_hosts'];
  for (const path of [...usual, ...texts.flatMap((text) => knownHostsFiles(text, program))]) addFile(path);
}

function addCollection(files: Collector, name: string, roots: readonly string[]): void {
  for (const root of roots) {
    const parent = basename(root) === 'ansible_collections' ? root : join(root, 'ansible_collections');
    for (const part of collectionParts) files.add(join(parent, ...name.split('.'), part));
  }
}

/** Adds the collections and SSH files that the packed files name. */
function addReferences(files: Collector, program: ProgramOptions): void {
  const { settings, extraVars } = program;
  const collectionRoots = settings.collectionsPath.filter((root) => existsSync(root));
  const seenCollections = new Set<string>();
  function addCollectionsIn(text: string): void {
    for (const name of collectionRoots.length > 0 ? collectionNames(text) : []) {
      if (!seenCollections.has(name)) addCollection(files, name, collectionRoots);
      seenCollections.add(name);
    }
  }

  for (const module of frontEndOf(program).modules) addCollectionsIn(module);
  const given = [...extraVars].filter(([name]) => String(name).startsWith('ansible_ssh_')).map(([, value]) => value);
  const sshTexts = [settings.sshArgs, settings.sshCommonArgs, settings.sshExtraArgs, ...given].map((text) =>
    textOf(text ?? ''),
  );
  for (const entry of files.entries.values()) {
    if (entry.kind !== 'file') continue;
    if (mentionsSshArguments(entry.content)) sshTexts.push(withoutComments(entry.content.toString()));
    if (!/\.ya?ml$/.test(entry.path) || entry.path.endsWith('/meta/runtime.yml')) continue;
    addCollectionsIn(withoutComments(entry.content.toString()));
  }
  addSshFiles(files, sshTexts, program);
}

/** Undefined if the project cannot be loaded here. */
export async function describeProject(
  program: ProgramOptions,
  cloud: CloudSecrets,
): Promise<ProjectDescription | undefined> {
  if (!frontEndOf(program).hasUsersTasks) return { tasks: [], folders: [], files: [] };
  try {
    const loaded = await frontEndOf(program).load({ cloud, warn() {}, vault: new PatientVault(program) });
    return loaded.plays.length > 0 ? describeTasks(loaded) : undefined;
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}

interface Conditions {
  readonly refusesPrompts?: boolean | undefined;
  readonly hasPythonLayer?: boolean | undefined;
  readonly warn?: ((message: string) => void) | undefined;
}

/** As `gatherFiles`, but it refuses a project that a stack cannot run. */
export async function collectBundle(program: ProgramOptions, cloud: CloudSecrets, conditions: Conditions = {}) {
  const description = await describeProject(program, cloud);
  const tasks = description?.tasks ?? [];
  for (const task of tasks) {
    const refusal = await lostWriteRefusal(task, program);
    if (refusal) throw refusal;
  }
  if (conditions.refusesPrompts) refusePrompts(tasks);
  const { plugins, ...bundle } = await gatherFiles(program, description, conditions);
  refusePlugins(plugins, conditions.warn);
  return bundle;
}

const namesInYaml = ({ entries }: Collector, pattern: RegExp): boolean =>
  [...entries.values()].some(
    (entry) =>
      entry.kind === 'file' &&
      /(?<!\/meta\/runtime)\.ya?ml$/.test(entry.path) &&
      pattern.test(entry.content.toString()),
  );

/** The project, and whatever outside it a run needs. */
export async function gatherFiles(
  program: ProgramOptions,
  description: ProjectDescription | undefined,
  { hasPythonLayer = false, warn }: Conditions = {},
): Promise<Bundle & Pick<PackedPlugins, 'plugins'>> {
  const { settings, limit = '' } = program;
  const projects = projectFolders(program);
  const { tasks = [], folders = [], files: loadedFiles = [] } = description ?? {};
  const files = new Collector(program, projects);
  await addSentFiles(files, program);
  addProjects(files, projects, program);
  for (const source of settings.inventory) addInventory(files, source);
  const isInProject = (path: string) =>
    projects.some((project) => !isBroad(project, program) && isWithin(project, realPath(path)));
  const searched = [
    ...searchPathSettings.flatMap((name) => settings[name]),
    ...settings.collectionsPath.filter(isInProject),
  ];
  for (const path of [...searched, ...folders, ...loadedFiles, ...(await absoluteSources(tasks, program))]) {
    if (!isBroad(realPath(path), program)) files.add(path);
  }
  for (const file of limit.match(limitFilePattern) ?? []) files.add(userPath(file, program));
  files.addWanted();
  const unforeseen = unforeseenNames(description, files.entries);
  const mirrors = () => mayMirrorFiles(tasks, unforeseen());
  const packing = () => import('./synchronize/packing.ts');
  if (description?.program && mirrors()) await (await packing()).addSynchronized(files, description.program, warn);
  await frontEndOf(program).packNamedFiles?.(files);
  addNamedFiles(files, program, description);
  addReferences(files, program);
  const uses = await moduleUses(description, unforeseen(), program);
  const python = await packPlugins(files, uses, description, program, hasPythonLayer);
  // Before the bridge's sources come, as Ansible's own files name every module.
  const needsOriginals = mirrors();
  for (const [name, source] of await bridgeSources([...uses, ...python.modules], program, folders)) {
    files.addCopy(source, join(ansibleSourcesFolder, name));
  }
  const runtimes: Runtime[] = (await frontEndOf(program).runtimesFor?.([...files.entries.values()])) ?? [];
  const entries = files.finish();
  // No YAML shows the arguments of a task that stands in no file.
  const mayPull = () => frontEndOf(program).taskFiles.length === 0 || namesInYaml(files, /\bpull\b/);
  return {
    projects,
    entries,
    originals: needsOriginals ? (await packing()).originalsOf(entries, mayPull()) : undefined,
    runtimes: [...runtimes, ...python.runtimes],
    plugins: python.plugins,
  };
}
