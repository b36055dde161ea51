import { ModuleFailure } from '../../host/failure.ts';
import { folderWork, lineageQueries, missingFolders, newFolder } from '../../host/files/folders.ts';
import { followed, type PathQuery, type PathState, type Snapshot } from '../../host/files/inspect.ts';
import { followedBy, precededBy } from '../../host/files/install.ts';
import { linkStep } from '../../host/files/links.ts';
import { listFolder } from '../../host/files/listing.ts';
import { baseName, folderOf, joinPath, operand, withoutTrailingSlash } from '../../host/files/names.ts';
import {
  adjustmentSteps,
  adjustmentWork,
  type Current,
  comparePermissions,
  isOwnershipOnly,
  permissionInquiry,
  permissionOptions,
} from '../../host/files/permissions.ts';
import { adjustmentsFor, everythingUnder } from '../../host/files/recursion.ts';
import { type FileStatus, stateOf } from '../../host/files/status.ts';
import { timeProbe, timeSteps, timesDiff, timesDiffer, type WantedTimes, wantedTime } from '../../host/files/times.ts';
import { type Plan, type Step, type Work, workOf } from '../../host/plan.ts';
import { sh } from '../../transport/script.ts';
import type { Plain, PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineFileModule } from './support/define.ts';

const options = {
  ...permissionOptions,
  path: { type: 'path', required: true, aliases: ['dest', 'name'] },
  state: { choices: ['absent', 'directory', 'file', 'hard', 'link', 'touch'] },
  src: { type: 'path' },
  recurse: { type: 'bool', default: false },
  force: { type: 'bool', default: false },
  follow: { type: 'bool', default: true },
  modification_time: {},
  modification_time_format: { default: '%Y%m%d%H%M.%S' },
  access_time: {},
  access_time_format: { default: '%Y%m%d%H%M.%S' },
} as const;

type Arguments = ArgumentsOf<typeof options>;

/** One decision in the making: it gathers the two sides of the diff. */
class Change {
  private readonly before: Record<string, Plain> = {};
  private readonly after: Record<string, Plain> = {};

  constructor(
    readonly args: Arguments,
    readonly snapshot: Snapshot,
    readonly context: ModuleContext,
    readonly times: WantedTimes,
  ) {}

  note(before: PlainObject, after: PlainObject): void {
    Object.assign(this.before, before);
    Object.assign(this.after, after);
  }

  /** Notes what differs in owner, mode and times, and gives the work that mends it. */
  align(path: string, current: Current, status: FileStatus | undefined): Work {
    const { adjustment, before, after } = comparePermissions(path, current, this.args, this.snapshot);
    this.note(before, after);
    if (!timesDiffer(status, this.times)) return adjustmentWork(adjustment);
    const times = timesDiff(status, this.times, this.context.now() / 1000);
    this.note(times.before, times.after);
    return followedBy(adjustmentWork(adjustment), timeSteps([path], this.times));
  }

  plan(path: string, result: PlainObject, work: Work): Plan {
    const diff = { before: { path, ...this.before }, after: { path, ...this.after } };
    return {
      work: workOf(work),
      result: { ...result, diff: this.context.diffMode ? diff : undefined },
      subject: path,
    };
  }
}

async function planAbsent(change: Change, { path, own }: PathState): Promise<Plan> {
  const result = { path, state: 'absent' };
  if (!own) return { result };
  change.note({ state: stateOf(own) }, { state: 'absent' });
  const isFolder = own.kind === 'directory';
  if (isFolder && change.context.diffMode) {
    const { entries } = await listFolder(change.context.target, path);
    const pathsOf = (folders: boolean) =>
      entries.filter(({ status }) => (status.kind === 'directory') === folders).map((entry) => entry.path);
    change.note({ path_content: { directories: pathsOf(true), files: pathsOf(false) } }, {});
  }
  const removal: Step = {
    script: sh`rm ${isFolder ? '-rf' : '-f'} ${operand(path)}`,
    failure: ({ reason }) => new ModuleFailure(isFolder ? `rmtree failed: ${reason}` : 'Unlinking failed.', { path }),
  };
  return change.plan(path, result, { steps: [removal], effect: { kind: 'remove', path } });
}

function planFile(change: Change, given: PathState): Plan {
  const { path, own } = change.args.follow ? followed(given) : given;
  const state = stateOf(own);
  if (!own || (state !== 'file' && state !== 'hard')) {
    throw new ModuleFailure(`file (${path}) is ${state}, cannot continue`, { path, state });
  }
  return change.plan(path, { path }, change.align(path, own, own));
}

