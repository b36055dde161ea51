import type { PlayNode, PlayPlan, RunView, TaskPlan } from '../engine/api.ts';
import { underLimit } from '../engine/limit.ts';
import type { RunEvent, TaskInfo } from './api.ts';
import type { Course, PlayCourse } from './flow/course.ts';
import { type Frame, inHandlers } from './flow/cursor.ts';
import type { Included } from './flow/flow.ts';
import { PlayTree } from './flow/play-tree.ts';
import type { World } from './state/world.ts';
import { planningSurroundings } from './work/surroundings.ts';

// What a decision must ask of the project before the pure functions in flow/ can go on.

type Warn = (message: string) => void;

export function playTreeOf(world: World, { play, playIndex }: Course): { play: PlayCourse; tree: PlayTree } {
  const { program } = world.open;
  const node = program.plays[playIndex];
  if (!play || !node) throw new Error('No play is under way');
  return { play, tree: new PlayTree(program, world.longLoops, node, play.plan.forceHandlers, play.flow) };
}

/** The hosts of a pattern that `--limit` and the request leave. */
export function selectHosts(world: World, patterns: readonly string[], warn: Warn): string[] {
  const { inventory, open } = world;
  const { hostsOf } = underLimit(inventory, open.workspace.options, warn);
  const only = open.request.onlyHosts && new Set(open.request.onlyHosts);
  return hostsOf(patterns).filter((host) => only?.has(host) ?? true);
}

export async function planPlay(world: World, node: PlayNode, playIndex: number, warn: Warn): Promise<PlayPlan> {
  if (playIndex === 0) for (const message of (await world.open.program.forewarnings?.()) ?? []) warn(message);
  return world.open.program.planPlay(node, world.view(), planningSurroundings(world.open, `play-${playIndex}`, warn));
}

interface Place {
  readonly tree: PlayTree;
  readonly view: RunView;
  readonly frames: readonly Frame[];
  readonly host: number;
  readonly id: string;
  /** Called before planning asks the outside world. */
  readonly reachOut?: () => void;
}

export async function planTask(world: World, place: Place, warn: Warn): Promise<{ plan: TaskPlan; info: TaskInfo }> {
  const { tree, view, frames, host, id, reachOut } = place;
  const task = tree.taskAt(frames);
  const surroundings = planningSurroundings(world.open, `plan-${id}`, warn, reachOut);
  const plan = await world.open.program.planTask({
    play: tree.play,
    task,
    host: world.roster.name(host),
    view,
    surroundings,
  });
  const { action, at } = task;
  const optional = task.gathersFacts && world.open.workspace.options.settings.gathering === 'smart';
  const marks = { handler: inHandlers(frames) || undefined, optional: optional || undefined };
  return { plan, info: { id, name: plan.name, action, at, ...marks, onlyChecks: plan.onlyChecks } };
}

export const includedEvents = (world: World, included: readonly Included[]): RunEvent[] =>
  included.map(({ inclusion: { target, label }, hosts }) => ({
    kind: 'included',
    target,
    label,
    hosts: hosts.map((host) => world.roster.name(host)),
  }));
