import { constants } from 'node:os';
import type { ModuleContext } from '../modules/api.ts';
import { joinSections, plainLocale, splitSections } from '../modules/files/support/sections.ts';
import type { ByteSource, Reply, Target } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import { decodeText } from '../utilities/bytes.ts';
import type { PlainObject } from '../values/plain.ts';
import { ModuleFailure, requireSuccess } from './failure.ts';
import { type Inquiry, inspect, inspection, mergeInquiries, type PathState, type Snapshot } from './files/inspect.ts';
import type { Installation } from './files/install.ts';
import type { Adjustment } from './files/permissions.ts';
import { describeStatus } from './files/status.ts';

export interface StepFault {
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
  /** The system's own words, such as "Permission denied". */
  readonly reason: string;
}

export interface Step {
  readonly script: Script;
  /** By default, the failure quotes the host's complaint. */
  readonly failure?: (fault: StepFault) => ModuleFailure;
}

/** A change that is simple enough to be foreseen and repeated, and to share processes with others. */
export type Effect =
  | { readonly kind: 'install'; readonly file: Installation }
  | { readonly kind: 'make'; readonly folders: readonly Adjustment[] }
  | { readonly kind: 'link'; readonly path: string; readonly source: string }
  | { readonly kind: 'adjust'; readonly adjustment: Adjustment }
  | { readonly kind: 'remove'; readonly path: string };

/** Steps that run in one round trip and one shell, up to the first that fails. */
export interface Work {
  readonly steps: readonly Step[];
  readonly stdin?: Uint8Array | ByteSource | undefined;
  /** All that the steps do, if it can be put so. */
  readonly effect?: Effect | undefined;
}

/** The work of a plan whose steps are known already. */
export const workOf = (work: Work): Plan['work'] => (work.steps.length > 0 ? () => work : undefined);

export interface Plan {
  /**
   * Undefined if nothing has to change. It is not called in check mode, so it may refuse what an earlier task of a
   * real run would have put right, such as a missing account or folder.
   */
  readonly work?: (() => Work | Work[]) | undefined;
  readonly result: PlainObject;
  /** The path whose owner, mode and size go into the result. */
  readonly subject?: string | undefined;
  /** The field that names the backup, if one is made. */
  readonly backupField?: string;
  /** Fields that are left out in check mode. */
  readonly applied?: (() => PlainObject) | undefined;
  /** Rewords a failure of the work. */
  readonly onFailure?: (failure: ModuleFailure) => ModuleFailure;
}

const errorCodes: Readonly<Record<string, keyof typeof constants.errno>> = {
  'Operation not permitted': 'EPERM',
  'No such file or directory': 'ENOENT',
  'Permission denied': 'EACCES',
  'Device or resource busy': 'EBUSY',
  'File exists': 'EEXIST',
  'Invalid cross-device link': 'EXDEV',
  'Not a directory': 'ENOTDIR',
  'Is a directory': 'EISDIR',
  'No space left on device': 'ENOSPC',
  'Read-only file system': 'EROFS',
};

/** A system error as Python prints it. */
export function systemError(reason: string, ...paths: string[]): string {
  const code = errorCodes[reason];
  return `${code ? `[Errno ${constants.errno[code]}] ` : ''}${reason}: ${paths.map((path) => `b'${path}'`).join(' -> ')}`;
}

/** The end of a program's complaint. The shells have their own words for a missing folder. */
export const reasonIn = (complaint: string): string =>
  (complaint.trimEnd().split(': ').at(-1) ?? '').replace(
    /^(Directory nonexistent|nonexistent directory)$/,
    'No such file or directory',
  );

export const describePath = ({ own, target }: PathState): PlainObject => (own && target ? describeStatus(own) : {});

function faultOf(steps: readonly Step[], reply: Reply): void {
  const mark = reply.stderr.lastIndexOf(0);
  const failure = mark < 0 ? undefined : steps[Number(reply.stderr.subarray(mark + 1))]?.failure;
  const stderr = mark < 0 ? reply.stderr : reply.stderr.subarray(0, mark);
  if (!failure) requireSuccess({ ...reply, stderr });
  const text = decodeText(stderr);
  throw failure?.({ rc: reply.rc, stdout: decodeText(reply.stdout), stderr: text, reason: reasonIn(text) });
}

/** What the next task must know. */
export interface Sequel {
  readonly inquiry: Inquiry;
  accept(snapshot: Snapshot): void;
}

/** Undefined if the inquiry asks for content, which would be kept in the journal. */
export const sequelFor = (inquiry: Inquiry | undefined, accept: Sequel['accept']): Sequel | undefined =>
  inquiry?.paths.every(({ content }) => !content) ? { inquiry, accept } : undefined;

async function performStage(target: Target, { steps, stdin }: Work, subjects: readonly string[], sequel?: Sequel) {
  const own: Inquiry = { paths: subjects.map((path) => ({ path })), skipsLinks: true };
  const inquiry = sequel ? mergeInquiries([own, sequel.inquiry]) : own;
  const after = inquiry.paths.length > 0 ? inspection(inquiry) : undefined;
  const sections = [sh`printf %s "$backup"`, ...(after?.sections ?? [])];
  const script = Script.lines([
    plainLocale,
    sh`backup=; stop() { rc=$?; printf '\\000%s' "$1" >&2; exit "$rc"; }`,
    ...steps.map((step, index) => sh`{ ${step.script}\n} || stop ${index}`),
    joinSections(sections),
  ]);
  const reply = await target.change(script, { stdin });
  if (reply.rc !== 0) faultOf(steps, reply);
  const [backup = Buffer.alloc(0), ...outputs] = splitSections(reply.stdout, sections.length);
  let snapshot: Snapshot | undefined;
  try {
    snapshot = after?.read(outputs);
    if (snapshot) sequel?.accept(snapshot);
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    // The work is done. A file that changed under the look, or the next task's trouble, does not undo it.
    snapshot = await inspect(target, own);
  }
  return { backup: decodeText(backup) || undefined, snapshot };
}

/**
 * Does the work, one round trip for each stage. The last also looks at the subjects again, though not through links,
 * and answers the sequel if it can.
 */
export async function perform(
  target: Target,
  work: Work | readonly Work[],
  subjects: string | readonly string[] = [],
  sequel?: Sequel,
) {
  const stages = [work].flat();
  for (const stage of stages.slice(0, -1)) await performStage(target, stage, []);
  return performStage(target, stages.at(-1) ?? { steps: [] }, [subjects].flat(), sequel);
}

/** The result fields of a plan that was carried out. */
export const resultOf = ({ work, result, applied }: Plan, more: PlainObject): PlainObject => ({
  changed: work !== undefined,
  ...result,
  ...(work && applied?.()),
  ...more,
});

/** Carries out a plan, or in check mode only reports it. Gives the result fields. */
export async function carryOut(
  plan: Plan,
  before: Snapshot,
  context: ModuleContext,
  sequel?: Sequel,
): Promise<PlainObject> {
  const { work, subject, backupField = 'backup_file' } = plan;
  const describe = (snapshot = before) => (subject === undefined ? {} : describePath(snapshot.at(subject)));
  if (!work || context.checkMode) return resultOf({ ...plan, applied: undefined }, describe());
  try {
    const { backup, snapshot } = await perform(context.target, work(), subject, sequel);
    return resultOf(plan, { ...(backup && { [backupField]: backup }), ...describe(snapshot) });
  } catch (error) {
    throw error instanceof ModuleFailure && plan.onFailure ? plan.onFailure(error) : error;
  }
}
