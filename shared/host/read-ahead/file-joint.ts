import { sh } from '../../transport/script.ts';
import { type Group, groupRuns } from '../../utilities/groups.ts';
import type { HostTarget, Rider, Verdict } from '../api.ts';
import { ModuleFailure } from '../failure.ts';
import { type FileEffect, pathOf } from '../files/effects.ts';
import { makingCommands } from '../files/folders.ts';
import { inspect, inspection } from '../files/inspect.ts';
import { installWork, lengthOf } from '../files/install.ts';
import { linkCommand } from '../files/links.ts';
import { folderOf, inBatches, operand } from '../files/names.ts';
import type { Inquiry, Snapshot } from '../files/path-state.ts';
import { adjustmentCommands } from '../files/permissions.ts';
import { unstagingCommand } from '../files/staging.ts';
import { identityOf } from '../files/status.ts';
import { Conflict } from '../guard.ts';
import { failedCommandOf, perform } from '../perform.ts';
import type { Plan, Work } from '../plan.ts';
import { Forecast, Unforeseeable } from './forecast.ts';
import type { Answers, Item, Question } from './item.ts';
import { appliedWith, type Joint, joinableOffer } from './joint.ts';

interface Member {
  readonly plan: Plan;
  readonly effect: FileEffect | undefined;
  /** The file that it writes. Or one that an earlier member writes, if it was decided on that coming content. */
  readonly file: string | undefined;
  /** The size that its subject has after it, if that file is written. */
  readonly size: number | undefined;
}

/** Whether the joint's work changes its subject, which must then be looked at again. */
const isAffected = ({ effect, file }: Member) => effect !== undefined || file !== undefined;

const appliedVerdict = (member: Member, after: Snapshot | undefined): Verdict =>
  appliedWith(member.plan, isAffected(member) ? after : undefined, member.size);

/** Consecutive effects of one kind, which share processes. */
interface Run {
  readonly effects: Group<FileEffect>;
  readonly work: Work;
}

const mostBytes = 64 * 1024 * 1024;

function foreseeableInquiry(question: Question | undefined): Inquiry | undefined {
  const isInquiry = question && 'survey' in question && question.survey === inspection;
  const inquiry = isInquiry ? (question.about as Inquiry) : undefined;
  return inquiry?.isForeseeable ? inquiry : undefined;
}

const outlastsFileEffects = ({ options }: Question) => options?.asksAboutAccounts === true;

function workFor(effects: Group<FileEffect>, before: Snapshot): Work {
  const files = effects.flatMap((effect) => (effect.kind === 'install' ? effect.file : []));
  if (files.length > 0) {
    const { commands, stdin } = installWork(files, {}, before);
    return { commands: [...commands, unstagingCommand], stdin };
  }
  const removed = effects.flatMap((effect) => (effect.kind === 'remove' ? effect.path : []));
  const links = effects.filter((effect) => effect.kind === 'link');
  const commands = [
    ...inBatches(removed).map((paths) => ({ script: sh`rm -f ${paths.map(operand)}` })),
    ...makingCommands(effects.flatMap((effect) => (effect.kind === 'make' ? effect.folders : []))),
    ...links.map(({ source, path }) => linkCommand('link', source, path, undefined)),
    ...adjustmentCommands(effects.flatMap((effect) => (effect.kind === 'adjust' ? effect.adjustment : []))),
  ];
  return { commands };
}

/** One request, unless several runs need standard input. */
function requestsFor(runs: readonly Run[]): Work[] {
  const requests: Work[] = [];
  for (const { work } of runs) {
    const last = requests.at(-1);
    if (!last || (last.stdin && work.stdin)) requests.push(work);
    else requests.splice(-1, 1, { commands: [...last.commands, ...work.commands], stdin: work.stdin ?? last.stdin });
  }
  return requests;
}

/** Changes to files, folders and links that cannot bear on each other in unknown ways. They are made in their order. */
export class FileJoint implements Joint {
  private readonly members: Member[] = [];
  private readonly forecast: Forecast;
  private bytes = 0;

  private constructor(
    private readonly before: Snapshot,
    private readonly target: HostTarget,
  ) {
    this.forecast = new Forecast(before);
  }

  static startingWith(item: Item<unknown>, answers: Answers): Joint | undefined {
    const question = item.answered.at(-1);
    const inquiry = foreseeableInquiry(question);
    const snapshot = question && (answers.get(question) as Snapshot | undefined);
    if (!inquiry || !snapshot || item.pause?.kind !== 'offer') return undefined;
    const joint = new FileJoint(snapshot, item.pause.target);
    return joint.add(item, inquiry) ? joint : undefined;
  }

