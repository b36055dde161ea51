// Hands a run's events to callback plugins, one at a time, and brings back what they change.
import type { Backend, Watcher } from '../../backend/backend.ts';
import type { ProgramOptions } from '../../engine/api.ts';
import { Vault } from '../../formats/vault.ts';
import type { Answerer } from '../../python/api.ts';
import { exchangeAnswers } from '../../python/exchange.ts';
import type {
  CallbackGate,
  CallbackRequest,
  HostStats,
  RunAccess,
  RunEvent,
  TaskDetails,
  VariableChange,
} from '../../run/api.ts';
import { cancelRun } from '../../run/orchestrator.ts';
import { addTally, countsOf } from '../../run/stats.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { CallbackPlugins, changesOf, type PluginOutput } from './plugins.ts';
import { refuseOnStack } from './reach.ts';

export interface Place {
  readonly backend: Backend;
  readonly options: ProgramOptions;
  readonly output: PluginOutput;
  warn(message: string): void;
}

function tooEarly(): never {
  throw new DroverError('no play has started yet');
}

export class CallbackSession implements CallbackGate {
  private work: Promise<void> = Promise.resolve();
  private queued = 0;
  private failure: Error | undefined;
  private access: RunAccess | undefined;
  private changes: VariableChange[] = [];
  private readonly tasks = new Map<string, TaskDetails>();
  private readonly stats = new Map<string, HostStats>();
  private playbookIndex = 0;
  private isFree = false;
  /** While a resumed run shows its past: the play and the tasks that it will go on with. */
  private underWay: RunEvent[] | undefined;
  private isRepeating = false;
  private id = '';

  private constructor(
    private readonly plugins: CallbackPlugins,
    private readonly place: Place,
  ) {}

  /** Undefined if there turn out to be no plugins. Else the caller must `close` it. */
  static async open(request: CallbackRequest, place: Place): Promise<CallbackSession | undefined> {
    let session: CallbackSession | undefined;
    const { vaultSecrets, settings } = place.options;
    const vault = new Vault(vaultSecrets, { matchIds: settings.vaultIdMatch });
    // The run's own vault notes what it decrypts, to keep it out of the history.
    const { decrypt } = exchangeAnswers(
      { decrypt: (text) => (session?.access?.vault ?? vault).decrypt(text) },
      place.warn,
    );
    const answerer: Answerer = (question, args) =>
      question === 'decrypt' ? decrypt(args[0] ?? null) : (session?.answer(question, args) ?? tooEarly());
    const plugins = await CallbackPlugins.load(place.options, request, place.output, answerer);
    if (!plugins) {
      const [file] = request.files;
      if (file !== undefined) {
        throw new DroverError(`The callback plugin ${file} needs Ansible, and there is none on the PATH.`, {
          remedy: 'Install ansible-core, or move the plugin away.',
        });
      }
      for (const name of request.enabled)
        place.warn(`Skipping callback plugin '${name}': there is no Ansible on the PATH.`);
      return undefined;
    }
    if (plugins.files.length > 0) session = new CallbackSession(plugins, place);
    else await plugins.close();
    return session;
  }

  get printsResults(): boolean {
    return this.plugins.printsResults;
  }

  close(): Promise<void> {
    return this.plugins.close();
  }

  /** The last moment at which a plugin can stop a run before it exists. */
  async begin(isResumed: boolean): Promise<void> {
    if (this.place.backend.stack) refuseOnStack(this.plugins.files);
    if (isResumed) this.underWay = [];
    await this.plugins.call('playbook', [0n]);
  }

  /** Lets `drive` run with a watcher that shows each event to `watcher`, and then to the plugins. */
  async watch(id: string, watcher: Watcher, drive: (watcher: Watcher) => Promise<void>): Promise<void> {
    this.id = id;
    let reported: string | undefined;
    const onEvent = (event: RunEvent): void => {
      if (event.kind === 'end') reported = event.end.error;
      if (this.underWay && event.kind !== 'end') this.recall(event, watcher);
      else this.enqueue(() => this.show(event, watcher));
    };
    try {
      await drive({ ...watcher, onEvent, callbacks: this });
    } finally {
      await this.work;
    }
    if (this.failure && !reported?.includes(this.failure.message)) throw this.failure;
  }

