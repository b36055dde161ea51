// The way from a request to a run that can start, for the CLI and the library.
import type { Backend, RunDraft } from '../backend/backend.ts';
import type { Call } from './api.ts';
import { type CallbackChoice, chooseCallbacks } from './callbacks/choice.ts';
import { type Runner, withCallbacks } from './callbacks/open.ts';
import type { PluginOutput } from './callbacks/plugins.ts';
import { withBackend } from './history.ts';
import { withPromptAnswers } from './prompt-answers.ts';
import { readRevision } from './revision.ts';

interface Starter {
  readonly call: Call;
  readonly stack: string | undefined;
  /** The command's arguments as they were typed. */
  readonly words: readonly string[];
  /** The stdout callback. Undefined where results are not printed for people. */
  readonly stdout: string | undefined;
  readonly output: PluginOutput;
  /** Asks a `vars_prompt`. */
  readonly ask: Parameters<typeof withPromptAnswers>[2];
  warn(message: string): void;
}

type Use<T> = (backend: Backend, runner: Runner, aggregates: CallbackChoice['aggregates']) => Promise<T>;

/** Loads the project and its callback plugins, asks its questions, and lets `use` start the run. */
export function withNewRun<T>(given: RunDraft, { stack, stdout, ask, ...start }: Starter, use: Use<T>): Promise<T> {
  // git works while the project loads.
  const revision = readRevision(given.program);
  return withBackend({ stack, env: given.program.env }, async (backend) => {
    const program = await backend.load(given.program, start.warn);
    const draft = await withPromptAnswers(program, { ...given, revision: await revision }, ask);
    const { aggregates, plugins } = chooseCallbacks(given.program, program, stdout);
    return withCallbacks(plugins, { ...start, backend, draft }, (runner) => use(backend, runner, aggregates));
  });
}
