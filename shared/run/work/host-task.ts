import { createHash } from 'node:crypto';
import type { Inclusion, TaskOutcome } from '../../engine/api.ts';
import { hiddenLabel } from '../../engine/result.ts';
import { encode } from '../../formats/codec.ts';
import type { ConnectionSettings, OwnedSession, TaskAccess, TaskSession } from '../../transport/api.ts';
import { describeError, Interruption } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import type { RunEvent } from '../api.ts';
import { type Abort, type Effect, type StateChange, stampOf } from '../decision.ts';
import { isRescued } from '../flow/cursor.ts';
import type { KeyedInclusion, Report } from '../flow/flow.ts';
import { interruptOnFailure } from '../interruptions.ts';
import { isLost } from '../shown/fields.ts';
import type { HostProgress } from '../state/checkpoint.ts';
import { identityOf } from './locks.ts';
import type { Occurrence } from './occurrence.ts';
import type { TaskShift } from './shift.ts';
import { storeFacts } from './store-facts.ts';
import { createSurroundings, type Notebook } from './surroundings.ts';
import type { TaskWatch } from './task-watch.ts';

export interface FinishedTask {
  readonly report: Report;
  readonly effects: Effect[];
  readonly abort: Abort | undefined;
  /** Enters the result and the host's new state in the ledger. */
  commit(progress: HostProgress): void;
  /** After `commit`: lets the host drop what the task printed. */
  tidy(): Promise<void>;
}

export const failedOutcome = (msg: string): TaskOutcome => ({
  status: 'failed',
  changed: false,
  result: toDict({ failed: true, changed: false, msg }),
});

function openSession(
  shift: TaskShift,
  occurrence: Occurrence,
  host: number,
  notebook: Notebook,
  connections: ConnectionSettings[],
  sessions: OwnedSession[],
): TaskSession {
  const { world, ledger, lease, live, signal } = shift;
  const { key, request } = world.open;
  const inventoryHost = world.roster.name(host);
  const access: TaskAccess = {
    inventoryHost,
    watch: (command) => live.watch(occurrence.info.id, inventoryHost, command),
    trace: live.isTracing ? (text) => live.trace(occurrence.info.id, inventoryHost, text) : undefined,
    run: identityOf(world.open.record),
    occurrence: occurrence.info.id,
    recovering: occurrence.recovering,
    epoch: lease.state.epoch,
    signal,
    journals: {
      find: (id) => ledger.journals.get(host)?.get(id),
      remember: (id, record) => ledger.rememberJournal(host, id, record),
      flush: notebook.flush,
      seal: (bytes) => key.seal(bytes),
      unseal: (bytes) => key.unseal(bytes),
    },
  };
  // Only on first use: holding a session for each task that needs no host doubles the time spent collecting garbage.
  function open(given: TaskAccess): OwnedSession {
    const opened = shift.transport.session(given);
    sessions.push(opened);
    return opened;
  }
  let session: OwnedSession | undefined;
  let localSession: OwnedSession | undefined;
  return {
    target(options) {
      connections.push(options.connection);
      const isLocal = options.connection.kind === 'local';
      if (isLocal) {
        notebook.touchFiles();
        shift.busyLocally.add(host);
      }
      if (!isLocal || request.bundle === undefined) {
        session ??= open(access);
        return session.target(options);
      }
      if (!localSession) {
        // On a stack the journal of local commands stays behind with its executor, so the log says if a task has used it.
        const localNote = `${occurrence.info.id}/${host}/local`;
        localSession = open({ ...access, recovering: notebook.read(localNote) !== undefined });
        notebook.write(localNote, true);
      }
      return localSession.target(options);
    },
  };
}

async function execute(
  shift: TaskShift,
  occurrence: Occurrence,
  host: number,
  touchFiles: () => void,
  watch: TaskWatch | undefined,
  connections: ConnectionSettings[],
  sessions: OwnedSession[],
): Promise<TaskOutcome> {
  const { world, ledger, lease, signal } = shift;
  const { info, plan, tree, frames, view } = occurrence;
  const name = world.roster.name(host);
  const label = `${info.id}/${host}`;
  const notebook: Notebook = {
    read: (note) => (ledger.notes.has(note) ? { value: ledger.notes.get(note) } : undefined),
    write: (note, value) => ledger.note(note, value, host),
    async flush() {
      signal.throwIfAborted();
      await ledger.flush(host);
      await interruptOnFailure(lease.confirm());
      signal.throwIfAborted();
    },
    warn: (message) => ledger.emit({ kind: 'warning', message }),
    touchFiles,
    noteWait: () => watch?.disturb(),
  };
  // A replay goes through the loop's items again; those already stored are not shown twice.
  const alreadyShown = (ledger.notes.get(label) as number | undefined) ?? 0;
  let shown = 0;
  try {
    const session = openSession(shift, occurrence, host, notebook, connections, sessions);
    return await world.open.program.execute({
      play: tree.play,
      task: tree.taskAt(frames),
      host: name,
      view,
      plan,
      surroundings: createSurroundings(world.open, label, notebook, signal),
      session: watch ? { target: (options) => watch.target(options, () => session.target(options)) } : session,
      scouting: watch?.scouting,
      progress(progress) {
        shown += 1;
        if (shown <= alreadyShown || signal.aborted) return;
        ledger.note(label, shown);
        ledger.emit({ kind: 'progress', task: info.id, host: name, progress }, info.action);
      },
    });
  } catch (error) {
    if (error instanceof Interruption) throw error;
    return failedOutcome(`Drover failed while running this task: ${describeError(error)}`);
  } finally {
    shift.busyLocally.delete(host);
  }
}

const keyed = (inclusion: Inclusion): KeyedInclusion => ({
  ...inclusion,
  key: createHash('sha256').update(encode(inclusion)).digest('base64url').slice(0, 22),
});