  async admit(item: Item<unknown>, answers: Answers): Promise<boolean> {
    const question = item.pause?.kind === 'question' ? item.pause.question : undefined;
    const inquiry = foreseeableInquiry(question);
    if (!question || !inquiry || answers.get(question) !== this.before) return false;
    if (!item.answered.every(outlastsFileEffects) || this.bytes > mostBytes) return false;
    await item.answer(Promise.resolve(this.forecast.snapshot));
    return this.add(item, inquiry);
  }

  private add(item: Item<unknown>, inquiry: Inquiry): boolean {
    const { forecast } = this;
    try {
      const offer = joinableOffer(item);
      const effect = offer?.work?.effect;
      if (!offer || effect?.kind === 'rewrite') return false;
      const { subject } = offer.plan;
      // A new folder's owner and mode are known only once it is there.
      if (subject?.own && !this.before.at(subject.path).own) return false;
      const written = effect?.kind === 'install' ? effect.file : undefined;
      if (written && this.hasMovedOnFrom(written.path)) return false;
      if (effect) forecast.record(effect);
      const file = written ?? inquiry.paths.map(({ path }) => forecast.fileAt(path)).find(Boolean);
      const content = subject && forecast.fileAt(subject.path)?.source;
      this.members.push({ plan: offer.plan, effect, file: file?.path, size: content && lengthOf(content) });
      this.bytes += written ? lengthOf(written.source) : 0;
      return true;
    } catch (error) {
      if (error instanceof Unforeseeable) return false;
      throw error;
    }
  }

  /** Whether another effect has followed a write of the file. That write must then arrive before it. */
  private hasMovedOnFrom(path: string): boolean {
    if (!this.members.some(({ file }) => file === path)) return false;
    return this.members.findLast(({ effect }) => effect)?.file !== path;
  }

  /** Consecutive contents for one file come down to the last. */
  private runs(): Run[] {
    const files = this.forecast.close();
    const lastWriters = new Map(
      this.members.flatMap((one) => (one.effect?.kind === 'install' ? [[one.file, one]] : [])),
    );
    const effects = this.members.flatMap((member): FileEffect[] => {
      if (member.effect?.kind !== 'install') return member.effect ? [member.effect] : [];
      const file = lastWriters.get(member.file) === member ? files.get(member.effect.file.path) : undefined;
      return file ? [{ kind: 'install', file }] : [];
    });
    // Each folder stages its own files, which so inherit its group and access list.
    const keyOf = (effect: FileEffect) => (effect.kind === 'install' ? `/${folderOf(effect.file.path)}` : effect.kind);
    return groupRuns(effects, keyOf).map((run) => ({ effects: run, work: workFor(run, this.before) }));
  }

  async apply(rider: Rider | undefined): Promise<(Verdict | undefined)[]> {
    const runs = this.runs();
    const subjects = this.members.filter(isAffected).flatMap(({ plan }) => plan.subject?.path ?? []);
    try {
      const { snapshot } = await perform(this.target, requestsFor(runs), { subjects, rider });
      return this.members.map((member) => appliedVerdict(member, snapshot));
    } catch (error) {
      if (!(error instanceof ModuleFailure)) throw error;
      return this.verdictsAfter(error, runs, subjects);
    }
  }

  /** Runs before the failure are done, and those after it were not begun. Of the one that failed, the host must tell. */
  private async verdictsAfter(failure: ModuleFailure, runs: readonly Run[], subjects: readonly string[]) {
    const command = failedCommandOf(failure);
    const failedAt = runs.findIndex(({ work }) => command && work.commands.includes(command));
    const pathsIn = (some: readonly Run[]) => some.flatMap(({ effects }) => effects.map(pathOf));
    const done = new Set(pathsIn(runs.slice(0, Math.max(failedAt, 0))));
    const inDoubt =
      failure instanceof Conflict ? [] : pathsIn(failedAt < 0 ? runs : runs.slice(failedAt, failedAt + 1));
    const paths = done.size + inDoubt.length > 0 ? [...subjects, ...inDoubt].map((path) => ({ path })) : [];
    const after = paths.length > 0 ? await inspect(this.target, { paths, skipsLinks: true }) : this.before;
    const entryIn = (snapshot: Snapshot, path: string) => {
      const { own } = snapshot.at(path);
      return own && identityOf(own);
    };
    return this.members.map((member) => {
      const { effect, file } = member;
      const path = file ?? (effect && pathOf(effect));
      if (path === undefined) return undefined;
      if (done.has(path)) return appliedVerdict(member, after);
      const isBegun = effect?.kind === 'adjust' || entryIn(after, path) !== entryIn(this.before, path);
      if (!inDoubt.includes(path) || !isBegun) return undefined;
      // A file arrives whole. Any other effect can be repeated, which finishes it.
      return file === undefined ? {} : appliedVerdict(member, after);
    });
  }
}
