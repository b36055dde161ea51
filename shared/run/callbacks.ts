// The run's side of callback plugins. Only a run that has some loads this file.
import type { ProgramDetails, TaskNode } from '../engine/api.ts';
import { toDict } from '../values/plain.ts';
import type { Dict } from '../values/value.ts';
import type { PlayDetails, RunAccess, TaskDetails, VariableChange } from './api.ts';
import { type Effect, stampOf } from './decision.ts';
import type { Course } from './flow/course.ts';
import { playTreeOf } from './planning.ts';
import type { World } from './state/world.ts';
import { planningSurroundings } from './work/surroundings.ts';

const nodes = new WeakMap<TaskDetails, TaskNode>();

function detailsOf({ open: { program } }: World): Promise<ProgramDetails> {
  if (!program.details) throw new TypeError('This program calls no callback plugins');
  return program.details();
}

export async function describeTask(world: World, task: TaskNode, hosts: readonly number[]): Promise<TaskDetails> {
  const written = (await detailsOf(world)).task(task, world.open.workspace.userPaths);
  const details = { written, hosts: hosts.map((host) => world.roster.name(host)) };
  nodes.set(details, task);
  return details;
}

export async function describePlay(world: World, course: Course): Promise<PlayDetails> {
  const details = await detailsOf(world);
  const { play, tree } = playTreeOf(world, course);
  const { patterns, strategy } = play.plan;
  const written: Dict = new Map([...details.play(tree.play), ...toDict({ hosts: patterns, strategy })]);
  return {
    written,
    index: course.playIndex,
    playbookIndex: tree.play.playbookIndex ?? 0,
    batch: world.roster.names(play.batch),
    inventory: world.inventory.outline(),
  };
}

/** What a plugin sets is seen in the turn that is under way, and loses to what that turn's task sets. */
export function effectOf(change: VariableChange, turn: number): Effect {
  if (change.kind === 'variables') return { kind: 'inventory', change };
  const { host, layer, values } = change;
  return { kind: 'state', change: { hosts: [host], layer, values, stamp: stampOf(turn) - 1 } };
}

export async function accessTo(world: World, course: Course, turn: number): Promise<RunAccess> {
  const details = await detailsOf(world);
  const { play, tree } = playTreeOf(world, course);
  const warn = (message: string) => world.open.platform.onEvent?.({ kind: 'warning', message });
  const surroundings = planningSurroundings(world.open, `callbacks-${turn}`, warn);
  const variables = details.variables(tree.play, () => world.view(play, tree), surroundings);
  return {
    vault: variables.vault,
    variables: (host, task) => variables.all(host, task && nodes.get(task)),
    hostVariableNames: (host) => variables.namesOf(host),
    hostVariable: (host, name) => variables.valueOf(host, name),
    apply: (changes) => world.apply(changes.map((change) => effectOf(change, turn))),
  };
}