function reportOf({ status, ignored, notified, inclusions, meta, isUnloadable }: TaskOutcome): Report {
  // A host that was not reached has not begun its role, so a second mention of the role tries again.
  if (status === 'unreachable' && ignored) return { status: 'skipped', wasUnreachable: true };
  if (status === 'skipped') return { status };
  if (status === 'failed' && !ignored && isUnloadable) return { status, swept: true };
  if (status === 'failed' || status === 'unreachable') return { status: ignored ? 'ran' : status };
  return { status: 'ran', notified, inclusions: inclusions?.map(keyed), meta };
}

function resultEvents(occurrence: Occurrence, host: string, outcome: TaskOutcome, times: [number, number]): RunEvent[] {
  const { status, result, verbose, hidesDiff, delegate, ignored, inclusions, meta } = outcome;
  if (outcome.silent || (meta && !isLost(status) && status !== 'skipped')) return [];
  const includes = !isLost(status) && inclusions !== undefined && inclusions.length > 0;
  const [startedAt, time] = times;
  const rescued =
    status === 'failed' && !ignored && !outcome.isUnloadable && isRescued(occurrence.tree, occurrence.frames);
  return [
    {
      kind: 'result',
      task: occurrence.info.id,
      host,
      startedAt,
      time,
      status,
      result,
      verbose,
      hidesDiff,
      delegate,
      ignored: (isLost(status) && ignored) || undefined,
      rescued: rescued || undefined,
      includes: includes || undefined,
      weight: includes ? inclusions.length : meta ? 0 : undefined,
    },
  ];
}

function stateChanges(occurrence: Occurrence, host: string, outcome: TaskOutcome): StateChange[] {
  const { plan, view, turn, order, tree, frames } = occurrence;
  const sharing = plan.runOnce || outcome.meta === 'clear_facts' ? view.batch : [host];
  const changes = (outcome.changes ?? []).map(({ host: target, layer, values }) => {
    const hosts = target === undefined ? sharing : [target];
    // What comes from another host wins over a host's own change in the same task, whatever the split.
    const isOwn = hosts.length === 1 && hosts[0] === host;
    return { hosts, layer, values, stamp: stampOf(turn, 2 * order + (isOwn ? 0 : 1)) };
  });
  if (outcome.status !== 'failed' || outcome.ignored || !outcome.rescueVariables || !isRescued(tree, frames)) {
    return changes;
  }
  return [
    ...changes,
    { hosts: [host], layer: 'variables', values: outcome.rescueVariables, stamp: stampOf(turn, 2 * order) },
  ];
}

async function otherEffects(
  shift: TaskShift,
  occurrence: Occurrence,
  host: string,
  outcome: TaskOutcome,
): Promise<Effect[]> {
  const effects: Effect[] = (outcome.inventoryChanges ?? []).map((change) => ({ kind: 'inventory', change }));
  if (outcome.keptFiles?.length) effects.push({ kind: 'included', paths: [...outcome.keptFiles] });
  if (outcome.stats) {
    const { perHost } = outcome.stats;
    // Statistics outlive the run's key, and are shown.
    const isHidden = outcome.result.has('censored');
    const data = new Map([...outcome.stats.data].map(([name, value]) => [name, isHidden ? hiddenLabel : value]));
    const aggregate = outcome.stats.aggregate && !isHidden;
    const hosts = occurrence.plan.runOnce ? occurrence.view.batch : [host];
    effects.push({ kind: 'stats', hosts: perHost ? hosts : ['_run'], data, aggregate });
  }
  if (outcome.meta === 'refresh_inventory' && outcome.status !== 'skipped') {
    const warn = (message: string): void => shift.ledger.emit({ kind: 'warning', message });
    effects.push({ kind: 'refresh', inventory: await shift.world.open.workspace.resolveInventory(warn, true) });
  }
  return effects;
}

/** Runs a task on one host, or takes `given` as its outcome. Nothing is kept until `commit`. */
export async function runHostTask(
  shift: TaskShift,
  occurrence: Occurrence,
  host: number,
  given?: TaskOutcome,
): Promise<FinishedTask> {
  const { world, ledger, signal } = shift;
  const { clock } = world.open.platform;
  const name = world.roster.name(host);
  const startedAt = clock.now();
  const sessions: OwnedSession[] = [];
  let filesTouched = false;
  const watch = occurrence.watch?.(host);
  const touchFiles = (): void => {
    filesTouched = true;
    watch?.disturb();
  };
  signal.throwIfAborted();
  const connections: ConnectionSettings[] = [];
  const outcome = given ?? (await execute(shift, occurrence, host, touchFiles, watch, connections, sessions));
  watch?.end(outcome.status);
  // What a task says after it was interrupted is not its result.
  signal.throwIfAborted();
  const events = resultEvents(occurrence, name, outcome, [startedAt, clock.now()]);
  const changes = stateChanges(occurrence, name, outcome);
  const isOwn = ({ hosts }: StateChange): boolean => hosts.length === 1 && hosts[0] === name;
  const shared = changes.filter((change) => !isOwn(change)).map((change): Effect => ({ kind: 'state', change }));
  await storeFacts(shift, { occurrence, host, outcome, changes, connections, watch });
  return {
    report: reportOf(outcome),
    effects: [...shared, ...(await otherEffects(shift, occurrence, name, outcome))],
    abort: outcome.abort,
    commit(progress) {
      signal.throwIfAborted();
      for (const event of events) ledger.emit(event, occurrence.info.action);
      ledger.finishTask(host, progress, changes.filter(isOwn), filesTouched);
    },
    async tidy() {
      for (const session of sessions) await session.end();
    },
  };
}
