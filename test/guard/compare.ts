import { isDeepStrictEqual } from 'node:util';
import { generatePlay } from './generate.ts';

const varying = ['start', 'end', 'delta', 'atime', 'mtime', 'ctime', 'inode', 'dev', 'invocation'];
/** Messages are Drover's own, and apt's output tells of the machine. */
const worded = ['msg', 'diff', 'stderr', 'stderr_lines', 'stdout_lines', 'warnings', 'deprecations', 'exception'];
const stableText = (text) =>
  text
    .replace(/\.\d+\.\d{4}-\d\d-\d\d@[\d:]{8}~/g, '.BACKUP')
    .replace(/^# (DO NOT EDIT|\().*\n/gm, '')
    .replace(/\.drover-\w+/g, '.STAGE')
    .replace(/\/tmp\/drover-guard-\w+/g, 'PROJECT');

function stable(value, leftOut) {
  if (typeof value === 'string') return stableText(value);
  if (Array.isArray(value)) return value.map((item) => stable(item, leftOut));
  if (!value || typeof value !== 'object') return value;
  const isFolder = value.state === 'directory' || value.isdir;
  const fields = Object.entries(value).filter(([name]) => !leftOut.includes(name) && !(isFolder && name === 'size'));
  return Object.fromEntries(fields.map(([name, field]) => [name, stable(field, leftOut)]));
}

function stableState({ files, arrivals, ...rest }) {
  const byName = {};
  for (const [path, description] of Object.entries(files)) {
    const name = stableText(path);
    byName[name] = [...(byName[name] ?? []), stableText(description)].sort();
  }
  // Temporary files have other names. One file written twice running looks to a watcher like the second write.
  const named = arrivals.filter((path) => /\/[a-z]{1,5}$/.test(path));
  return { files: byName, arrivals: named.filter((path, index) => path !== named[index - 1]).join(' '), ...rest };
}

/** Of a failure, only a command's own words can be the same as Ansible's. */
function comparedWithAnsible(result, module) {
  const { changed = false, failed = false, skipped = false, unreachable, results } = result;
  const status = { changed, failed, skipped, unreachable };
  if (results) return { ...status, results: results.map((item) => comparedWithAnsible(item, module)) };
  if (['shell', 'command'].includes(module)) return { ...status, rc: result.rc, stdout: result.stdout };
  if (failed) return status;
  const { state, mode, owner, group, uid, gid, size, checksum, stat, content, ansible_facts } = result;
  const account = module === 'user' && { home: result.home, groups: result.groups };
  return { ...status, state, mode, owner, group, uid, gid, size, checksum, stat, content, ansible_facts, ...account };
}

function observed({ seed, results, state }, isWithAnsible) {
  const { tasks } = generatePlay(seed);
  const named = results.map((result, index) => [
    tasks[index].name,
    isWithAnsible
      ? stable(comparedWithAnsible(result, Object.keys(tasks[index])[1]), [...varying, ...worded])
      : stable(result, varying),
  ]);
  return { ...Object.fromEntries(named), ...stableState(state) };
}

function* differences(want, got, path) {
  if (isDeepStrictEqual(want, got)) return;
  if (want && got && typeof want === 'object' && typeof got === 'object') {
    for (const key of new Set([...Object.keys(want), ...Object.keys(got)])) {
      yield* differences(want[key], got[key], [...path, key]);
    }
  } else if (want !== got) yield `${path.join('.')}: want ${JSON.stringify(want)}, got ${JSON.stringify(got)}`;
}

/** A report for each play whose outcomes differ, with the play. */
export function compare(wanted, got, { isWithAnsible = false } = {}) {
  return wanted.flatMap((reference, index) => {
    const { seed } = reference;
    const found = [...differences(observed(reference, isWithAnsible), observed(got[index], isWithAnsible), [])];
    // No play shuts itself out, and two runs that did nothing must not pass.
    if (reference.results.some((result) => result.unreachable)) found.push('the reference did not reach its host');
    const play = generatePlay(seed).tasks.map((task) => `- ${JSON.stringify(task)}`);
    return found.length > 0 ? [[`Seed ${seed} differs:`, ...found.slice(0, 8), ...play].join('\n  ')] : [];
  });
}

/** Ansible gives a replaced file the mode of its temporary one, if it cannot keep the owner. */
const lostMode = /: want "(0(65[04]|700)"|-(rw-------|rwx------|rw-r-x...) 1[05]00:)/;
/** Failures on one side only, or after different work. */
const knownFailures = [
  // Ansible has written the file by then.
  /"msg":"ch(own|grp) failed/,
  // Ansible replaces a file by a link to itself.
  /"msg":"Error while replacing: [^"]* are the same file/,
  // Ansible follows a relative link from the working folder.
  /"msg":"Error while linking: [^"]*No such file or directory: b'\.\.\//,
];

/** Like `compare`, but a play is excused if it meets a difference that docs/differences.md lists for file modules. */
export function compareWithAnsible(wanted, got) {
  const all = wanted.map((reference, index) => compare([reference], [got[index]], { isWithAnsible: true }));
  const reports = all.flatMap((found, index) => {
    const results = JSON.stringify([wanted[index].results, got[index].results]);
    return knownFailures.some((sign) => sign.test(results)) ? [] : found.filter((report) => !lostMode.test(report));
  });
  return { reports, excused: all.flat().length - reports.length };
}
