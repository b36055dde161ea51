import { forEachLimited } from '../utilities/concurrency.ts';
import { ExitCode } from '../utilities/diagnostic.ts';
import type { Platform, RunEvent, Verdict } from './api.ts';
import type { Decision, Preparation } from './decision.ts';
import { finishRun, slicesAtOnce } from './finish.ts';
import { sliceOf } from './flow/batches.ts';
import { fromRanges } from './flow/ranges.ts';
import { Ledger } from './state/ledger.ts';
import { Roster } from './state/roster.ts';
import { readEffects } from './storage/decisions.ts';
import { currentDecision } from './storage/log.ts';
import type { RunStore } from './storage/run-store.ts';
import type { RunKey } from './storage/seal.ts';
import { readSubmission } from './storage/submission.ts';
import { failedOutcome } from './work/host-task.ts';

/** Gives each host that was in mid-task a result, which also fences off any executor that is still alive. */
async function failUnfinishedHosts(run: RunStore, key: RunKey, decision: Decision, cause: string): Promise<void> {
  const roster = new Roster();
  for (const effect of await readEffects(run, key, decision)) if (effect.kind === 'joined') roster.add(effect.hosts);
  const preparation = await (await run.get(run.key('preparation')))?.read<Preparation>(0, key);
  const task = decision.work.kind === 'task' ? decision.work.info.id : '';
  const { status, result } = failedOutcome(`Outcome unknown: ${cause}`);
  const ignore = (): void => {};
  const hosts = fromRanges(decision.hosts);
  await forEachLimited(fromRanges(decision.slices), slicesAtOnce, async (slice) => {
    const hooks = {
      onChange: ignore,
      onEvent: (event: RunEvent) => event,
      onFailure: ignore,
      collectWrites: async () => [],
      wholeState: undefined,
    };
    const ledger = new Ledger(run, key, slice, hooks);
    await ledger.load();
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

/** Ends a run that cannot reach its own end. Its journals stay on the hosts until a later run clears them. */
export async function abortRun(
  platform: Platform,
  run: RunStore,
  cause: string,
  verdict: Verdict = 'error',
): Promise<void> {
  const key = (await readSubmission(run))?.key;
  const decision = key && (await currentDecision(run, key));
  if (decision?.work.kind === 'close' && key) return finishRun(platform, run, decision.work.ending, { decision, key });
  if (decision) await failUnfinishedHosts(run, key, decision, cause);
  const ending = { verdict, exitCode: ExitCode.error, error: `The run was given up: ${cause}` };
  await finishRun(platform, run, ending, decision && { decision, key });
}
