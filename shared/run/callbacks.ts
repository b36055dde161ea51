// The run's side of callback plugins. Only a run that has some loads this file.
import type { TaskNode } from '../engine/api.ts';
import { PlayVariables, playDetails, taskDetails } from '../playbook/details.ts';
import { toDict } from '../values/plain.ts';
import type { Dict } from '../values/value.ts';
import type { PlayDetails, RunAccess, TaskDetails, VariableChange } from './api.ts';
import { type Effect, stampOf } from './decision.ts';
import type { Course } from './flow/course.ts';
import { playTreeOf } from './planning.ts';
import type { World } from './state/world.ts';
import { planningSurroundings } from './work/surroundings.ts';

const nodes = new WeakMap<TaskDetails, TaskNode>();

export function describeTask(world: World, task: TaskNode, hosts: readonly number[]): TaskDetails {
  const { options, userPaths } = world.open.workspace;
  const written = taskDetails(options, task, userPaths);
  const details = { written, hosts: hosts.map((host) => world.roster.name(host)) };
  nodes.set(details, task);
  return details;
}

export function describePlay(world: World, course: Course): PlayDetails {
  const { play, tree } = playTreeOf(world, course);
  const { patterns, strategy } = play.plan;
  const written: Dict = new Map([...playDetails(tree.play), ...toDict({ hosts: patterns, strategy })]);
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

export function accessTo(world: World, course: Course, turn: number): RunAccess {
  const { play, tree } = playTreeOf(world, course);
  const warn = (message: string) => world.open.platform.onEvent?.({ kind: 'warning', message });
  const surroundings = planningSurroundings(world.open, `callbacks-${turn}`, warn);
  const variables = new PlayVariables(world.open.program, tree.play, () => world.view(play, tree), surroundings);
  return {
    vault: variables.vault,
    variables: (host, task) => variables.all(host, task && nodes.get(task)),
    hostVariableNames: (host) => variables.namesOf(host),
    hostVariable: (host, name) => variables.valueOf(host, name),
    apply: (changes) => world.apply(changes.map((change) => effectOf(change, turn))),
  };
}
