import { askVariables } from '../cli/vars-prompt.ts';
import type { Backend, RunDraft } from '../shared/backend/backend.ts';
import { openBackend } from '../shared/backend/open.ts';
import { cancelRun } from '../shared/run/orchestrator.ts';
import { DroverError, describeError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { RunEvent, RunResult } from './api.ts';
import { eventTranslator } from './events.ts';
import type { Request } from './requests.ts';

interface Listener {
  emit(event: RunEvent): void;
  warn(message: string): void;
}

/** As with no terminal, each `vars_prompt` takes its default. */
async function withPromptDefaults(backend: Backend, draft: RunDraft, { warn }: Listener): Promise<RunDraft> {
  const promptAnswers = await askVariables(await backend.load(draft.program, warn), async ({ name }) => {
    warn(`Not prompting for "${name}". Give it in extraVars.`);
    return undefined;
  });
  return promptAnswers.size > 0 ? { ...draft, program: { ...draft.program, promptAnswers } } : draft;
}

const neverStarted = (id: string): RunResult => ({
  id,
  verdict: 'cancelled',
  exitCode: ExitCode.interrupted,
  error: undefined,
  contacted: {},
  unreachable: {},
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

export async function drive(
  id: string,
  { stack, draft }: Request,
  listener: Listener,
  cancelling: AbortSignal,
): Promise<RunResult> {
  const backend = await openBackend({ stack, env: draft.program.env });
  try {
    const answered = await withPromptDefaults(backend, draft, listener);
    const result = cancelling.aborted ? neverStarted(id) : await runToEnd(backend, id, answered, listener, cancelling);
    listener.emit({ kind: 'end', result });
    return result;
  } finally {
    await backend.close();
  }
}
