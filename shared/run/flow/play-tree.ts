import type { Expansion, PlayNode, Program, TaskNode } from '../../engine/api.ts';
import { cached, memoized } from '../../utilities/cache.ts';
import { type Frame, nodeAt, pathKey, type TaskTree } from './cursor.ts';
import {
  applyReports,
  extend,
  type Flow,
  type KeyedInclusion,
  type LongLoop,
  type Moved,
  type Report,
  type Spread,
} from './flow.ts';

const expansionsOf = memoized((_task: TaskNode) => new Map<string, Expansion>());

const expand = (program: Program, task: TaskNode, inclusion: KeyedInclusion): Expansion =>
  cached(expansionsOf(task), inclusion.key, () => program.expand(task, inclusion));

/** A play's tasks together with all that a flow has included so far. */
export class PlayTree implements TaskTree {
  readonly body: PlayNode['body'];
  readonly handlers: TaskNode[];
  readonly extensions: Expansion[] = [];
  private inclusions: Flow['inclusions'] = new Map();

  constructor(
    private readonly program: Program,
    private readonly longLoops: ReadonlyMap<string, LongLoop>,
    readonly play: PlayNode,
    readonly forceHandlers: boolean,
    readonly flow: Flow,
  ) {
    this.body = play.body;
    this.handlers = [...play.handlers];
    for (const { frames, inclusions } of flow.extensions) {
      this.inclusions = inclusions;
      const outer = frames.slice(0, -1);
      const expansion = this.expansion(this.taskAt(outer), outer, frames.at(-1)?.section ?? 0);
      this.extensions.push(expansion);
      this.handlers.push(...expansion.handlers);
    }
    this.inclusions = flow.inclusions;
  }

  taskAt(frames: readonly Frame[]): TaskNode {
    return nodeAt(this, frames) as TaskNode;
  }

  included(task: TaskNode, frames: readonly Frame[], section: number): Expansion['nodes'] {
    return this.expansion(task, frames, section).nodes;
  }

  /** `applyReports`, and then the handlers and variables of included roles join the play. */
  finishTask(frames: readonly Frame[], reports: ReadonlyMap<number, Report>, spread: Spread): Moved {
    const task = this.taskAt(frames);
    const applied = applyReports(this, this.flow, frames, reports, spread);
    if (applied.included.length === 0) return applied;
    let { flow } = applied;
    const includedRoles = [...(flow.includedRoles ?? [])];
    const roleNames = new Set(this.extensions.flatMap((known) => known.roleNames ?? []));
    for (const [section, { inclusion }] of applied.included.entries()) {
      const expansion = expand(this.program, task, inclusion);
      const hasNewRole = expansion.roleNames?.some((name) => !roleNames.has(name));
      for (const name of expansion.roleNames ?? []) {
        roleNames.add(name);
        const [last, times = 0] = includedRoles.at(-1) ?? [];
        if (last === name) includedRoles.pop();
        includedRoles.push([name, last === name ? times + 1 : 1]);
      }
      if ((expansion.extendsPlay || hasNewRole) && !this.extensions.includes(expansion))
        flow = extend(flow, frames, section);
    }
    return { ...applied, flow: includedRoles.length > 0 ? { ...flow, includedRoles } : flow };
  }

  private expansion(task: TaskNode, frames: readonly Frame[], section: number): Expansion {
    const all = this.inclusions.get(pathKey(frames));
    const inclusion = (typeof all === 'string' ? this.longLoops.get(all)?.inclusions : all)?.[section];
    if (!inclusion) throw new Error(`Nothing was included at ${pathKey(frames)}`);
    return expand(this.program, task, inclusion);
  }
}
