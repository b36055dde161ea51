import type { Backend, RunDraft } from '../shared/backend/backend.ts';
import type { RunCommand } from '../shared/config/run-options.ts';
import type { Call } from '../shared/requests/api.ts';
import type { Runner } from '../shared/requests/callbacks/open.ts';
import type { PluginOutput } from '../shared/requests/callbacks/plugins.ts';
import { chooseRun, withBackend } from '../shared/requests/history.ts';
import { planRetry, requestOf, retryRequestOf } from '../shared/requests/invocation.ts';
import { withNewRun } from '../shared/requests/new-run.ts';
import { cancelRun } from '../shared/run/orchestrator.ts';
import { DroverError, describeError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { Place, RunResult } from './api.ts';
import { eventTranslator } from './events.ts';
import { callerOf, checkCall, checkRetry } from './options.ts';
import type { RunControl } from './run.ts';

const neverStarted = (id: string, verdict: 'ok' | 'cancelled'): RunResult => ({
  id,
  verdict,
  exitCode: verdict === 'ok' ? ExitCode.ok : ExitCode.interrupted,
  error: undefined,
  contacted: {},
  unreachable: {},
  notReached: [],
  customStats: {},
});

/** The library prints nothing, so what a callback plugin prints becomes a warning. */
const asWarnings = (warn: (message: string) => void): PluginOutput => ({
  hasColours: false,
  width: 79,
  write: (_stream, bytes) => warn(Buffer.from(bytes).toString().trim()),
});

async function runToEnd(
  { id, emit, warn, cancelling }: RunControl,
  backend: Backend,
  { run }: Runner,
  isLive: boolean,
): Promise<RunResult> {
  const translate = eventTranslator(id);
  let result: RunResult | undefined;
  let cancelled: Promise<void> | undefined;
  // Not `backend.cancel`, which takes a run that holds no lease yet for one whose process has gone.
  const cancel = (): void => {
    cancelled = cancelRun(backend.ports, id, backend.retentionDays).catch((error: unknown) =>
      warn(`The run could not be cancelled: ${describeError(error)}`),
    );
  };
  cancelling.addEventListener('abort', cancel);
  try {
    await run(id, {
      isLive,
      onEvent(original) {
        if (original.kind === 'output' && original.stream !== 'trace' && !isLive) return;
        const event = translate(original);
        if (event?.kind === 'end') result = event.result;
        else if (event) emit(event);
      },
    });
  } finally {
    cancelling.removeEventListener('abort', cancel);
    await cancelled;
  }
  if (result) return result;
  throw new DroverError(`Run ${id} has stopped.`, { remedy: `Go on with "drover resume ${id}".` });
}

function runDraft(control: RunControl, { stack }: Place, call: Call, draft: RunDraft): Promise<RunResult> {
  const { id, warn, cancelling } = control;
  // As with no terminal, each `vars_prompt` takes its default.
  async function ask({ name }: { name: string }): Promise<undefined> {
    warn(`Not prompting for "${name}". Give it in extraVars.`);
  }
  const starter = { call, stack, words: call.operands, stdout: undefined, output: asWarnings(warn), ask, warn };
  return withNewRun(draft, starter, async (backend, runner) =>
    cancelling.aborted ? neverStarted(id, 'cancelled') : runToEnd(control, backend, runner, draft.live === 'lines'),
  );
}

export async function runCommand(control: RunControl, command: RunCommand, operand: unknown, given: unknown) {
  const { call, place } = checkCall(command, operand, given);
  return runDraft(control, place, call, await requestOf(call, callerOf(place, control.warn)));
}

/** Having nothing to retry is a success. */
export async function retryRun(control: RunControl, run: unknown, given: unknown): Promise<RunResult> {
  const { id, again, place } = checkRetry(run, given);
  const caller = callerOf(place, control.warn);
  const retry = await withBackend({ stack: place.stack, env: caller.env }, async (backend) =>
    planRetry(backend, await chooseRun(backend, id, caller.cwd), again),
  );
  return retry
    ? runDraft(control, place, retry.call, await retryRequestOf(retry, caller))
    : neverStarted(control.id, 'ok');
}
