import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';

/**
 * Each task, after a name that says what it is. One marked `thrice` runs in check mode, for real, and again.
 * Its `differs` lists the fields in which Drover means to differ, or which hold a temporary name.
 */
export function tasksOf(part) {
  const listed = load(readFileSync(new URL(`${part}.yml`, import.meta.url), 'utf8'));
  const seen = new Map();
  return listed
    .flatMap(({ thrice, ...task }) => (thrice ? [{ ...task, check_mode: true }, task, task] : [task]))
    .map(({ differs, ...task }) => {
      const text = JSON.stringify(task).replaceAll('"', '').slice(0, 200);
      seen.set(text, (seen.get(text) ?? 0) + 1);
      return [`${text} #${seen.get(text)}`, task, differs];
    });
}

/** A project whose `play.yml` runs the tasks on a host, and writes their results to `results.json`. */
export function writeProject(folder, part, host) {
  const tasks = tasksOf(part).map(([, task], index) => ({ ...task, register: `r${index}`, ignore_errors: true }));
  const content = `{{ [${tasks.map(({ register }) => register)}] | to_json }}`;
  const save = { copy: { content, dest: join(folder, 'results.json') }, delegate_to: 'localhost', become: false };
  mkdirSync(join(folder, 'folder'), { recursive: true });
  for (const name of ['source.txt', 'folder/1', 'folder/2']) writeFileSync(join(folder, name), `${name}\n`);
  const play = { hosts: host, gather_facts: false, become: true, tasks: [...tasks, save] };
  writeFileSync(join(folder, 'play.yml'), JSON.stringify([play]));
}

/** Fields that depend on the moment, the file system or a program's version, or that name a temporary file. */
const incidental = new RegExp(
  [
    /\.(inode|dev|[acm]time|blocks|block_size|version|attributes|attr_flags|backup|backup_file)$/,
    /^\.(start|end|delta|elapsed|date|server|exception|cache_update_time|deprecations|status\.)/,
    /_lines\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

function* leavesOf(value, path = '') {
  const isFolder = value?.isdir || value?.state === 'directory';
  const inner = value && typeof value === 'object' ? Object.entries(value) : [];
  if (inner.length === 0) yield [path, value];
  for (const [key, item] of inner) {
    if (isFolder && (key === 'size' || key === 'nlink')) continue;
    const isListing = key === 'files' && item[0]?.path;
    yield* leavesOf(isListing ? item.toSorted((a, b) => (a.path < b.path ? -1 : 1)) : item, `${path}.${key}`);
  }
}

/** By task, each field of its result under a dotted path. Ansible's own temporary folder is left out. */
export function resultsIn(folder, part) {
  const results = JSON.parse(readFileSync(join(folder, 'results.json'), 'utf8').replaceAll(folder, 'PROJECT'));
  const lasts = ([path, value]) => !incidental.test(path) && !/^Module remote_tmp/.test(value);
  const fieldsOf = (result) => Object.fromEntries([...leavesOf(result)].filter(lasts));
  return Object.fromEntries(tasksOf(part).map(([name], index) => [name, fieldsOf(results[index])]));
}

export const comparable = (fields, differs = []) =>
  Object.fromEntries(
    Object.entries(fields).filter(([path]) => !differs.some((name) => `${path}.`.startsWith(`.${name}.`))),
  );

/** One line for each task. */
export const recordingOf = (results, part) =>
  tasksOf(part)
    .map(([name, , differs]) => `${JSON.stringify([name, comparable(results[name], differs)])}\n`)
    .join('');
