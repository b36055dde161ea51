// Adds the files that a run's tasks, roles and variables name. A file that the run does not load names nothing.

import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { eventVariable, type ProgramOptions } from '../../engine/api.ts';
import { DataLoader, dataExtensions } from '../../formats/loader.ts';
import type { ProjectDescription } from '../../playbook/describe.ts';
import { PatientVault } from '../../playbook/preview.ts';
import { frontEndOf, playbookFolders } from '../../run/front-ends.ts';
import { undefinedOnFault } from '../../utilities/diagnostic.ts';
import { isWithin, userPath } from '../../utilities/files.ts';
import { withoutComments } from '../../utilities/lines.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { Collector } from './collector.ts';
import { type Mention, mentionsIn, mentionsInTemplate } from './mentions.ts';
import { isBroad, isVariableFile, realPath } from './paths.ts';
import { runsOnController } from './task-needs.ts';

const rolePart = /^(.*)\/(tasks|handlers|vars|defaults|meta|templates)\//;
const parentPath = /^(?:\.\.\/)+[\w.-]*\w[\w./-]*/;
const publicKeyPath = /(?:~|HOME["']\)[^/\n]{0,8})(\/[\w./-]+\.pub)\b/g;
const isData = (path: string): boolean => dataExtensions.some((extension) => path.endsWith(extension));
const isTaskList = (document: Value): boolean =>
  isList(document) && document.every((entry) => isDict(entry) && !entry.has('hosts'));

class NameFollower {
  private readonly loader: DataLoader;
  private readonly read = new Set<string>();
  private readonly tried = new Set<string>();

  constructor(
    private readonly files: Collector,
    private readonly program: ProgramOptions,
  ) {
    const vault = new PatientVault(program);
    this.loader = new DataLoader(vault, { duplicateDictKey: 'ignore' });
  }

  /** A file that does not parse is the run's to report, if it comes to it. */
  parse(path: string): Value {
    return undefinedOnFault(() => this.loader.load(path)) ?? null;
  }

  readFile(path: string, form: 'data' | 'template' | 'ini'): void {
    const entry = this.files.entries.get(realPath(path));
    if (entry?.kind !== 'file' || entry.content.includes(0) || this.read.has(form + path)) return;
    this.read.add(form + path);
    const text = entry.content.toString();
    const folders = [dirname(path), rolePart.exec(path)?.[1] ?? dirname(path)];
    if (form === 'template') this.follow(mentionsInTemplate(text), folders);
    else this.follow(mentionsIn(form === 'ini' ? withoutComments(text) : this.parse(path)), folders);
    for (const [, key] of withoutComments(text).matchAll(publicKeyPath))
      this.files.add(userPath(`~${key}`, this.program));
  }

  follow(mentions: readonly Mention[], ownFolders: readonly string[]): void {
    const bases = new Set([...ownFolders, ...playbookFolders(this.program)]);
    for (const mention of mentions) {
      const outside = parentPath.exec(mention.path)?.[0];
      // Of "../shared/*.conf" or "../shared/{{ name }}", the folder comes: nothing would stand in for its files.
      const path = outside ?? mention.path;
      if (!/^[^\n\0]{1,1024}$/.test(path)) continue;
      for (const base of bases) {
        for (const folder of ['', 'files', 'templates', 'vars'])
          this.take(resolve(base, folder, path), mention, outside !== undefined);
      }
    }
  }

  private take(path: string, { mayBeFolder, isSent }: Mention, mayBeOutside: boolean): void {
    const attempt = `${mayBeFolder} ${isSent} ${mayBeOutside} ${path}`;
    if (this.tried.has(attempt)) return;
    this.tried.add(attempt);
    if (!existsSync(path) || isBroad(realPath(path), this.program)) return;
    if (!mayBeOutside && !this.files.covers(path)) return;
    this.files.addMentioned(path, mayBeFolder || (mayBeOutside && !this.files.covers(path)));
    this.readFile(path, !isSent && isData(path) ? 'data' : 'template');
  }
}

/** `project` is undefined if it cannot be loaded here. */
export function addNamedFiles(
  files: Collector,
  program: ProgramOptions,
  project: ProjectDescription | undefined,
): void {
  const { taskFiles } = frontEndOf(program);
  const { settings, extraVars, cwd } = program;
  const names = new NameFollower(files, program);
  const { tasks = [], folders = [], files: loaded = [] } = project ?? {};
  const given = [...extraVars].filter(([name]) => name !== eventVariable);
  names.follow(mentionsIn(new Map(given)), [cwd]);
  // The arguments of a task that stands in a file are read with that file.
  for (const task of tasks.filter((each) => runsOnController(each) || taskFiles.length === 0))
    names.follow(mentionsIn(new Map([[task.action, task.args]]), runsOnController(task)), task.searchPath);
  for (const path of [...loaded, ...taskFiles]) names.readFile(userPath(path, program), 'data');

  // Where an include is chosen only while the run goes on, any role or task file may be the one.
  const mayLoadAny = !project || tasks.some(({ notFollowed }) => notFollowed);
  const usedRoles = new Set(folders.filter((folder) => !playbookFolders(program).includes(folder)).map(realPath));
  const inventories = settings.inventory.filter((path) => path.startsWith('/')).map(realPath);
  for (const { path, kind } of files.entries.values()) {
    if (kind !== 'file') continue;
    const [, role = '', part] = rolePart.exec(path) ?? [];
    const isOfRole = part !== undefined && (mayLoadAny || usedRoles.has(role));
    if (isOfRole) names.readFile(path, part === 'templates' ? 'template' : 'data');
    else if (isVariableFile(path)) names.readFile(path, 'data');
    else if (inventories.some((place) => isWithin(place, path))) names.readFile(path, isData(path) ? 'data' : 'ini');
    else if (mayLoadAny && /\.ya?ml$/.test(path) && isTaskList(names.parse(path))) names.readFile(path, 'data');
  }
}