async function planDirectory(change: Change, given: PathState): Promise<Plan> {
  const { args, snapshot, context, times } = change;
  const { path, own } = args.follow ? followed(given) : given;
  if (!own) {
    change.note({ state: 'absent' }, { state: 'directory' });
    const missing = path === args.path ? missingFolders(path, snapshot) : [path];
    if (missing.length === 0) throw new ModuleFailure(`There was an issue creating ${path} as requested`, { path });
    if (!context.checkMode) change.align(path, newFolder(path, snapshot), undefined);
    const work = () => followedBy(folderWork(missing, args, snapshot), timeSteps([path], times));
    return { ...change.plan(path, { path }, { steps: [] }), work };
  }
  if (own.kind !== 'directory') throw new ModuleFailure(`${path} already exists as a ${stateOf(own)}`, { path });
  const ownWork = change.align(path, own, own);
  if (!args.recurse) return change.plan(path, { path }, ownWork);
  const inside = await everythingUnder(context.target, { path, status: own }, args.follow);
  const adjustments = await adjustmentsFor(context.target, inside, args, snapshot);
  const stale = inside
    .filter(({ status }) => status.kind !== 'link' && timesDiffer(status, times))
    .map((entry) => entry.path);
  return change.plan(
    path,
    { path },
    precededBy([...adjustmentSteps(adjustments), ...timeSteps(stale, times)], ownWork),
  );
}

function planTouch(change: Change, given: PathState): Plan {
  const { args, snapshot, context } = change;
  const { path } = given;
  if (given.own) {
    const { path: real, own = given.own } = args.follow && given.target ? followed(given) : given;
    change.note({ state: stateOf(given.own) }, { state: 'touch' });
    return change.plan(path, { dest: path }, change.align(real, own, given.target));
  }
  if (context.checkMode) return { work: () => [], result: { dest: path } };
  change.note({ state: 'absent' }, { state: 'touch' });
  const later = change.align(path, { kind: 'file', mode: 0o666 & ~snapshot.umask }, undefined);
  // A file that cannot get its owner or mode is removed again.
  const create: Step = {
    script: sh`made=${operand(path)}; true >>"$made" && trap 'rm -f "$made"' EXIT`,
    failure: () => new ModuleFailure('Error, could not touch target.', { path }),
  };
  return change.plan(path, { dest: path }, { steps: [create, ...later.steps, { script: sh`trap - EXIT` }] });
}

async function refuseToReplace({ args, context }: Change, { path, own }: PathState): Promise<void> {
  if (!own || own.kind === 'link') return;
  if (!args.force) throw new ModuleFailure(`refusing to convert from ${stateOf(own)} to symlink for ${path}`, { path });
  if (own.kind === 'directory' && (await listFolder(context.target, path, 1)).entries.length > 0) {
    throw new ModuleFailure(`the directory ${path} is not empty, refusing to convert it`, { path });
  }
}

const danglingWarning =
  'Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.';

async function planLink(change: Change, given: PathState): Promise<Plan> {
  const { args, snapshot, context } = change;
  const steps: Step[] = [];
  const { path, own } = given;
  const src = args.src ?? (args.follow && given.target ? given.linkText : undefined);
  if (src === undefined && own?.kind !== 'link') throw new ModuleFailure('src is required for creating new symlinks');
  if (args.src !== undefined && !args.force) {
    const checked = joinPath(own?.kind === 'directory' ? path : folderOf(path), args.src);
    const message = `src file does not exist, use 'force=yes' if you really want to create the link: ${checked}`;
    if (!snapshot.at(checked).target) throw new ModuleFailure(message, { path, src });
  }
  await refuseToReplace(change, given);
  const result = { dest: path, src: src ?? null };
  const relinks = src !== undefined && src !== given.linkText;
  if (relinks) {
    if (given.linkText === undefined) change.note({ state: stateOf(own) }, { state: 'link' });
    else change.note({ src: given.linkText }, { src });
    steps.push(linkStep('link', src, path, own));
  }
  if (context.checkMode && !given.target) return change.plan(path, result, { steps });

  const leadsTo = relinks ? snapshot.at(joinPath(folderOf(path), src)) : given;
  if (!args.follow) {
    const current: Current = own && !relinks ? own : { kind: 'link', mode: 0o777 };
    steps.push(...change.align(path, current, leadsTo.target).steps);
  } else if (leadsTo.target) steps.push(...change.align(leadsTo.resolved, leadsTo.target, leadsTo.target).steps);
  else return change.plan(path, { ...result, warnings: [danglingWarning] }, { steps });
  const isOnlyNew = relinks && !own && leadsTo.target && steps.length === 1;
  return change.plan(path, result, { steps, effect: isOnlyNew ? { kind: 'link', path, source: src } : undefined });
}

