import { ModuleFailure } from '../../host/failure.ts';
import type { Permissions } from '../../host/files/effects.ts';
import { lineageQueries, missingFolders, newFolder, stepwiseFolderWork } from '../../host/files/folders.ts';
import { linkCommand } from '../../host/files/links.ts';
import { listFolder } from '../../host/files/listing.ts';
import { baseName, folderOf, joinPath, operand, withoutTrailingSlash } from '../../host/files/names.ts';
import { describePath, followed, type PathQuery, type PathState, type Snapshot } from '../../host/files/path-state.ts';
import {
  accountIds,
  adjustmentCommands,
  adjustmentWork,
  type Current,
  comparePermissions,
  isOwnershipOnly,
  permissionInquiry,
  permissionOptions,
} from '../../host/files/permissions.ts';
import { adjustmentsFor, everythingUnder } from '../../host/files/recursion.ts';
import { type FileStatus, stateOf } from '../../host/files/status.ts';
import {
  timeCommands,
  timeProbe,
  timesDiff,
  timesDiffer,
  type WantedTimes,
  wantedTime,
} from '../../host/files/times.ts';
import {
  type Command,
  followedBy,
  type Plan,
  precededBy,
  type Report,
  type Work,
  withPreview,
  workOf,
} from '../../host/plan.ts';
import { systemError } from '../../host/system-errors.ts';
import { sh } from '../../transport/script.ts';
import type { Plain, PlainObject } from '../../values/plain.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { planOnPaths, writingBeforeOwner } from './support/planning.ts';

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

type Arguments = ArgumentsOf<typeof options> & Pick<Permissions, 'withheldRights'>;

/** An owner or group has been refused, which ends Ansible's work at the first path. */
const isCutShort = (args: Arguments) => args.withheldRights !== undefined;
const neverReached = { modification_time: undefined, access_time: undefined };

/** One decision in the making: it gathers the two sides of the diff. */
class Change {
  private readonly before: Record<string, Plain> = {};
  private readonly after: Record<string, Plain> = {};

  constructor(
    readonly args: Arguments,
    readonly snapshot: Snapshot,
    readonly context: PlanContext,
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
    return followedBy(adjustmentWork(adjustment), timeCommands([path], this.times));
  }

  /** The diff is put together when it is asked for, and so holds what was noted while the work was made. */
  plan(subject: PathState, result: PlainObject, work: Work): Plan {
    const { path } = subject;
    const diff = () => ({ before: { path, ...this.before }, after: { path, ...this.after } });
    return { work: workOf(work), result, diff, subject };
  }

  /** What a dry run reports where there is no file yet to compare owner, mode and times with. */
  previewSoFar(subject: PathState, result: PlainObject, changed: boolean): Report {
    const diff = this.plan(subject, result, { commands: [] }).diff?.();
    return { changed, result: { ...result, ...describePath(subject) }, diff: () => diff };
  }
}

async function planAbsent(change: Change, given: PathState): Promise<Plan> {
  const { path, own } = given;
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
  const removal: Command = {
    script: sh`rm ${isFolder ? '-rf' : '-f'} ${operand(path)}`,
    failure: ({ reason }) => new ModuleFailure(isFolder ? `rmtree failed: ${reason}` : 'Unlinking failed.', { path }),
  };
  return change.plan(given, result, { commands: [removal], effect: { kind: 'remove', path } });
}

function planFile(change: Change, given: PathState): Plan {
  const subject = change.args.follow ? followed(given) : given;
  const { path, own } = subject;
  const state = stateOf(own);
  if (!own || (state !== 'file' && state !== 'hard')) {
    throw new ModuleFailure(`file (${path}) is ${state}, cannot continue`, { path, state });
  }
  return change.plan(subject, { path }, change.align(path, own, own));
}

async function planDirectory(change: Change, given: PathState): Promise<Plan> {
  const { args, snapshot, context, times } = change;
  const subject = args.follow ? followed(given) : given;
  const { path, own } = subject;
  if (!own) {
    change.note({ state: 'absent' }, { state: 'directory' });
    const missing = path === args.path ? missingFolders(path, snapshot) : [path];
    if (missing.length === 0) throw new ModuleFailure(`There was an issue creating ${path} as requested`, { path });
    const work = () => {
      accountIds(args, snapshot, missing[0] ?? path);
      change.align(path, newFolder(path, snapshot), undefined);
      return followedBy(
        stepwiseFolderWork(isCutShort(args) ? missing.slice(0, 1) : missing, args, snapshot),
        timeCommands([path], times),
      );
    };
    return { ...change.plan(subject, { path }, { commands: [] }), work };
  }
  if (own.kind !== 'directory') throw new ModuleFailure(`${path} already exists as a ${stateOf(own)}`, { path });
  const ownWork = change.align(path, own, own);
  if (!args.recurse || isCutShort(args)) return change.plan(subject, { path }, ownWork);
  const inside = await everythingUnder(context.target, { path, status: own }, args.follow);
  const adjustments = await adjustmentsFor(context.target, inside, args, snapshot);
  const stale = inside
    .filter(({ status }) => status.kind !== 'link' && timesDiffer(status, times))
    .map((entry) => entry.path);
  return change.plan(
    subject,
    { path },
    precededBy([...adjustmentCommands(adjustments), ...timeCommands(stale, times)], ownWork),
  );
}

