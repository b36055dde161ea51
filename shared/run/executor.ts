import { setMaxListeners } from 'node:events';
import { isPlainMode } from '../transport/plain-mode.ts';
import { Denied, DroverError, describeError } from '../utilities/diagnostic.ts';
import { clearHosts } from './abort.ts';
import type { Platform } from './api.ts';
import type { Preparation } from './decision.ts';
import { readRun } from './history.ts';
import { HandOver } from './interruptions.ts';
import type { SliceMessage } from './ports.ts';
import { Ledger } from './state/ledger.ts';
import type { OpenRun } from './state/open-run.ts';
import { World } from './state/world.ts';
import { defaultLeaseSeconds, Fenced, Lease, type LeaseState } from './storage/lease.ts';
import { currentDecision } from './storage/log.ts';
import { RunStore } from './storage/run-store.ts';
import { readSubmission, type Submission } from './storage/submission.ts';
import { callSweeper } from './sweeper.ts';
import { withUserPaths } from './user-paths.ts';
import { enqueue } from './wake.ts';
import { earlyWriteSharer } from './work/early-writes.ts';
import { LiveOutput } from './work/live.ts';
import { Lookahead } from './work/lookahead.ts';
import type { Shift } from './work/shift.ts';
import { takeSteps, wakeIfDue } from './work/steps.ts';

export interface SliceOptions {
  /** When to hand over, in milliseconds since 1970. */
  readonly deadline?: number | undefined;
  /** Hands over at once. */
  readonly signal?: AbortSignal | undefined;
  /** Whether the holder of a lease that has not run out is known to be dead. */
  readonly isAbandoned?: ((lease: LeaseState) => boolean) | undefined;
}

const shareOfTimeForNewTasks = 0.6;

const handOver = (stop: AbortController): void => stop.abort(new HandOver('The executor is handing over.'));

async function openRun(platform: Platform, run: RunStore, { key, request }: Submission): Promise<OpenRun> {
  const [record, stored] = await Promise.all([readRun(platform, run.id), run.get(run.key('preparation'))]);
  if (!record || !stored) throw new DroverError(`Run ${run.id} never started.`, { remedy: 'Start it anew.' });
  const workspace = await platform.openWorkspace(run.id, request);
  try {
    // The orchestrator has already shown the project's warnings.
    const [program, preparation] = await Promise.all([
      workspace.loadProgram(() => {}),
      stored.read<Preparation>(0, key),
    ]);
    if (program.fingerprint.split('.').some((hash) => preparation.fingerprint.split('.').includes(hash)))
      return { platform, run, record, key, request, workspace, program, preparation };
    throw new DroverError(`The playbook has changed since run ${run.id} began, so its place in it is lost.`, {
      remedy: 'Put the files back as they were and resume it, or cancel it.',
    });
  } catch (error) {
    await workspace.close();
    throw error;
  }
}

function beginShift(open: OpenRun, slice: number, lease: Lease, stop: AbortController, deadline = Infinity): Shift {
  const { platform, run, key, workspace, preparation } = open;
  const { hostsPerSlice } = preparation;
  const world = new World(open, slice);
  const ownHosts = (): string[] =>
    world.roster.names(`${slice * hostsPerSlice}-${Math.min((slice + 1) * hostsPerSlice, world.roster.size) - 1}`);
  const ledger = new Ledger(run, key, slice, {
    keeper: world.keeper,
    onChange: (change) => world.states.add(change),
    onEvent(raw) {
      const event = withUserPaths(raw, workspace);
      platform.onEvent?.(event);
      return event;
    },
    onFailure: (error) => stop.abort(error),
    collectWrites: () => workspace.collectWrites(),
    wholeState: Number.isFinite(hostsPerSlice) ? () => world.states.changesOf(ownHosts()) : undefined,
  });
  const live = new LiveOutput(world, ledger, stop.signal);
  const transport = workspace.openTransport(
    (message) => ledger.emit({ kind: 'warning', message }),
    world.open.record.startedAt,
    live.isTracing ? (address, text) => live.trace('', address, text) : undefined,
  );
  const began = platform.clock.now();
  const restAt = began + (deadline - began) * shareOfTimeForNewTasks;
  const parts = { world, slice, ledger, lease, transport, live, restAt, busyLocally: new Set<number>() };
  // A callback plugin may do anything between two tasks.
  const lookahead = isPlainMode() || platform.callbacks ? undefined : new Lookahead(world);
  return { ...parts, lookahead, isMidStep: lease.recovering, signal: stop.signal, handOver: () => handOver(stop) };
}

