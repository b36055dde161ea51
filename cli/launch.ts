import type { Backend, RunDraft, Watcher } from '../shared/backend/backend.ts';
import { openBackend } from '../shared/backend/open.ts';
import { realPath } from '../shared/backend/stack/paths.ts';
import type { RunEnd, RunRecord } from '../shared/run/api.ts';
import { listRuns, readRun } from '../shared/run/history.ts';
import { newRunId } from '../shared/run/ids.ts';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { StackFlags } from './flags.ts';
import { invocationOf, type Origin, refuseOtherSettings } from './invocation.ts';
import { currentSurroundings } from './options.ts';
import { LiveProgress } from './output/progress.ts';
import type { Renderer } from './output/renderer.ts';
import { harmless, showError, warn } from './output/terminal.ts';
import { prompt } from './prompt.ts';
import { askVariables } from './vars-prompt.ts';

export async function withBackend<T>({ stack }: StackFlags, work: (backend: Backend) => Promise<T>): Promise<T> {
  const backend = await openBackend({ stack, env: currentSurroundings().env });
  try {
    return await work(backend);
  } finally {
    await backend.close();
  }
}

/** The run with this id, or else the latest of the project in the current folder. */
export async function chooseRun({ ports, stack }: Backend, id: string | undefined): Promise<RunRecord> {
  const elsewhere = stack ? '' : ' For the runs of a stack, add --stack.';
  if (id !== undefined) {
    const record = await readRun(ports, id);
    if (record) return record;
    throw new DroverError(`There is no run ${id}.`, { remedy: `"drover runs" lists them.${elsewhere}` });
  }
  const here = realPath(process.cwd());
  for await (const record of listRuns(ports)) {
    const { invocation, folders = invocation ? [invocation.cwd] : [] } = record;
    if (folders.some((folder) => realPath(folder) === here)) return record;
  }
  throw new DroverError(`There are no runs yet of the project in ${here}.`, {
    remedy: `Go to the folder that the run was started in, or give an id from "drover runs".${elsewhere}`,
  });
}

/** Shows a run until it ends or the user interrupts it, and gives the exit code. */
export async function showRun(
  backend: Backend,
  id: string,
  renderer: Renderer,
  drive: (watcher: Watcher) => Promise<void>,
): Promise<number> {
  const interrupted = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => interrupted.abort());
  const atTerminal = process.stdin.isTTY;
  const progress = new LiveProgress(renderer);
  const ask: typeof prompt = (question, options) => progress.pauseFor(() => prompt(harmless(question), options));
  const commandTo = (verb: string) => `"drover ${verb} ${id}${backend.stack ? ` --stack ${backend.stack}` : ''}"`;
  let end: RunEnd | undefined;
  try {
    await drive({
      signal: interrupted.signal,
      prompt: atTerminal ? ask : undefined,
      askPassphrase: atTerminal
        ? async (file) => (await ask(`Passphrase for ${file}: `, { echo: false })) ?? ''
        : undefined,
      onEvent(event) {
        if (event.kind === 'warning') warn(event.message);
        else renderer(event);
        progress.see(event);
        if (event.kind === 'end') end = event.end;
      },
    }).finally(() => progress.stop());
  } catch (error) {
    if (!end && !(error instanceof DroverError)) showError(`Run ${id} has stopped. Go on with ${commandTo('resume')}.`);
    throw error;
  }
  if (end?.error) showError(end.error);
  else if (end?.verdict === 'cancelled') showError(`Run ${id} was cancelled.`);
  if (end) return end.exitCode;
  showError(
    backend.stack
      ? `Run ${id} goes on. Follow it with ${commandTo('watch')}, or stop it with ${commandTo('cancel')}.`
      : `Run ${id} was interrupted; commands already begun go on. Continue it with ${commandTo('resume')}.`,
  );
  return ExitCode.interrupted;
}

/** Starts a run and shows it. `origin` is kept, so that the run can be retried. */
export function launch(flags: StackFlags, given: RunDraft, renderer: Renderer, origin: Origin): Promise<number> {
  const { command, retry } = origin;
  const invocation = invocationOf(command, given.program);
  if (retry) refuseOtherSettings(retry.of, invocation);
  const repeated = retry && { onlyHosts: retry.hosts, title: `${given.title} (retry)` };
  const draft = { ...given, invocation, ...repeated };
  return withBackend(flags, async (backend) => {
    const loaded = await backend.load(draft.program, warn);
    const promptAnswers = 'playbooks' in draft.program.source ? await askVariables(loaded) : undefined;
    const program = promptAnswers?.size ? { ...draft.program, promptAnswers } : draft.program;
    const id = newRunId(Date.now());
    return showRun(backend, id, renderer, (watcher) => backend.run(id, { ...draft, program }, watcher));
  });
}
