// After a calm task, a slice goes on through the next ones without waiting for the others. It halts before anything
// that would leave a trace, and keeps the results to itself until a decision says how many count (../stretch.ts).

import { encode } from '../../formats/codec.ts';
import type { OwnedSession } from '../../transport/api.ts';
import { Interruption } from '../../utilities/diagnostic.ts';
import type { RunEvent } from '../api.ts';
import {
  type Decision,
  type ScoutedTurn,
  type StateChange,
  type StretchWork,
  stampOf,
  type TaskWork,
} from '../decision.ts';
import { nextWave, tighterLimit } from '../flow/batches.ts';
import { type Frame, pathKey } from '../flow/cursor.ts';
import { type Flow, nextTask, type Report, startFlow } from '../flow/flow.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import { countHosts, fromRanges, groupHosts, ungroupHosts } from '../flow/ranges.ts';
import { planTask, playTreeOf } from '../planning.ts';
import type { HostProgress } from '../state/checkpoint.ts';
import type { Ledger } from '../state/ledger.ts';
import type { Scouting } from '../state/world.ts';
import { reaches, treeWith } from '../stretch.ts';
import { longestReadingSeconds } from './early-reads.ts';
import { runHostTask } from './host-task.ts';
import type { Lookahead } from './lookahead.ts';
import type { Shift, TaskShift } from './shift.ts';
import { mayAct } from './task-watch.ts';

/** Nothing of a stretch is shown before its end. */
const longestScoutingMilliseconds = 2000;
const findingsNote = 'scouted';

/** What one turn would have entered in the ledger. */
interface Findings {
  readonly events: [event: RunEvent, action?: string | undefined][];
  readonly changes: [host: number, changes: readonly StateChange[]][];
}

/** Whether it leaves the other hosts, and the tasks that follow, as they are. */
function isUneventful({ report, effects, abort }: HostProgress): boolean {
  const { status, wasUnreachable, inclusions, meta } = report ?? {};
  return (status === 'ran' || status === 'skipped') && !(wasUnreachable || inclusions || meta || abort || effects[0]);
}

class Halt extends Interruption {}

class Scout implements Scouting {
  readonly states;
  private hasHalted = false;

  constructor(
    private readonly shift: Shift,
    private readonly lookahead: Lookahead,
    private readonly decision: Decision,
    private readonly hosts: readonly number[],
  ) {
    this.states = shift.world.states.copy();
  }

  readonly halt = (): never => {
    this.hasHalted = true;
    throw new Halt('This has to wait for the other hosts.');
  };

  /** Undefined if the task has to be a step of its own. */
  async run(tree: PlayTree, frames: readonly Frame[], turn: number) {
    const { shift, decision, hosts, halt } = this;
    const { world } = shift;
    const { platform, workspace, preparation } = world.open;
    this.states.moveHorizon(stampOf(turn));
    const view = world.view(decision.course.play, tree, this);
    const place = { tree, view, frames, host: hosts[0] ?? 0, id: String(turn), reachOut: halt };
    const planned = await this.unlessHalted(planTask(world, place, halt));
    if (!planned) return undefined;
    const { plan, info } = planned;
    const all = fromRanges(decision.hosts);
    const { quota } = nextWave(
      all,
      tighterLimit(plan.throttle, workspace.options.settings.forks),
      preparation.hostsPerSlice,
    );
    if (plan.runOnce || plan.firstHostOnly || quota > 0 || this.hasHalted) return undefined;
    const time = platform.clock.now();
    const banner = { kind: 'task', time, task: info, hosts: all.length } as const;
    const watch = await this.lookahead.watching({ tree, view }, frames, halt);
    const occurrence = { info, plan, frames, tree, view, turn, order: 0, recovering: false, watch };
    const findings: Findings = { events: [], changes: [] };
    const sessions: OwnedSession[] = [];
    const apart = { ...shift, ledger: this.ledgerFor(findings), transport: this.transportFor(sessions) };
    const reports = new Map<number, Report>();
    async function runOn(host: number): Promise<void> {
      const finished = await runHostTask(apart, occurrence, host);
      if (!isUneventful(finished)) halt();
      finished.commit({ effects: [] });
      reports.set(host, finished.report);
    }
    await Promise.all(hosts.map((host) => this.unlessHalted(runOn(host))));
    // A halted task's too: a host that seems in use is never yielded to another run.
    for (const session of sessions) await session.end();
    if (this.hasHalted) return undefined;
    return { findings, reports, time, banner: hosts[0] === all[0] ? banner : undefined };
  }