async function work(shift: Shift): Promise<void> {
  const { world, ledger, lease, slice } = shift;
  const { platform, run, key } = world.open;
  await ledger.load();
  // Read after the log, so that it is never older than what the log has seen.
  const decision = await currentDecision(run, key);
  if (!decision) return lease.release('parked');
  // Nor may it be newer: its task would run with old variables.
  if (lease.recovering) await ledger.confirmLoaded();
  const tasksRun = [...ledger.progress.values()].reduce((sum, progress) => sum + (progress.tasksRun ?? 1), 0);
  await lease.noteProgress(`${decision.step}/${tasksRun}`);
  try {
    const lastSeen = await takeSteps(shift, decision);
    await lease.release('parked');
    await wakeIfDue(shift, lastSeen);
  } catch (error) {
    if (!(error instanceof HandOver)) throw error;
    await ledger.flush();
    await lease.release(shift.isMidStep ? 'handedOver' : 'parked');
    await enqueue(platform, run, [slice]);
  }
}

/** Aborts `stop` when the shift must end, and keeps the lease until `over` aborts. */
function watch(
  platform: Platform,
  lease: Lease,
  options: SliceOptions,
  stop: AbortController,
  over: AbortSignal,
): void {
  const leave = (): void => handOver(stop);
  const { deadline, signal } = options;
  lease.keep(over).catch((error: unknown) => over.aborted || stop.abort(error));
  if (deadline !== undefined)
    platform.clock.sleep(Math.max(0, deadline - platform.clock.now()), over).then(leave, () => {});
  signal?.addEventListener('abort', leave, { signal: over });
  if (signal?.aborted) leave();
}

/** Works on a slice for as long as there is work and time. False if another executor holds it. */
export async function runSlice(
  platform: Platform,
  { run: id, slice, clearsHosts }: SliceMessage,
  options: SliceOptions = {},
): Promise<boolean> {
  const run = new RunStore(platform, id, platform.retentionDays);
  if (clearsHosts) return clearHosts(platform, run, slice).then(() => true);
  const submission = await readSubmission(run);
  if (!submission) return true;
  const lease = await Lease.acquire(run, slice, platform.leaseSeconds ?? defaultLeaseSeconds, options.isAbandoned);
  if (!lease) return false;
  const [stop, over] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stop.signal);
  watch(platform, lease, options, stop, over.signal);
  let open: OpenRun | undefined;
  let shift: Shift | undefined;
  try {
    open = await openRun(platform, run, submission);
    shift = beginShift(open, slice, lease, stop, options.deadline);
    const share = earlyWriteSharer(shift);
    open.workspace.earlyWrites?.whenWanted(() => share().catch((error: unknown) => stop.abort(error)));
    await work(shift);
  } catch (error) {
    stop.abort(error instanceof Fenced ? error : new Fenced('The executor has failed.'));
    const message = open?.workspace.secrets.mask(describeError(error)) ?? describeError(error);
    // If the lease is still ours, the sweeper will send a successor.
    const failure = { message, isLasting: error instanceof DroverError, isDenied: error instanceof Denied };
    await lease.release('crashed', failure).catch(() => {});
    if (failure.isDenied) await callSweeper(platform, run).catch(() => {});
    if (!(error instanceof Fenced)) throw error;
  } finally {
    over.abort(null);
    await shift?.transport.close();
    await open?.workspace.close();
  }
  return true;
}
