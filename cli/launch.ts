import type { Backend, RunDraft, Watcher } from '../shared/backend/backend.ts';
import { DetailedExitCode } from '../shared/catalog/apply/exit-code.ts';
import type { Settings } from '../shared/config/settings.ts';
import type { Call } from '../shared/requests/api.ts';
import { withBackend as withChosenBackend } from '../shared/requests/history.ts';
import { requestOf } from '../shared/requests/invocation.ts';
import { withNewRun } from '../shared/requests/new-run.ts';
import type { RunEnd, RunRecord } from '../shared/run/api.ts';
import { newRunId } from '../shared/run/ids.ts';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { StackFlags } from './flags.ts';
import { terminalCaller } from './options.ts';
import {
  chooseRenderer,
  isMinimalCallback,
  pluginOutput,
  runOutput,
  startLog,
  useColours,
} from './output/callbacks.ts';
import { livePrinter } from './output/live.ts';
import { LiveProgress } from './output/progress.ts';
import type { Renderer } from './output/renderer.ts';
import { harmless, isLive, showError, warn } from './output/terminal.ts';
import { prompt } from './prompt.ts';
import { askAtTerminal } from './vars-prompt.ts';

export const withBackend = <T>({ stack }: StackFlags, work: (backend: Backend) => Promise<T>): Promise<T> =>
  withChosenBackend({ stack, env: terminalCaller().env }, work);

/** Shows a run until it ends or the user interrupts it, and gives the exit code. */
export async function showRun(
  backend: Backend,
  { id, checkMode = false, invocation }: Pick<RunRecord, 'id'> & Partial<RunRecord>,
  renderer: Renderer,
  drive: (watcher: Watcher) => Promise<void>,
  showsLines = false,
): Promise<number> {
  const interrupted = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => interrupted.abort());
  const atTerminal = process.stdin.isTTY;
  const progress = new LiveProgress(renderer);
  const ask: typeof prompt = (question, options) => progress.pauseFor(() => prompt(harmless(question), options));
  const commandTo = (verb: string) => `"drover ${verb} ${id}${backend.stack ? ` --stack ${backend.stack}` : ''}"`;
  const detailed = invocation?.values?.detailedExitcodes ? new DetailedExitCode(checkMode) : undefined;
  const showOutput = renderer.takesOutput
    ? renderer
    : livePrinter(Boolean(renderer.isForPrograms || renderer.isLeftToPlugin));
  let end: RunEnd | undefined;
  try {
    await drive({
      signal: interrupted.signal,
      isLive: showsLines,
      prompt: atTerminal ? ask : undefined,
      askPassphrase: atTerminal
        ? async (file) => (await ask(`Passphrase for ${file}: `, { echo: false })) ?? ''
        : undefined,
      onEvent(event) {
        if (event.kind === 'warning') warn(event.message);
        else if (event.kind !== 'output') renderer(event);
        else if (showsLines || event.stream === 'trace') showOutput(event);
        progress.see(event);
        if (event.kind === 'result') detailed?.add(event);
        if (event.kind === 'end') end = event.end;
      },
    }).finally(() => progress.stop());
  } catch (error) {
    if (!end && !(error instanceof DroverError)) showError(`Run ${id} has stopped. Go on with ${commandTo('resume')}.`);
    throw error;
  }
  if (end?.error) showError(end.error);
  else if (end?.verdict === 'cancelled') showError(`Run ${id} was cancelled.`);
  if (end) return detailed ? detailed.instead(end.exitCode) : end.exitCode;
  showError(
    backend.stack
      ? `Run ${id} goes on. Follow it with ${commandTo('watch')}, or stop it with ${commandTo('cancel')}.`
      : `Run ${id} was interrupted; commands already begun go on. Continue it with ${commandTo('resume')}.`,
  );
  return ExitCode.interrupted;
}

function callbackOf({ command, options }: Call, settings: Settings): string {
  if (options.oneLine) return 'oneline';
  const isMinimal =
    command === 'unlock' ||
    (command === 'run' && (!settings.loadCallbackPlugins || settings.stdoutCallback === 'default'));
  return isMinimal ? 'minimal' : settings.stdoutCallback;
}

/** Starts a run and shows it. A retry brings its own draft, and maybe its own output. */
export async function launch(call: Call, ready?: RunDraft, output?: Renderer): Promise<number> {
  const given = ready ?? (await requestOf(call, terminalCaller()));
  const { settings } = given.program;
  const callback = callbackOf(call, settings);
  useColours(settings);
  await startLog(settings);
  const { tree } = call.options;
  const writeTree = tree === undefined ? undefined : (await import('./output/tree.ts')).treeWriter(tree, settings);
  let render: Renderer | undefined;
  const renderer: Renderer = (event) => {
    writeTree?.(event);
    render?.(event);
  };
  const flush = () => render?.flush?.();
  renderer.flush = flush;
  const draft: RunDraft = {
    ...given,
    live: given.live ?? (isLive() ? 'last' : undefined),
    hasMinimalOutput: isMinimalCallback(callback),
  };
  const starter = {
    call,
    stack: call.options.stack,
    words: ready ? call.operands : process.argv.slice(3),
    stdout: output ? undefined : callback,
    output: pluginOutput(flush, output !== undefined),
    ask: askAtTerminal,
    warn,
  };
  return withNewRun(draft, starter, async (backend, { printsResults, run }, aggregates) => {
    const main = printsResults ? undefined : (output ?? (await chooseRenderer(callback, settings)));
    render = await runOutput(main, output ? [] : aggregates, settings);
    Object.assign(renderer, render, { flush });
    const id = newRunId(Date.now());
    const started = { id, checkMode: settings.checkMode, invocation: draft.invocation };
    return showRun(backend, started, renderer, (watcher) => run(id, watcher), given.live === 'lines');
  });
}
