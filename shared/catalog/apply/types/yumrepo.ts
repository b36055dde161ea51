import { inspect } from '../../../host/files/inspect.ts';
import { joinPath } from '../../../host/files/names.ts';
import { readTextFile, textIn } from '../../../host/files/text-file.ts';
import type { Plan } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { capitalize } from '../../values/text.ts';
import { isYumTruth, yumProperties } from '../../yum-properties.ts';
import type { Parameters } from '../parameters.ts';
import { gatheredFact, type Host, type ResourceType, telling } from '../resource.ts';
import { YumText } from '../texts/yum.ts';
import { planText } from './text.ts';

const mainFile = '/etc/yum.conf';
const usualFolders = ['/etc/yum.repos.d', '/etc/yum/repos.d'];

/** The folders of repositories that exist, and the file that has each repository. */
export async function readRepositories({ target }: Host) {
  const main = new YumText((await readTextFile(target, mainFile)).text, mainFile);
  const candidates = main.get('main', 'reposdir')?.match(/[^\s,]+/g) ?? usualFolders;
  const found = await ask(target, {
    folders: sh`for folder in ${candidates}; do [ ! -e "$folder" ] || printf '%s\\n' "$folder"; done`,
    files: sh`for folder in ${candidates}; do for file in "$folder"/*.repo; do
[ ! -f "$file" ] || printf '%s\\n' "$file"; done; done`,
  });
  const paths = linesOf(found.files.stdout);
  const snapshot = await inspect(target, { paths: [mainFile, ...paths].map((path) => ({ path, content: true })) });
  const files = new Map<string, string>();
  for (const path of [mainFile, ...paths]) {
    for (const name of new YumText(textIn(snapshot.at(path)), path).names) {
      if (name !== 'main' && !files.has(name)) files.set(name, path);
    }
  }
  return { folders: linesOf(found.folders.stdout), files };
}

/** `change` gives what to call the change, if there is one. There is no diff, as these files may hold passwords. */
const planEdit = (host: Host, path: string, change: (yum: YumText) => string | undefined) =>
  planText(host, { path }, (before) => {
    const yum = new YumText(before, path);
    const message = change(yum);
    return message === undefined ? undefined : { text: yum.text, message, shown: false, mode: '644' };
  });

/** A file goes with its last repository. */
export async function planRepositoryRemoval(host: Host, path: string, names: readonly string[]): Promise<Plan> {
  const found = new YumText((await readTextFile(host.target, path)).text, path).names;
  if (found.length > 0 && found.every((name) => names.includes(name))) {
    const work = () => ({ commands: [{ script: sh`rm -f -- ${path}` }] });
    return { ...telling('ensure', { message: 'removed' }), work };
  }
  return planEdit(host, path, (yum) => {
    if (!yum.names.some((name) => names.includes(name))) return undefined;
    yum.remove(names);
    return 'removed';
  });
}

/** By yum's names. One that is `absent` has no value. */
function readSettings(parameters: Parameters): Map<string, string | undefined> {
  const settings = new Map<string, string | undefined>();
  for (const [property, form] of Object.entries(yumProperties)) {
    const text = parameters.text(property);
    if (text === undefined) continue;
    if (text !== 'absent' && !form.test(text))
      throw parameters.invalid(property, `'absent', or text that matches ${form}`);
    if (/\n\S/.test(text)) throw parameters.fault(`the further lines of ${property} must be indented.`);
    const value = isYumTruth(property) ? capitalize(text) : text;
    settings.set(property === 'descr' ? 'name' : property, text === 'absent' ? undefined : value);
  }
  return settings;
}

export const yumrepo: ResourceType = (parameters) => {
  const { name } = parameters;
  const declared = readSettings(parameters);
  const ensure = parameters.choice('ensure', ['present', 'absent']) ?? (declared.size > 0 ? 'present' : undefined);
  parameters.choice('provider', ['inifile']);
  parameters.choice('target', ['absent']);
  if (name === 'main' || !/^[^\]/\r\n]+$/.test(name)) throw parameters.fault('this cannot name a repository.');

  async function plan(host: Host): Promise<Plan> {
    const { folders, files } = await readRepositories(host);
    const [known, folder] = [files.get(name), folders.at(-1)];
    if (ensure === 'absent') return known === undefined ? {} : planRepositoryRemoval(host, known, [name]);
    const settings = new Map(declared);
    // dnf, which came with release 8, spells "no proxy" as nothing.
    const isDnf = Number(await gatheredFact(host, 'distribution_major_version')) >= 8;
    if (isDnf && settings.get('proxy') === '_none_') settings.set('proxy', '');
    return planEdit(host, known ?? (folder === undefined ? mainFile : joinPath(folder, `${name}.repo`)), (yum) => {
      const isNew = !yum.names.includes(name);
      const differing = [...settings].flatMap(([key, value]) => (yum.get(name, key) === value ? [] : key));
      yum.set(name, settings);
      return isNew ? 'created' : differing.length > 0 ? `${differing.join(', ')} changed` : undefined;
    });
  }

  return { plan: (host) => (ensure ? plan(host) : {}) };
};