  attach(access: RunAccess): void {
    const { underWay } = this;
    this.underWay = undefined;
    this.enqueue(async () => {
      this.access = access;
      if (!underWay) return;
      // What the plugins changed at these events is part of the run already.
      this.isRepeating = true;
      for (const event of underWay) await this.tell(event);
      await this.collect();
      this.isRepeating = false;
    });
  }

  idle(): Promise<void> {
    return this.work;
  }

  async catchUp(): Promise<VariableChange[]> {
    this.enqueue(() => this.collect());
    await this.work;
    if (this.failure) throw this.failure;
    return this.changes.splice(0);
  }

  /** The stdout callback comes first, whichever side has it. */
  private async show(event: RunEvent, watcher: Watcher): Promise<void> {
    if (!this.printsResults) watcher.onEvent(event);
    await this.tell(event).finally(() => this.printsResults && watcher.onEvent(event));
  }

  private recall(event: RunEvent, watcher: Watcher): void {
    watcher.onEvent(event);
    addTally(this.stats, countsOf(event));
    if (event.kind === 'play') [this.underWay, this.isFree] = [[event], event.free];
    if (event.kind !== 'task' || !this.underWay) return;
    this.underWay.splice(this.isFree ? this.underWay.length : 1, this.underWay.length, event);
  }

  private enqueue(step: () => Promise<void>): void {
    this.queued += 1;
    this.work = this.work.then(async () => {
      this.queued -= 1;
      await step().catch((error: Error) => this.stop(error));
    });
  }

  /** Whether the run goes on without waiting for the plugins. */
  private get runsAhead(): boolean {
    return this.place.backend.stack !== undefined || this.isFree;
  }

  private async stop(error: Error): Promise<void> {
    if (this.failure) return;
    this.failure = error;
    const { backend, warn } = this.place;
    if (!this.runsAhead) return;
    await cancelRun(backend.ports, this.id, backend.retentionDays).catch((cause: unknown) =>
      warn(`The run could not be cancelled: ${describeError(cause)}`),
    );
  }

  private async tell(event: RunEvent): Promise<void> {
    if (this.failure || event.kind === 'warning' || event.kind === 'output') return;
    if (event.kind === 'play') {
      this.isFree = event.free;
      this.tasks.clear();
      const index = event.details?.playbookIndex ?? 0;
      if (index !== this.playbookIndex) await this.nextPlaybook(index);
    }
    if (event.kind === 'task' && event.details) this.tasks.set(event.task.id, event.details);
    addTally(this.stats, countsOf(event));
    // Changes are in time for a run that waits. It does so as a play starts, whatever the strategy.
    const isLate = this.place.backend.stack !== undefined || (this.isFree && event.kind !== 'play');
    await this.plugins.call('event', [event]);
    const looksNow = event.kind === 'play' || this.queued === 0;
    if (isLate && looksNow && event.kind !== 'end' && !this.isRepeating) await this.plugins.call('refuse_changes', []);
  }

  private async nextPlaybook(index: number): Promise<void> {
    if (!this.isRepeating) await this.plugins.call('stats', [this.stats, new Map()]);
    this.playbookIndex = index;
    await this.plugins.call('playbook', [BigInt(index)]);
  }

  private async collect(): Promise<void> {
    if (!this.failure) await this.take(changesOf(await this.plugins.call('changes', [])));
  }

  private async take(changes: readonly VariableChange[]): Promise<void> {
    if (this.isRepeating || changes.length === 0) return;
    this.changes = this.changes.concat(changes);
    await this.access?.apply(changes);
  }

  private async answer(question: string, [host, subject, changes]: Value[]): Promise<Value> {
    const { access } = this;
    if (this.place.backend.stack) throw new DroverError('the run is on a stack');
    if (!access) tooEarly();
    if (question === 'names') return access.hostVariableNames(String(host));
    if (question === 'value') return access.hostVariable(String(host), String(subject));
    await this.take(changesOf(changes));
    return access.variables(typeof host === 'string' ? host : undefined, this.tasks.get(String(subject)));
  }
}
