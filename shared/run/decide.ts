import { encode } from '../formats/codec.ts';
import { DroverError, ExitCode } from '../utilities/diagnostic.ts';
import type { Platform, RunEvent, Verdict } from './api.ts';
import type { CloseWork, Decision, Effect, Summary, TaskWork, Work } from './decision.ts';
import { nextWave, orderHosts, tighterLimit } from './flow/batches.ts';
import {
  applyBatchMeta,
  type Course,
  dropUnlisted,
  exceedsFailureLimit,
  exitCodeOf,
  failBatch,
  finishBatch,
  finishFreeBatch,
  startBatch,
  startCourse,
  startPlay,
} from './flow/course.ts';
import { advance, isActive } from './flow/cursor.ts';
import { hostsWhere, mapCursors, nextTask, type Report } from './flow/flow.ts';
import { countHosts, fromRanges, groupHosts, toRanges, ungroupHosts, union } from './flow/ranges.ts';
import { hostsDone, hostsOfLaterPlays, unfinishedHosts } from './not-reached.ts';
import { includedEvents, planPlay, planTask, playTreeOf, selectHosts } from './planning.ts';
import { endingSignalled } from './signals.ts';
import type { World } from './state/world.ts';
import { agreedStretch, nextReach, shortestStretch } from './stretch.ts';
import { withUserPaths } from './user-paths.ts';

type Step = Pick<Decision, 'work' | 'hosts' | 'slices' | 'isStretch'>;

const verdicts = new Map<number, Verdict>([
  [ExitCode.ok, 'ok'],
  [ExitCode.unreachable, 'unreachable'],
]);

/** Each wave's decision repeats the earlier ones, so equal reports are kept once. */
const mergeWaves = (summaries: readonly Summary[]): Summary => ({
  reports: groupHosts(ungroupHosts(summaries.flatMap(({ reports }) => reports)), encode),
  effects: summaries.flatMap(({ effects }) => effects),
  writes: [],
});

/** The making of one decision. It reads the project and the world, and stores nothing. */
class Deliberation {
  readonly effects: Effect[] = [];
  course: Course;
  turn: number;
  reach: number | undefined;
  /** How many of the events have been shown ahead of the decision, for callback plugins to act on. */
  shownEarly = 0;
  private isStopping = false;
  private readonly warn = (message: string): void => void this.events.push({ kind: 'warning', message });

  constructor(
    private readonly world: World,
    private readonly previous: Decision | undefined,
    readonly events: RunEvent[],
  ) {
    this.course = previous?.course ?? startCourse;
    this.turn = previous?.turn ?? 0;
    this.reach = previous?.reach;
  }

  async nextStep(arrived: readonly Summary[]): Promise<Step> {
    const { run, platform } = this.world.open;
    if (platform.callbacks) await platform.callbacks.idle();
    const work = this.previous?.work;
    // The hosts of a free step may have only just signalled the end of the play.
    const signals = await (work && work.kind !== 'free' ? run.recentSignals() : run.signals());
    const summaries = work?.kind === 'task' ? [...work.earlierWaves, ...arrived] : arrived;
    const abort = summaries.find((summary) => summary.abort)?.abort;
    const stop = abort
      ? { verdict: 'error' as const, exitCode: abort.exitCode, error: abort.message }
      : endingSignalled(signals);
    try {
      if (!stop && work?.kind === 'task' && work.waiting !== '') {
        // The next wave must see the files that this one wrote.
        const writes = arrived.flatMap((summary) => summary.writes);
        if (writes.length > 0) this.effects.push({ kind: 'files', writes });
        await this.applyEffects();
        return this.wave({ ...work, earlierWaves: [mergeWaves(summaries)] }, fromRanges(work.waiting));
      }
      await this.endTurn(summaries, signals);
      // Under a free strategy the hosts stop by themselves, so having no work left does not mean that all of it ran.
      if (stop && (abort || work?.kind === 'free')) return this.close(stop);
      this.isStopping = stop !== undefined;
      if (platform.callbacks) await this.waitForCallbacks();
      const step = (stop ? undefined : this.stretchStep(arrived)) ?? (await this.findWork());
      if (platform.callbacks && step.work.kind !== 'close') await this.waitForCallbacks();
      if (!stop || step.work.kind === 'close') return step;
      // The banner of the task that will not run goes too.
      this.events.splice(
        0,
        this.events.length,
        ...this.events.filter(({ kind }) => kind !== 'task' && kind !== 'play'),
      );
      return this.close(stop);
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      return this.close({ verdict: 'error', exitCode: error.exitCode, error: error.describe() });
    }
  }

