import type { BlockNode, Node, TaskNode } from '../../engine/api.ts';
import { fromRanges, type Ranges, toRanges } from './ranges.ts';

/** One level of a position in the task tree. */
export interface Frame {
  readonly kind: 'play' | 'block' | 'include' | 'handlers';
  /** Of a block: 0 for its tasks, 1 for rescue, 2 for always. Of an include: which of its inclusions. */
  readonly section: number;
  /** The node last begun in that section; -1 before the first. */
  readonly index: number;
  /** Of an include: the host's further inclusions. */
  readonly later?: Ranges | undefined;
  /** A failure goes on upwards once this section (`always`, or forced handlers) is over. */
  readonly failing?: boolean | undefined;
}

/** Where a host is in a play. Plain data, changed only by the pure functions here. */
export interface Cursor {
  readonly frames: readonly Frame[];
  /** Indexes of handlers that are still to run. */
  readonly notified: readonly number[];
  /** Keys of roles of which a task has run, and of those among them that are complete. */
  readonly rolesBegun: readonly string[];
  readonly rolesDone: readonly string[];
  /** After `meta: end_role`: the role whose remaining tasks are passed over. */
  readonly leavingRole?: string | undefined;
  /** It has a failure that no rescue will take. It may still be running `always` sections. */
  readonly failed?: boolean | undefined;
  /**
   * Another host's failure was fatal to it, or its include could not be loaded. As in Ansible, it goes through a
   * rescue but joins no later play.
   */
  readonly swept?: boolean | undefined;
  readonly unreachable?: boolean | undefined;
  /** It was taken out of the play, or has come to its end. Only the second keeps it in `ansible_play_hosts`. */
  readonly ended?: boolean | undefined;
  readonly finished?: boolean | undefined;
}

export interface TaskTree {
  readonly body: readonly Node[];
  readonly handlers: readonly TaskNode[];
  readonly forceHandlers: boolean;
  /** The tasks of one inclusion of the include task at `frames`. */
  included(task: TaskNode, frames: readonly Frame[], section: number): readonly Node[];
}

const [tasksSection, rescueSection, alwaysSection] = [0, 1, 2];

export const startCursor: Cursor = {
  frames: [{ kind: 'play', section: 0, index: -1 }],
  notified: [],
  rolesBegun: [],
  rolesDone: [],
};

export const isActive = (cursor: Cursor): boolean => !cursor.ended && !cursor.finished && !cursor.unreachable;

export const pathKey = (frames: readonly Frame[]): string =>
  frames.map(({ section, index }) => `/${section}.${index}`).join('');

