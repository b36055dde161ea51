// Reading ahead across tasks. A task's read takes along those that the coming tasks are expected to make. An answer
// serves only the very same request, and only while no task of the run has done anything but read and compute.
import type { Status, TaskNode, TaskOutline } from '../../engine/api.ts';
import { sharedReading } from '../../host/read-ahead/answers.ts';
import { canBeShared } from '../../host/read-ahead/item.ts';
import { type Reply, type SendRead, type Target, type TargetOptions, UnreachableError } from '../../transport/api.ts';
import { cached, once } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Decision } from '../decision.ts';
import { advance, type Cursor, type Frame, isActive } from '../flow/cursor.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import { ungroupHosts } from '../flow/ranges.ts';
import type { OpenRun } from '../state/open-run.ts';
import type { World } from '../state/world.ts';
import { loginOf, type Read, type Stage, TaskRehearsal } from './rehearsal.ts';

/** What the host's own programs change is seen at most this late. */
const longestUseMilliseconds = 5000;
/** A guess may lead to a mount that hangs. */
const longestReadingSeconds = 5;
const mostTasks = 400;
/** Changes tend to come together, and reading past one is wasted. So the reach follows the tasks that have only read. */
const streaks = { least: 3, most: 32, readsForEach: 4 };

const keyOf = ({ login, script, options }: Read): string => `${options?.ignoresAccounts} ${login} ${script.text}`;

/** The tasks from the cursor's on, if nothing fails and nothing is included. */
function* tasksFrom(tree: PlayTree, first: Cursor | undefined): Iterable<TaskNode> {
  for (let [cursor, count] = [first, 0]; cursor && isActive(cursor) && count < mostTasks; count += 1) {
    yield tree.taskAt(cursor.frames);
    cursor = advance(tree, cursor);
  }
}

type Setting = Pick<Stage, 'tree' | 'view'> & { readonly world: World };

const stageOf = ({ world, tree, view }: Setting, host: number): Stage => ({
  open: world.open,
  tree,
  view,
  host: world.roster.name(host),
});

const mayAct = ({ kind }: TaskOutline): boolean => kind === 'acts' || kind === 'steers';

/** An early read may hang or fail where a timely one would not. The task must not take that for the host's answer. */
const whileScouting =
  (send: SendRead, halt: () => never): SendRead =>
  (script, options) =>
    send(script, { ...options, timeoutSeconds: longestReadingSeconds }).catch((error: unknown) => {
      if (error instanceof DroverError) halt();
      throw error;
    });

class HostLookahead {
  /** Those by which the host has answered. */
  readonly logins = new Set<string>();
  streak = 0;
  private answers = new Map<string, { readonly reply: Reply; isUsed: boolean }>();
  private expiresAt = Infinity;
  private rehearsals = new Map<TaskNode, TaskRehearsal>();
  private hasFailed = false;

  constructor(private readonly slice: Lookahead) {}

  forget(): void {
    if (this.answers.size === 0) return;
    if ([...this.answers.values()].some(({ isUsed }) => !isUsed)) this.streak = 0;
    this.answers = new Map();
    this.expiresAt = Infinity;
    for (const [task, rehearsal] of this.rehearsals) if (rehearsal.hasUsedAnswers) this.rehearsals.delete(task);
  }

  async read(own: Read, send: SendRead, stage: Stage, tasks: Iterable<TaskNode>): Promise<Reply> {
    const { clock } = stage.open.platform;
    if (clock.now() > this.expiresAt) this.forget();
    const known = this.answers.get(keyOf(own));
    if (known) {
      known.isUsed = true;
      return known.reply;
    }
    const { disturbances } = this.slice;
    const mayGuess = this.streak >= streaks.least && !this.hasFailed;
    const coming = mayGuess ? await this.comingReads(own, stage, tasks) : [];
    const replies = coming.length > 0 ? await this.readTogether([own, ...coming], send) : undefined;
    const [reply, ...others] = replies ?? [];
    if (!reply) return send(own.script, own.options);
    if (disturbances !== this.slice.disturbances) {
      this.streak = 0;
      return reply;
    }
    this.expiresAt = Math.min(this.expiresAt, clock.now() + longestUseMilliseconds);
    this.answers.set(keyOf(own), { reply, isUsed: true });
    for (const [index, read] of coming.entries())
      this.answers.set(keyOf(read), { reply: others[index] ?? reply, isUsed: false });
    return reply;
  }

  /** Undefined if that failed. Only a read by itself tells whose trouble it is. */
  private async readTogether(reads: readonly Read[], send: SendRead): Promise<Reply[] | undefined> {
    const ignoresAccounts = reads.every(({ options }) => options?.ignoresAccounts);
    try {
      const { script, read } = sharedReading(reads);
      const answers = read(
        await send(script, { ignoresAccounts, timeoutSeconds: longestReadingSeconds, isRepetitive: true }),
      );
      return reads.map((each) => answers.get(each) as Reply);
    } catch (error) {
      if (!(error instanceof DroverError) || error instanceof UnreachableError) throw error;
      this.hasFailed = true;
      return undefined;
    }
  }