  /** As in Ansible, nothing goes on before the plugins have dealt with all that has happened. */
  private async waitForCallbacks(): Promise<void> {
    const { world, course, turn } = this;
    const { platform, workspace } = world.open;
    if (!platform.callbacks || this.isStopping || !course.play) return;
    const { accessTo, effectOf } = await import('./callbacks.ts');
    platform.callbacks.attach(await accessTo(world, course, turn));
    for (const event of this.events.slice(this.shownEarly)) platform.onEvent?.(withUserPaths(event, workspace));
    this.shownEarly = this.events.length;
    const effects = (await platform.callbacks.catchUp()).map((change) => effectOf(change, turn));
    for (const effect of effects) this.effects.push(effect);
    await world.apply(effects);
  }

  private async endTurn(summaries: readonly Summary[], signals: ReadonlySet<string>): Promise<void> {
    const { world, previous } = this;
    this.turn += 1;
    world.beginTurn(this.turn);
    if (!previous || previous.work.kind === 'stretch') return;
    const { play } = playTreeOf(world, this.course);
    // The order of the hosts, not of the slices or their arrivals, settles every conflict.
    const rank = new Map(fromRanges(play.batch).map((host, index) => [host, index]));
    const inOrder = <T>(entries: Iterable<readonly [number, T]>): (readonly [number, T])[] =>
      [...entries].sort(([a], [b]) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));
    const writes = summaries.flatMap((summary) => summary.writes);
    const effects = inOrder(summaries.flatMap((summary) => summary.effects)).map(([, effect]) => effect);
    // A file that the task read is kept as it was before the task's writes.
    for (const effect of effects) if (effect.kind === 'included') this.effects.push(effect);
    if (writes.length > 0) this.effects.push({ kind: 'files', writes });
    for (const effect of effects) if (effect.kind !== 'included') this.effects.push(effect);
    await this.applyEffects();
    const reports = new Map(inOrder(ungroupHosts(summaries.flatMap((summary) => summary.reports))));
    if (previous.work.kind === 'task') this.endTask(previous.work, reports);
    else
      this.course = { ...this.course, play: finishFreeBatch(play, reports, signals.has(`end_play@${previous.step}`)) };
  }

  private async applyEffects(): Promise<void> {
    try {
      await this.world.apply(this.effects);
    } catch (error) {
      // Writes that clash stay out of the closing decision, or every executor would fail on them too.
      this.effects.splice(0, this.effects.length, ...this.effects.filter(({ kind }) => kind !== 'files'));
      throw error;
    }
  }

  private endTask({ plan, frames }: TaskWork, reports: ReadonlyMap<number, Report>): void {
    const { play: before, tree } = playTreeOf(this.world, this.course);
    const fatal = plan.firstHostOnly || plan.anyErrorsFatal ? 'fatal' : 'none';
    const { flow, included, longLoop } = tree.finishTask(frames, reports, plan.runOnce ? 'runOnce' : fatal);
    if (longLoop) {
      this.effects.push({ kind: 'loop', loop: longLoop });
      this.world.keepLoop(longLoop);
    }
    if (included.length > 0) this.announceIncludedFiles();
    for (const event of includedEvents(this.world, included)) this.events.push(event);
    const [first] = reports.values();
    const { inventory, roster } = this.world;
    let play = applyBatchMeta({ ...before, flow }, first?.meta);
    if (first?.meta === 'refresh_inventory') play = dropUnlisted(play, (host) => inventory.has(roster.name(host)));
    this.course = { ...this.course, play };
    if (exceedsFailureLimit(this.course, play)) {
      this.course = failBatch(this.course, play);
      this.events.push({ kind: 'noHostsLeft' });
    }
    if (!this.course.halted && !flow.cohorts.some(([, { swept }]) => swept)) return;
    const done = hostsDone(this.world, this.course, tree.finishTask(frames, reports, 'none').flow);
    this.course = { ...this.course, done: union(this.course.done ?? '', done) };
  }

  private announceIncludedFiles(): void {
    const { world } = this;
    const { program } = world.open;
    const paths = program.includedFiles?.list().filter((path) => !world.includedFiles.has(path)) ?? [];
    if (paths.length > 0) this.effects.push({ kind: 'included', paths });
    world.keepIncluded(paths);
  }

  private stretchStep(summaries: readonly Summary[]): Step | undefined {
    const { world, previous, course } = this;
    if (!previous || !course.play || !summaries.some(({ scouted }) => scouted?.length)) return undefined;
    const { flow, banners } = agreedStretch(world, course, previous.hosts, summaries);
    this.reach = nextReach(previous.reach, banners.length, summaries);
    if (banners.length < shortestStretch) return undefined;
    this.course = { ...course, play: { ...course.play, flow } };
    this.turn += banners.length - 1;
    for (const banner of banners) this.events.push(banner);
    const { hosts, slices } = previous;
    return { work: { kind: 'stretch', turns: banners.length }, hosts, slices, isStretch: true };
  }

  private async findWork(): Promise<Step> {
    for (;;) {
      const { course } = this;
      if (course.play && course.play.batch !== '') {
        const step = course.play.plan.strategy === 'linear' ? await this.taskStep() : this.freeStep();
        if (step) return step;
        const { play, tree } = playTreeOf(this.world, course);
        // A failure that waited for the end of an `always` section counts now.
        const flow = mapCursors(play.flow, (cursor) => (isActive(cursor) ? advance(tree, cursor) : cursor));
        this.course = finishBatch(course, { ...play, flow });
      } else if (course.play && course.play.waiting !== '' && !course.halted) {
        const play = startBatch(course, course.play);
        this.course = { ...course, play };
        await this.announcePlay(countHosts(play.batch));
      } else if (course.halted || !(await this.startNextPlay())) {
        const exitCode = exitCodeOf(course);
        return this.close({ verdict: verdicts.get(exitCode) ?? 'failed', exitCode });
      }
    }
  }

  private async startNextPlay(): Promise<boolean> {
    const { world, course } = this;
    const { plays } = world.open.program;
    const playIndex = course.playIndex + 1;
    const node = plays[playIndex];
    if (!node) return false;
    if (node.playbookIndex !== plays[course.playIndex]?.playbookIndex && exitCodeOf(course) !== ExitCode.ok)
      return false;
    const plan = await planPlay(world, node, playIndex, this.warn);
    // Planning has read the play's vaulted `vars_files`, which stay as they are now.
    this.announceIncludedFiles();
    const hosts = selectHosts(world, plan.patterns, this.warn);
    const joined = world.roster.add(hosts);
    if (joined.length > 0) this.effects.push({ kind: 'joined', hosts: joined });
    const ordered = world.roster.ranges(orderHosts(hosts, plan.order));
    this.course = startPlay({ ...course, playIndex }, plan, world.roster.ranges(hosts), ordered);
    if (hosts.length === 0) await this.announcePlay(0);
    if (plan.strategy !== 'linear' && plan.maxFailPercentage !== undefined) {
      this.warn('max_fail_percentage has no effect under a free strategy.');
    }
    return true;
  }

  private async announcePlay(hosts: number): Promise<void> {
    const { play, tree } = playTreeOf(this.world, this.course);
    const { name, strategy } = play.plan;
    const details =
      this.world.open.request.callbacks &&
      (await (await import('./callbacks.ts')).describePlay(this.world, this.course));
    const free = strategy !== 'linear';
    this.events.push({
      kind: 'play',
      time: this.now(),
      name,
      at: tree.play.at,
      hosts,
      free,
      ...(details && { details }),
    });
    if (details) await this.waitForCallbacks();
  }

  private async taskStep(): Promise<Step | undefined> {
    const { world } = this;
    const before = playTreeOf(world, this.course);
    const next = nextTask(before.tree, before.play.flow);
    if (!next) return undefined;
    this.course = { ...this.course, play: { ...before.play, flow: next.flow } };
    const { play, tree } = playTreeOf(world, this.course);
    const { frames } = next;
    const taking = new Set(fromRanges(next.hosts));
    const all = fromRanges(play.batch).filter((host) => taking.has(host));
    const place = { tree, view: world.view(play, tree), frames, host: all[0] ?? 0, id: String(this.turn) };
    const { plan, info } = await planTask(world, place, this.warn);
    const hosts = plan.runOnce || plan.firstHostOnly ? all.slice(0, 1) : all;
    const details =
      world.open.request.callbacks &&
      (await (await import('./callbacks.ts')).describeTask(world, tree.taskAt(frames), hosts));
    this.events.push({ kind: 'task', time: this.now(), task: info, hosts: hosts.length, ...(details && { details }) });
    return this.wave({ kind: 'task', frames, plan, info, earlierWaves: [] }, hosts);
  }

  private wave(work: Omit<TaskWork, 'quota' | 'waiting'>, remaining: readonly number[]): Step {
    const { workspace, preparation } = this.world.open;
    const limit = tighterLimit(work.plan.throttle, workspace.options.settings.forks);
    const { hosts, waiting, slices, quota } = nextWave(remaining, limit, preparation.hostsPerSlice);
    return { work: { ...work, quota, waiting: toRanges(waiting) }, hosts: toRanges(hosts), slices: toRanges(slices) };
  }

  private freeStep(): Step | undefined {
    const { play } = playTreeOf(this.world, this.course);
    const taking = new Set(fromRanges(hostsWhere(play.flow, isActive)));
    const all = fromRanges(play.batch).filter((host) => taking.has(host));
    if (all.length === 0) return undefined;
    const { slices } = nextWave(all, 0, this.world.open.preparation.hostsPerSlice);
    return { work: { kind: 'free' }, hosts: toRanges(all), slices: toRanges(slices) };
  }

  private async close(given: CloseWork['ending']): Promise<Step> {
    const { world, course } = this;
    const { userPaths, secrets } = world.open.workspace;
    let ending = given.error ? { ...given, error: secrets.mask(userPaths(given.error)) } : given;
    if (ending.verdict !== 'ok') {
      const unfinished = [...world.roster.names(unfinishedHosts(course)), ...(await hostsOfLaterPlays(world, course))];
      ending = { ...ending, unfinished };
    }
    const work: Work = { kind: 'close', ending };
    return { work, hosts: '', slices: toRanges(Array(this.world.sliceCount).keys()) };
  }

  private now(): number {
    return this.world.open.platform.clock.now();
  }
}

