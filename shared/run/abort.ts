import { forEachLimited } from '../utilities/concurrency.ts';
import { DroverError, ExitCode } from '../utilities/diagnostic.ts';
import type { Platform, RunEvent, Verdict, Workspace } from './api.ts';
import type { Decision, Preparation } from './decision.ts';
import { finishRun } from './finish.ts';
import { sliceOf } from './flow/batches.ts';
import { fromRanges } from './flow/ranges.ts';
import { readRun, slicesAtOnce } from './history.ts';
import { hostsOfLaterPlays, unfinishedHosts } from './not-reached.ts';
import { Ledger } from './state/ledger.ts';
import { Roster } from './state/roster.ts';
import { World } from './state/world.ts';
import { readEffects } from './storage/decisions.ts';
import { currentDecision } from './storage/log.ts';
import type { RunStore } from './storage/run-store.ts';
import type { RunKey } from './storage/seal.ts';
import { readSubmission, type Submission } from './storage/submission.ts';
import { failedOutcome } from './work/host-task.ts';
import { identityOf } from './work/locks.ts';

async function readRoster(run: RunStore, key: RunKey, decision: Decision): Promise<Roster> {
  const roster = new Roster();
  for (const effect of await readEffects(run, key, decision)) if (effect.kind === 'joined') roster.add(effect.hosts);
  return roster;
}

/** None if the project no longer loads: the run must end all the same. */
async function readLaterHosts(platform: Platform, run: RunStore, { key, request }: Submission, decision: Decision) {
  const record = await readRun(platform, run.id);
  const preparation = await run.read<Preparation>(run.key('preparation'), key);
  if (!record || !preparation) return [];
  let workspace: Workspace | undefined;
  try {
    workspace = await platform.openWorkspace(run.id, request);
    const program = await workspace.loadProgram(() => {});
    const world = new World({ platform, run, record, key, request, workspace, program, preparation });
    await world.catchUp(decision);
    return await hostsOfLaterPlays(world, decision.course);
  } catch (error) {
    if (error instanceof DroverError) return [];
    throw error;
  } finally {
    await workspace?.close();
  }
}

async function readUnfinished(
  platform: Platform,
  run: RunStore,
  submission: Submission,
  decision: Decision,
  verdict: Verdict,
): Promise<string[]> {
  const joined = (await readRoster(run, submission.key, decision)).names(unfinishedHosts(decision.course));
  // After an error, loading the project may be the very thing that kills a process.
  return verdict === 'error' ? joined : [...joined, ...(await readLaterHosts(platform, run, submission, decision))];
}

async function loadLedger(run: RunStore, key: RunKey, slice: number): Promise<Ledger> {
  const ignore = (): void => {};
  const hooks = {
    onChange: ignore,
    onEvent: (event: RunEvent) => event,
    onFailure: ignore,
    collectWrites: async () => [],
    wholeState: undefined,
  };
  const ledger = new Ledger(run, key, slice, hooks);
  await ledger.load();
  return ledger;
}

/** Removes the journals and locks of a slice that no executor will come back to. It needs the run's key. */
export async function clearHosts(platform: Platform, run: RunStore, slice: number): Promise<void> {
  const [submission, record] = await Promise.all([readSubmission(run), readRun(platform, run.id)]);
  if (!submission || !record) return;
  const { journals } = await loadLedger(run, submission.key, slice);
  const workspace = await platform.openWorkspace(run.id, submission.request);
  const transport = workspace.openTransport(() => {}, record.startedAt);
  try {
    await Promise.all(
      [...journals.values()].map((own) => transport.removeJournals([...own.values()], identityOf(record))),
    );
  } finally {
    await transport.close();
    await workspace.close();
  }
}

/** Gives each host that was in mid-task a result, which also fences off any executor that is still alive. */
async function failUnfinishedHosts(run: RunStore, key: RunKey, decision: Decision, cause: string): Promise<void> {
  const roster = await readRoster(run, key, decision);
  const preparation = await run.read<Preparation>(run.key('preparation'), key);
  const task = decision.work.kind === 'task' ? decision.work.info.id : '';
  const { status, result } = failedOutcome(`Outcome unknown: ${cause}`);
  const hosts = fromRanges(decision.hosts);
  await forEachLimited(fromRanges(decision.slices), slicesAtOnce, async (slice) => {
    const ledger = await loadLedger(run, key, slice);
    ledger.begin(decision.step);
    const time = run.ports.clock.now();
    for (const host of hosts) {
      if (sliceOf(host, preparation?.hostsPerSlice ?? 1) !== slice || ledger.progress.get(host)?.report) continue;
      ledger.emit({ kind: 'result', task, host: roster.name(host), startedAt: time, time, status, result });
      ledger.finishTask(host, { report: { status: 'failed' }, effects: [] }, []);
    }
    await ledger.flush();
  });
}

/** Ends a run that cannot reach its own end. It does not reach the hosts: see `clearHosts`. */
export async function abortRun(
  platform: Platform,
  run: RunStore,
  cause: string,
  verdict: Verdict = 'error',
): Promise<void> {
  const submission = await readSubmission(run);
  const key = submission?.key;
  const decision = key && (await currentDecision(run, key));
  if (decision?.work.kind === 'close' && key) return finishRun(platform, run, decision.work.ending, { decision, key });
  if (decision) await failUnfinishedHosts(run, key, decision, cause);
  const unfinished = submission && decision && (await readUnfinished(platform, run, submission, decision, verdict));
  const ending = { verdict, unfinished, exitCode: ExitCode.error, error: `The run was given up: ${cause}` };
  await finishRun(platform, run, ending, decision && { decision, key });
}