/** The order of the play: negative if `a` comes first. */
export function comparePaths(a: readonly Frame[], b: readonly Frame[]): number {
  for (const [depth, left] of a.entries()) {
    const right = b[depth];
    if (!right) return 1;
    const difference = left.section - right.section || left.index - right.index;
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

export const inHandlers = (frames: readonly Frame[]): boolean => frames.some(({ kind }) => kind === 'handlers');

/** Frames never change, and a frame belongs to one position, so the way down from the top is walked once. */
const knownSections = new WeakMap<Frame, readonly Node[]>();

/** The nodes of the innermost frame's section. */
function sectionNodes(tree: TaskTree, frames: readonly Frame[]): readonly Node[] {
  const frame = frames.at(-1);
  if (!frame || frame.kind === 'play') return tree.body;
  if (frame.kind === 'handlers') return tree.handlers;
  const known = knownSections.get(frame);
  if (known) return known;
  const outer = frames.slice(0, -1);
  const parent = nodeAt(tree, outer);
  const nodes =
    parent.kind === 'task'
      ? tree.included(parent, outer, frame.section)
      : ([parent.block, parent.rescue, parent.always][frame.section] ?? []);
  knownSections.set(frame, nodes);
  return nodes;
}

export function nodeAt(tree: TaskTree, frames: readonly Frame[]): Node {
  const node = sectionNodes(tree, frames)[frames.at(-1)?.index ?? -1];
  if (!node) throw new Error(`The play has no task at ${pathKey(frames)}`);
  return node;
}

const blockOf = (tree: TaskTree, frames: readonly Frame[], depth: number): BlockNode =>
  nodeAt(tree, frames.slice(0, depth)) as BlockNode;

/** Whether a failure here would be taken by a `rescue`. */
export const isRescued = (tree: TaskTree, frames: readonly Frame[]): boolean =>
  frames.some(
    ({ kind, section }, depth) =>
      kind === 'block' && section === tasksSection && blockOf(tree, frames, depth).rescue.length > 0,
  );

const isFlush = (node: Node): boolean => node.kind === 'task' && node.implicit === 'flushHandlers';

/** Moves a host whose task has failed to the nearest `rescue` or `always`, or out of the play. */
export function fail(tree: TaskTree, cursor: Cursor): Cursor {
  const { frames } = cursor;
  const failed = cursor.failed || !isRescued(tree, frames);
  for (const [depth, { kind, section }] of [...frames.entries()].reverse()) {
    if (kind !== 'block') continue;
    const { rescue, always } = blockOf(tree, frames, depth);
    const rescues = section === tasksSection && rescue.length > 0;
    if (!rescues && (section === alwaysSection || always.length === 0)) continue;
    const frame: Frame = { kind, section: rescues ? rescueSection : alwaysSection, index: -1, failing: !rescues };
    return { ...cursor, failed, frames: [...frames.slice(0, depth), frame] };
  }
  const flush = tree.body.findIndex((node, index) => index > (frames[0]?.index ?? 0) && isFlush(node));
  if (!tree.forceHandlers || flush < 0 || inHandlers(frames)) return { ...cursor, failed, ended: true };
  const forced: Frame = { kind: 'handlers', section: 0, index: -1, failing: true };
  return { ...cursor, failed, frames: [{ kind: 'play', section: 0, index: flush }, forced] };
}

/** After `meta: clear_host_errors`. A host that is in an `always` section goes on past its block. */
export const forgive = (cursor: Cursor): Cursor => ({
  ...cursor,
  failed: undefined,
  swept: undefined,
  unreachable: undefined,
  frames: cursor.frames.map((frame) => (frame.failing ? { ...frame, failing: false } : frame)),
});

export const enterHandlers = (cursor: Cursor): Cursor => ({
  ...cursor,
  frames: [...cursor.frames, { kind: 'handlers', section: 0, index: -1 }],
});

function includeFrames(outer: readonly Frame[], sections: readonly number[]): readonly Frame[] {
  const [section, ...later] = sections;
  return section === undefined ? outer : [...outer, { kind: 'include', section, index: -1, later: toRanges(later) }];
}

export const enterInclusions = (cursor: Cursor, sections: readonly number[]): Cursor => ({
  ...cursor,
  frames: includeFrames(cursor.frames, sections),
});

function leaveSection(tree: TaskTree, cursor: Cursor, frame: Frame): Cursor {
  const outer = cursor.frames.slice(0, -1);
  if (frame.kind === 'play') return { ...cursor, finished: true };
  if (frame.failing) return fail(tree, cursor);
  if (frame.kind === 'block' && frame.section !== alwaysSection) {
    return { ...cursor, frames: [...outer, { kind: 'block', section: alwaysSection, index: -1 }] };
  }
  return { ...cursor, frames: includeFrames(outer, fromRanges(frame.later ?? '')) };
}

function completeRole(cursor: Cursor, key: string): Cursor {
  const isNew = cursor.rolesBegun.includes(key) && !cursor.rolesDone.includes(key);
  return {
    ...cursor,
    rolesDone: isNew ? [...cursor.rolesDone, key] : cursor.rolesDone,
    leavingRole: cursor.leavingRole === key ? undefined : cursor.leavingRole,
  };
}

function isDue(cursor: Cursor, frame: Frame, { role }: TaskNode): boolean {
  if (frame.kind === 'handlers') return cursor.notified.includes(frame.index);
  if (cursor.leavingRole !== undefined) return false;
  return !role || role.allowDuplicates || !cursor.rolesDone.includes(role.key) || inHandlers(cursor.frames);
}

/** A role that was included several times has its handlers run once. */
function lastCopies({ handlers }: TaskTree, { notified }: Cursor): number[] {
  const lastCopy = (index: number): number => {
    const key = handlers[index]?.handlerKey;
    return key === undefined ? index : handlers.findLastIndex(({ handlerKey }) => handlerKey === key);
  };
  return [...new Set(notified.map(lastCopy))];
}

/** The cursor on the host's next task, or an ended one. */
export function advance(tree: TaskTree, from: Cursor): Cursor {
  let cursor = from;
  for (let last = cursor.frames.at(-1); last && isActive(cursor); last = cursor.frames.at(-1)) {
    const frame = { ...last, index: last.index + 1 };
    const node = sectionNodes(tree, cursor.frames)[frame.index];
    if (!node) {
      cursor = leaveSection(tree, cursor, last);
      continue;
    }
    cursor = { ...cursor, frames: cursor.frames.with(-1, frame) };
    if (frame.kind === 'handlers' && frame.index === 0) cursor = { ...cursor, notified: lastCopies(tree, cursor) };
    if (node.kind === 'block') {
      cursor = { ...cursor, frames: [...cursor.frames, { kind: 'block', section: tasksSection, index: -1 }] };
    } else if (node.implicit === 'flushHandlers') {
      if (cursor.notified.length > 0) cursor = enterHandlers(cursor);
    } else if (node.implicit === 'roleComplete') {
      if (node.role) cursor = completeRole(cursor, node.role.key);
    } else if (isDue(cursor, frame, node)) {
      if (frame.kind !== 'handlers') return cursor;
      return { ...cursor, notified: cursor.notified.filter((handler) => handler !== frame.index) };
    }
  }
  return cursor;
}
