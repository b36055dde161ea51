import { isDeepStrictEqual } from 'node:util';
import { excusesFor } from './excuses.ts';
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
  } else if (want !== got) yield { field: path, want, got };
}

const lineOf = ({ field, want, got }) => `${field.join('.')}: want ${JSON.stringify(want)}, got ${JSON.stringify(got)}`;

function reportOn(reference, found) {
  const { seed } = reference;
  const lines = found.map(lineOf);
  // No play shuts itself out, and two runs that did nothing must not pass.
  const isLost = (result) => result.unreachable || result.results?.some(isLost);
  if (reference.results.some(isLost)) lines.unshift('the reference did not reach its host');
  const play = generatePlay(seed).tasks.map((task) => `- ${JSON.stringify(task)}`);
  return lines.length > 0 ? [[`Seed ${seed} differs:`, ...lines.slice(0, 8), ...play].join('\n  ')] : [];
}

/** A report for each play whose outcomes differ from those of the plain mode, with the play. */
export const compare = (wanted, got) =>
  wanted.flatMap((reference, index) =>
    reportOn(reference, [...differences(observed(reference), observed(got[index]), [])]),
  );

/** Also gives the differences that excuses.ts accepts, for each play that has no other. */
export function compareWithAnsible(wanted, got) {
  const verdicts = wanted.map((reference, index) => {
    const found = [...differences(observed(reference, true), observed(got[index], true), [])];
    const isExcused = excusesFor(reference, got[index]);
    const reports = reportOn(
      reference,
      found.filter((difference) => !isExcused(difference)),
    );
    const lines = [`Seed ${reference.seed} is excused:`, ...found.map(lineOf)];
    return { reports, excused: reports.length === 0 && found.length > 0 ? [lines.join('\n  ')] : [] };
  });
  return { reports: verdicts.flatMap(({ reports }) => reports), excused: verdicts.flatMap(({ excused }) => excused) };
}
