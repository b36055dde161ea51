import type { Backend } from '../../shared/backend/backend.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import type { RunEnd } from '../../shared/run/api.ts';
import { listRuns } from '../../shared/run/history.ts';
import { newRunId } from '../../shared/run/ids.ts';
import { isLost, textField } from '../../shared/run/shown/fields.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import type { ResultEvent } from '../output/renderer.ts';
import { warn } from '../output/terminal.ts';
import { examineAccount } from './account.ts';
import { attempt, passed, type Step, stepOfFault } from './steps.ts';

const patienceSeconds = 180;

function stepOfResult({ status, result }: ResultEvent): Step {
  if (!isLost(status)) return passed('login', `as ${textField(result, 'stdout').trim()}`);
  const detail = textField(result, 'msg');
  const isBecome = status === 'failed' && /\b(sudo|su|become)\b/.test(detail);
  return { name: isBecome ? 'sudo' : stepOfFault(detail), state: 'failed', detail };
}

async function trialRun(backend: Backend, program: ProgramOptions): Promise<ResultEvent[]> {
  const id = newRunId(Date.now());
  const results: ResultEvent[] = [];
  let end: RunEnd | undefined;
  await backend.run(
    id,
    { program, title: 'doctor' },
    {
      signal: AbortSignal.timeout(patienceSeconds * 1000),
      onEvent(event) {
        if (event.kind === 'warning') warn(event.message);
        if (event.kind === 'result') results.push(event);
        if (event.kind === 'end') end = event.end;
      },
    },
  );
  if (end?.error) throw new DroverError(end.error);
  if (end) return results;
  await backend.cancel(id);
  throw new DroverError(`Run ${id} was not over after ${patienceSeconds} seconds.`, {
    remedy: "See the executor's logs, and whether other runs take all of the account's concurrency.",
  });
}

/** Only the stack can tell what it reaches, so it is given a run that changes nothing. Gives the steps of its hosts. */
export async function examineStack(
  backend: Backend,
  program: ProgramOptions,
  steps: Step[],
): Promise<Map<string, Step[]>> {
  const readTables = () =>
    Promise.all([listRuns(backend.ports)[Symbol.asyncIterator]().next(), backend.ports.facts.getMany(['doctor'])]);
  if (backend.account) steps.push(...(await examineAccount(backend.account)));
  if (steps.some(({ state }) => state === 'failed')) return new Map();
  const results =
    (await attempt(steps, 'tables', readTables, () => `readable; runs are kept for ${backend.retentionDays} days`)) &&
    (await attempt(
      steps,
      'functions',
      () => trialRun(backend, program),
      () => 'a trial run reached its end',
    ));
  return new Map(results?.map((result) => [result.host, [stepOfResult(result)]]));
}