/** The decision that follows `previous`, given what each of its slices reported. The world takes in its effects. */
export async function decide(
  world: World,
  previous: Decision | undefined,
  summaries: readonly Summary[],
  events: RunEvent[] = [],
): Promise<Decision> {
  const { keeper } = world;
  for (const { secrets = [] } of summaries) keeper.secrets.add(secrets);
  const deliberation = new Deliberation(world, previous, events);
  const step = await deliberation.nextStep(summaries);
  const { turn, course, effects, reach } = deliberation;
  const secrets = keeper.unannounced;
  if (secrets.length > 0) effects.push({ kind: 'secrets', secrets });
  const previousEffects = previous?.effects.length ? previous.step : (previous?.previousEffects ?? -1);
  const sliceCount = world.sliceCount;
  const shown = events.map((event) => withUserPaths(event, world.open.workspace));
  const { platform } = world.open;
  if (platform.callbacks) for (const event of shown.slice(deliberation.shownEarly)) platform.onEvent?.(event);
  const kept = shown.map((event) => keeper.keep(event));
  return {
    ...step,
    step: (previous?.step ?? -1) + 1,
    sliceCount,
    turn,
    course,
    effects,
    events: shown,
    keptEvents: kept.some((event, index) => event !== shown[index]) ? kept : undefined,
    previousEffects,
    reach,
    disturbedStep: summaries.every(({ isCalm }) => isCalm) ? (previous?.disturbedStep ?? -1) : previous?.step,
  };
}

/** For a decision that has become the run's. With callback plugins, its events were shown while it was made. */
export function showEvents(platform: Platform, { events }: Decision): void {
  if (!platform.callbacks) for (const event of events) platform.onEvent?.(event);
}