function planHard(change: Change, given: PathState): Plan {
  const { args, snapshot, context } = change;
  const steps: Step[] = [];
  const { src, force } = args;
  const { path, own } = given;
  const state = stateOf(own);
  const result = { dest: path, src: src ?? null };
  if (src === undefined) {
    if (!own || state !== 'hard') throw new ModuleFailure('src is required for creating new hardlinks');
    return change.plan(path, result, change.align(path, own, own));
  }
  const source = snapshot.at(src);
  if (!source.target) throw new ModuleFailure('src does not exist', result);
  const isLinked = own?.inode === source.target.inode && own.device === source.target.device;
  if (!isLinked) {
    const obstacle = state === 'hard' ? 'different hard link' : state;
    if (own && !force && state !== 'link')
      throw new ModuleFailure(`Cannot link, ${obstacle} exists at destination`, result);
    if (state !== 'hard') change.note({ state }, { state: 'hard' });
    steps.push(linkStep('hard', source.resolved, path, own));
  }
  if (!context.checkMode || own) steps.push(...change.align(path, source.target, source.target).steps);
  return change.plan(path, result, { steps });
}

const planners = {
  absent: planAbsent,
  file: planFile,
  directory: planDirectory,
  touch: planTouch,
  link: planLink,
  hard: planHard,
};

/** Items of a loop may want different times for one path, so a probe's name holds its question. */
const timeProbeNames = (args: Arguments) => ({
  mtime: `mtime ${args.modification_time} ${args.modification_time_format}`,
  atime: `atime ${args.access_time} ${args.access_time_format}`,
});

function queriesFor(args: Arguments): PathQuery[] {
  const { path, src, state } = args;
  const names = timeProbeNames(args);
  const probes = {
    [names.mtime]: timeProbe(args.modification_time, args.modification_time_format),
    [names.atime]: timeProbe(args.access_time, args.access_time_format),
  };
  const related =
    src === undefined
      ? []
      : [folderOf(path), src, joinPath(folderOf(path), src), joinPath(path, src), joinPath(path, baseName(src))];
  const above =
    state === 'directory' || (state === undefined && args.recurse) ? lineageQueries(withoutTrailingSlash(path)) : [];
  return [{ path, probes }, ...related.map((other) => ({ path: other })), ...above];
}

function decide(args: Arguments, snapshot: Snapshot, context: ModuleContext): Plan | Promise<Plan> {
  const { probes, target } = snapshot.at(args.path);
  const goesInside = args.state !== 'link' && args.state !== 'absent' && target?.kind === 'directory';
  const given = snapshot.at(goesInside && args.src ? joinPath(args.path, baseName(args.src)) : args.path);
  const { path, own } = given;
  const state = args.state ?? (own ? stateOf(own) : args.recurse ? 'directory' : 'file');
  if (args.recurse && state !== 'directory')
    throw new ModuleFailure("recurse option requires state to be 'directory'", { path });
  if (args.src && state !== 'link' && state !== 'hard') {
    throw new ModuleFailure("src option requires state to be 'link' or 'hard'", { path });
  }
  const byDefault = state === 'touch' ? 'now' : 'preserve';
  const names = timeProbeNames(args);
  const times = {
    mtime: wantedTime(args.modification_time ?? byDefault, probes[names.mtime]),
    atime: wantedTime(args.access_time ?? byDefault, probes[names.atime]),
  };
  return planners[state](new Change(args, snapshot, context, times), given);
}

const isForeseeable = (args: Arguments) =>
  isOwnershipOnly(args) &&
  !args.recurse &&
  args.state !== 'touch' &&
  (args.modification_time ?? args.access_time) === undefined;

export const file = defineFileModule({
  name: 'file',
  options,
  bridged: ['_diff_peek', '_original_basename'],
  prepare: (args, context) => ({
    inquiry: permissionInquiry(args.state === 'absent' ? {} : args, queriesFor(args)),
    isForeseeable: isForeseeable(args),
    decide: (snapshot) => decide(args, snapshot, context),
  }),
});