function planTouch(change: Change, given: PathState): Plan {
  const { args, snapshot, times } = change;
  const { path } = given;
  if (given.own && !given.target && (times.mtime ?? times.atime) !== undefined) {
    const reason = systemError('No such file or directory', path);
    throw new ModuleFailure(`Error while updating modification or access time: ${reason}`, { path });
  }
  if (given.own) {
    const { path: real, own = given.own } = args.follow && given.target ? followed(given) : given;
    change.note({ state: stateOf(given.own) }, { state: 'touch' });
    return change.plan(given, { dest: path }, change.align(real, own, given.target));
  }
  return withPreview({ result: { dest: path } }, () => {
    change.note({ state: 'absent' }, { state: 'touch' });
    const later = change.align(path, { kind: 'file', mode: 0o666 & ~snapshot.umask }, undefined);
    // A file that cannot get its owner or mode is removed again.
    const create: Command = {
      script: sh`made=${operand(path)}; true >>"$made" && trap 'rm -f "$made"' EXIT`,
      failure: () => new ModuleFailure('Error, could not touch target.', { path }),
    };
    return change.plan(given, { dest: path }, { commands: [create, ...later.commands, { script: sh`trap - EXIT` }] });
  });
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
  const { args, snapshot } = change;
  const commands: Command[] = [];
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
    commands.push(linkCommand('link', src, path, own));
  }

  const aligned = (): Plan => {
    const leadsTo = relinks ? snapshot.at(joinPath(folderOf(path), src)) : given;
    if (!args.follow) {
      const current: Current = own && !relinks ? own : { kind: 'link', mode: 0o777 };
      commands.push(...change.align(path, current, leadsTo.target).commands);
    } else if (leadsTo.target)
      commands.push(...change.align(leadsTo.resolved, leadsTo.target, leadsTo.target).commands);
    else return change.plan(given, { ...result, warnings: [danglingWarning] }, { commands });
    const isOnlyNew = relinks && !own && leadsTo.target && commands.length === 1;
    return change.plan(given, result, {
      commands,
      effect: isOnlyNew ? { kind: 'link', path, source: src } : undefined,
    });
  };
  return given.target ? aligned() : withPreview(change.previewSoFar(given, result, relinks), aligned);
}

function planHard(change: Change, given: PathState): Plan {
  const { args, snapshot } = change;
  const commands: Command[] = [];
  const { src, force } = args;
  const { path, own } = given;
  const state = stateOf(own);
  const result = { dest: path, src: src ?? null };
  if (src === undefined) {
    if (!own || state !== 'hard') throw new ModuleFailure('src is required for creating new hardlinks');
    return change.plan(given, result, change.align(path, own, own));
  }
  const source = snapshot.at(src);
  if (!source.target) throw new ModuleFailure('src does not exist', result);
  const isSameFile = own?.inode === source.target.inode && own.device === source.target.device;
  const isLinked = state === 'link' ? given.linkText === src : isSameFile && state !== 'file';
  // Ansible follows one link, from the working folder, and only for a new path. Otherwise it links to the link itself.
  const followedText = !own && args.follow ? source.linkText : undefined;
  if (!isLinked) {
    const obstacle = state === 'hard' ? 'different hard link' : state;
    if (own && !force && state !== 'link')
      throw new ModuleFailure(`Cannot link, ${obstacle} exists at destination`, result);
    if (state !== 'hard') change.note({ state }, { state: 'hard' });
    commands.push(isSameFile ? { script: sh`:` } : linkCommand('hard', followedText ?? src, path, own));
  }
  const linked = (isLinked ? own : followedText === undefined ? source.own : undefined) ?? source.target;
  const aligned = () =>
    change.plan(given, result, precededBy(commands, { commands: change.align(path, linked, linked).commands }));
  return own ? aligned() : withPreview(change.previewSoFar(given, result, true), aligned);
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

function decide(args: Arguments, snapshot: Snapshot, context: PlanContext): Plan | Promise<Plan> {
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

export const file = defineModule({
  name: 'file',
  writesFile: true,
  options,
  bridged: ['_diff_peek', '_original_basename'],
  ignoresAccounts: true,
  plan(args, context) {
    const inquiry = permissionInquiry(args.state === 'absent' ? {} : args, queriesFor(args));
    const plan = (wanted: Arguments) =>
      planOnPaths(context.target, { ...inquiry, isForeseeable: isForeseeable(args) }, (snapshot) =>
        decide(isCutShort(wanted) ? { ...wanted, ...neverReached } : wanted, snapshot, context),
      );
    return args.state === 'touch' ? plan(args) : writingBeforeOwner<Arguments>(context.target, args, plan);
  },
});
