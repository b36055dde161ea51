import type { RunView, Surroundings, TaskNode, TaskOutline } from '../../engine/api.ts';
import { blankPlan } from '../../engine/blanks.ts';
import { Item } from '../../host/read-ahead/item.ts';
import type { Reply, RequestOptions, Target, TargetOptions } from '../../transport/api.ts';
import type { Script } from '../../transport/script.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import type { OpenRun } from '../state/open-run.ts';

/** A read, and who asks it. */
export interface Read {
  readonly login: string;
  readonly script: Script;
  readonly options: RequestOptions | undefined;
}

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
export class TaskRehearsal {
  /** The earlier task that sets a variable which this one has read. Until that has run, the rehearsal tells nothing. */
  awaits: TaskNode | undefined;
  private readonly item = new Item<boolean>(director);
  private login: string | undefined;
  private steps = 0;

  constructor(private readonly heavyTasks: WeakSet<TaskNode>) {}

  /** `setters` are the tasks that will set variables before this one. */
  async start(stage: Stage, task: TaskNode, { kind }: TaskOutline, setters: ReadonlyMap<string, TaskNode>) {
    const { open, tree, view, host } = stage;
    const { item } = this;
    const wait = () => item.wait().then(refuse);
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
      const { sharing, describe, announce, ...own } = item.share(nowhere);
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
    await item.start(async () => (await open.program.rehearse?.(run, { kind, onVariable })) ?? true);
  }

  get hasUsedAnswers(): boolean {
    return this.item.answered.length > 0;
  }

  /** Lets it go on while there are answers. Gives what it then wants, as far as that can be told. */
  async goOn(answerTo: (read: Read) => Reply | undefined): Promise<Read | 'to act' | undefined> {
    while (!this.awaits) {
      const { item, login } = this;
      const { pause } = item;
      if (pause?.kind === 'ended')
        return pause.ending.status === 'fulfilled' && pause.ending.value ? 'to act' : undefined;
      if (pause?.kind !== 'question' || item.wantsHost) return 'to act';
      if (login === undefined || !('script' in pause.question)) return undefined;
      const read = { login, script: pause.question.script, options: pause.question.options };
      const answer = answerTo(read);
      if (!answer) return read;
      await item.answer(Promise.resolve(answer));
    }
    return undefined;
  }
}