  /** `tasks` start with the current one. It looks no further than the first that would act. */
  private async comingReads(own: Read, stage: Stage, tasks: Iterable<TaskNode>): Promise<Read[]> {
    const reach = Math.min(this.streak, streaks.most) * streaks.readsForEach;
    const reads = new Map<string, Read>();
    const setters = new Map<string, TaskNode>();
    const passed = new Set<TaskNode>();
    const earlier = this.rehearsals;
    this.rehearsals = new Map();
    for (const task of tasks) {
      const outline = await this.slice.outlineOf(task);
      if (passed.size > 0 && outline.kind !== 'computes') {
        let rehearsal = earlier.get(task);
        if (!rehearsal || (rehearsal.awaits && !passed.has(rehearsal.awaits))) {
          rehearsal = new TaskRehearsal();
          await rehearsal.start(stage, task, outline, setters);
        }
        this.rehearsals.set(task, rehearsal);
        const wish = await rehearsal.goOn((read) => this.answers.get(keyOf(read))?.reply);
        if (wish && wish !== true && wish.login === own.login) reads.set(keyOf(wish), wish);
        if (wish === true || reads.size >= reach) break;
      }
      passed.add(task);
      for (const name of outline.sets) setters.set(name, task);
    }
    reads.delete(keyOf(own));
    return [...reads.values()];
  }
}

/** One task on one host, as the lookahead must hear of it. */
export interface TaskWatch {
  target(target: Target, options: TargetOptions): Target;
  /** The task does something after which no host's earlier answers count. */
  disturb(): void;
  end(status: Status): void;
}

/** The answers that one executor holds for its hosts. */
export class Lookahead {
  disturbances = 0;
  private step = -1;
  private disturbedStep = -1;
  private readonly hosts = new Map<string, HostLookahead>();
  /** Those that may hold answers. */
  private readonly reading = new Set<HostLookahead>();
  private readonly outlines = new WeakMap<TaskNode, Promise<TaskOutline>>();

  constructor(private readonly open: OpenRun) {}

  /** Call it before each step. After a crash, nobody knows what the step has done so far. */
  begin({ step, disturbedStep = step, work }: Decision, recovering: boolean): void {
    if (disturbedStep >= this.step) this.forget();
    this.step = step;
    if (recovering || work.kind === 'free') this.disturb();
  }

  /** Whether the slice's tasks have only read and computed in this step. */
  get isCalm(): boolean {
    return this.disturbedStep < this.step;
  }

  outlineOf(task: TaskNode): Promise<TaskOutline> {
    const outline = this.outlines.get(task) ?? this.open.program.outline?.(task) ?? Promise.resolve(unknownTask);
    this.outlines.set(task, outline);
    return outline;
  }

  /** Whether the task at `frames` is one that only reads or computes, or else is skipped on all of the hosts. */
  async mayScout(setting: Setting, frames: readonly Frame[], hosts: readonly number[]): Promise<boolean> {
    const task = setting.tree.taskAt(frames);
    const outline = await this.outlineOf(task);
    for (const host of mayAct(outline) ? hosts : []) {
      const rehearsal = new TaskRehearsal();
      await rehearsal.start(stageOf(setting, host), task, outline, new Map());
      if (!rehearsal.isSkipped) return false;
    }
    return true;
  }

  /** For the task at `frames`, where its hosts' cursors stand. While scouting, `halt` prevents each disturbance. */
  async watching(setting: Setting, frames: readonly Frame[], halt?: () => never) {
    const { tree } = setting;
    const outline = await this.outlineOf(tree.taskAt(frames));
    const cursors = once(() => ungroupHosts(tree.flow.cohorts));
    return (host: number) =>
      this.watch(stageOf(setting, host), outline, () => tasksFrom(tree, cursors().get(host)), halt);
  }

  private watch(stage: Stage, outline: TaskOutline, tasks: () => Iterable<TaskNode>, halt?: () => never): TaskWatch {
    let hasDisturbed = false;
    let host: HostLookahead | undefined;
    const disturb = (): void => {
      halt?.();
      hasDisturbed = true;
      this.disturb();
    };
    const disturbing =
      <Arguments extends unknown[], Result>(call: (...args: Arguments) => Result) =>
      (...args: Arguments): Result => {
        disturb();
        return call(...args);
      };
    const target = (real: Target, options: TargetOptions): Target => {
      if (mayAct(outline)) return disturbing(() => real)();
      const login = loginOf(options);
      const own = cached(this.hosts, stage.host, () => new HostLookahead(this));
      // A login may be waiting for what another host has yet to do.
      if (login === undefined || !own.logins.has(login)) halt?.();
      host = own;
      const read: Target['read'] = (script, more) => {
        if (!canBeShared(script, more)) disturb();
        if (hasDisturbed || login === undefined) return real.read(script, more);
        this.reading.add(own);
        return real.read(script, more, async (direct) => {
          const send = halt ? whileScouting(direct, halt) : direct;
          const isShared = outline.kind === 'reads ahead';
          const reply = await (isShared
            ? own.read({ login, script, options: more }, send, stage, tasks())
            : send(script, more));
          own.logins.add(login);
          return reply;
        });
      };
      const { change, download, reboot, reconnect } = real;
      return {
        ...real,
        read,
        change: disturbing(change),
        download: disturbing(download),
        reboot: disturbing(reboot),
        reconnect: disturbing(reconnect),
      };
    };
    const end = (status: Status): void => {
      if (host) host.streak = hasDisturbed ? 0 : host.streak + 1;
      // Others may have read while it was at work.
      if (hasDisturbed || (outline.kind === 'acts' && status !== 'skipped')) disturb();
    };
    return { target, disturb, end };
  }

  private disturb(): void {
    this.disturbances += 1;
    this.disturbedStep = this.step;
    this.forget();
  }

  private forget(): void {
    for (const host of this.reading) host.forget();
    this.reading.clear();
  }
}

const unknownTask: TaskOutline = { kind: 'acts', sets: [] };