  private transportFor(sessions: OwnedSession[]): TaskShift['transport'] {
    return {
      session: (access) => {
        const session = this.shift.transport.session(access);
        sessions.push(session);
        return session;
      },
    };
  }

  private ledgerFor({ events, changes }: Findings): TaskShift['ledger'] {
    const { ledger } = this.shift;
    return {
      journals: ledger.journals,
      rememberJournal: (...journal) => ledger.rememberJournal(...journal),
      notes: new Map(),
      // A host's note is a reading of the clock, which would tell that the host was early.
      note: (_name, _value, host) => host !== undefined && this.halt(),
      flush: this.halt,
      emit: (event, action) => void events.push([event, action]),
      finishTask: (host, _progress, own) => {
        for (const change of own) this.states.add(change);
        changes.push([host, own]);
      },
    };
  }

  /** Any other error comes again in the task's own step, if the run gets there. */
  private async unlessHalted<T>(work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof Interruption && !(error instanceof Halt)) throw error;
      this.hasHalted = true;
      return undefined;
    }
  }
}

/** Call it when the slice's hosts have done the decision's task, which they began at `began`. */
export async function scout(shift: Shift, decision: Decision, work: TaskWork, hosts: readonly number[], began: number) {
  const { world, ledger, lookahead, live } = shift;
  const { course, reach = reaches.first } = decision;
  const { play, tree } = playTreeOf(world, course);
  let reports = new Map([...ledger.progress].flatMap(([host, { report }]) => (report ? [[host, report]] : [])));
  const isWhole = work.quota === 0 && work.earlierWaves.length === 0 && !work.plan.runOnce;
  if (!lookahead || !isWhole || live.isTracing) return undefined;
  // What the other slices scout then has no match, and so does not count.
  if (!lookahead.isCalm || ![...ledger.progress.values()].every(isUneventful)) return undefined;
  // Though skipped here, it is likely to change something elsewhere.
  if (mayAct(await lookahead.outlineOf(tree.taskAt(work.frames)))) return undefined;
  const { clock } = world.open.platform;
  // What the others have scouted is old by now. Slow reads also come together, and one that is given up is made twice.
  if (clock.now() - began > longestReadingSeconds * 1000) return undefined;
  const until = clock.now() + longestScoutingMilliseconds;
  const { disturbances } = lookahead;
  const own = new Scout(shift, lookahead, decision, hosts);
  const cursors = [...ungroupHosts(play.flow.cohorts)].filter(([host]) => reports.has(host));
  let place = { flow: { ...play.flow, cohorts: startFlow(cursors).cohorts } as Flow, frames: work.frames };
  const [scouted, findings]: [ScoutedTurn[], Findings[]] = [[], []];
  while (scouted.length < reach && clock.now() < until) {
    const { flow } = treeWith(world, course, place.flow).finishTask(place.frames, reports, 'none');
    const next = nextTask(treeWith(world, course, flow), flow);
    if (!next || countHosts(next.hosts) < hosts.length) break;
    const turn = await own.run(treeWith(world, course, next.flow), next.frames, decision.turn + scouted.length + 1);
    if (!turn) break;
    [place, reports] = [next, turn.reports];
    scouted.push({
      path: pathKey(next.frames),
      reports: groupHosts(reports, encode),
      time: turn.time,
      banner: turn.banner,
    });
    findings.push(turn.findings);
  }
  // A wait for a lock does not halt.
  if (lookahead.disturbances !== disturbances) return undefined;
  if (scouted.length > 0) ledger.note(findingsNote, findings);
  return scouted;
}

/** Begins the step and enters all in one tick. So a successor finds either the note of the step before, or all done. */
export function enterStretch(ledger: Ledger, step: number, { turns }: StretchWork): void {
  const findings = (ledger.notes.get(findingsNote) ?? []) as Findings[];
  ledger.begin(step);
  for (const { events, changes } of findings.slice(0, turns)) {
    for (const [event, action] of events) ledger.emit(event, action);
    for (const [host, own] of changes) ledger.finishTask(host, { effects: [] }, own);
  }
}
