import type { RunView, Surroundings, TaskNode, TaskOutline } from '../../engine/api.ts';
import { blankPlan } from '../../engine/blanks.ts';
import { Item, type Wish } from '../../host/read-ahead/item.ts';
import type { Target, TargetOptions } from '../../transport/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import type { OpenRun } from '../state/open-run.ts';

/** Equal for targets that would give one script the same answer. Undefined if their reads must come in their turn. */
export function loginOf({
  connection,
  become,
  environment,
  deadline,
  isDelegated,
  isSecret,
}: TargetOptions): string | undefined {
  const isApart = connection.kind === 'local' || connection.leavesAfterTask || isDelegated || deadline !== undefined;
  // With a PATH, the start of a request depends on its options.
  return isApart || environment.has('PATH')
    ? undefined
    : JSON.stringify([connection, become, isSecret, [...environment]]);
}

export interface Stage {
  readonly open: OpenRun;
  readonly tree: PlayTree;
  readonly view: RunView;
  readonly host: string;
}

/** Of templates. To evaluate more twice takes longer than a round trip. */
const mostSteps = 3000;
const director = { joint: undefined, outdate() {} };
const nowhere = {} as Target;

function refuse(): never {
  throw new DroverError('This has to wait for its turn.');
}

/**
 * A coming task as an item whose turn never comes: it goes as far as its next read, and leaves no trace.
 * It only tells what to ask the host, so a wrong guess costs no more than a needless read.
 */
export class TaskRehearsal extends Item<true | undefined> {
  /** The earlier task that sets a variable which this one has read. Until that has run, the rehearsal tells nothing. */
  awaits: TaskNode | undefined;
  private login: string | undefined;
  private steps = 0;

  constructor(private readonly heavyTasks: WeakSet<TaskNode>) {
    super(director);
  }

  /** `setters` are the tasks that will set variables before this one. */
  async begin(stage: Stage, task: TaskNode, { kind }: TaskOutline, setters: ReadonlyMap<string, TaskNode>) {
    const { open, tree, view, host } = stage;
    const wait = () => this.wait().then(refuse);
    const surroundings: Surroundings = {
      now: () => open.platform.clock.now(),
      // A guess at chance is wrong, and a salt's hash is dear.
      randomBytes: refuse,
      sleep: wait,
      record: wait,
      createOnce: wait,
      prompt: wait,
      deed: refuse,
      forWriting: refuse,
      warn() {},
      onStep: () => {
        if (++this.steps > mostSteps) this.heavyTasks.add(task);
        if (this.heavyTasks.has(task)) refuse();
      },
    };
    const target = (options: TargetOptions): Target => {
      this.login = loginOf(options);
      const { sharing, describe, announce, ...own } = this.share(nowhere);
      return own;
    };
    const onVariable = (name: string): void => {
      this.awaits ??= setters.get(name);
    };
    const run = {
      play: tree.play,
      task,
      host,
      view,
      plan: blankPlan,
      surroundings,
      session: { target },
      progress() {},
    };
    await this.start(async () => {
      const wouldAct = (await open.program.rehearse?.(run, { kind, onVariable })) ?? true;
      return wouldAct ? undefined : true;
    });
  }

  /** Also undefined where that cannot be told. */
  override get wish(): Wish {
    const { awaits, login } = this;
    const wish = awaits ? undefined : super.wish;
    if (typeof wish !== 'object') return wish;
    return login !== undefined && 'script' in wish ? { ...wish, login } : undefined;
  }
}
