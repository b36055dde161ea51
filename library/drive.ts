import type { Backend, RunDraft } from '../shared/backend/backend.ts';
import { withBackend } from '../shared/requests/history.ts';
import { withPromptAnswers } from '../shared/requests/prompt-answers.ts';
import { cancelRun } from '../shared/run/orchestrator.ts';
import { DroverError, describeError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { RunEvent, RunResult } from './api.ts';
import { eventTranslator } from './events.ts';
import type { Request } from './requests.ts';

interface Listener {
  emit(event: RunEvent): void;
  warn(message: string): void;
}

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

async function runToEnd(
  backend: Backend,
  id: string,
  draft: RunDraft,
  { emit, warn }: Listener,
  cancelling: AbortSignal,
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
    await backend.run(id, draft, {
      onEvent(original) {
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

function runRequest(
  id: string,
  { stack, draft }: Request,
  listener: Listener,
  cancelling: AbortSignal,
): Promise<RunResult> {
  return withBackend({ stack, env: draft.program.env }, async (backend) => {
    // As with no terminal, each `vars_prompt` takes its default.
    const answered = await withPromptAnswers(backend, draft, listener.warn, async ({ name }) => {
      listener.warn(`Not prompting for "${name}". Give it in extraVars.`);
      return undefined;
    });
    return cancelling.aborted ? neverStarted(id, 'cancelled') : runToEnd(backend, id, answered, listener, cancelling);
  });
}

/** Without a request there is nothing to do, which is a success. */
export async function drive(
  id: string,
  request: Request | undefined,
  listener: Listener,
  cancelling: AbortSignal,
): Promise<RunResult> {
  const result = request ? await runRequest(id, request, listener, cancelling) : neverStarted(id, 'ok');
  listener.emit({ kind: 'end', result });
  return result;
}
