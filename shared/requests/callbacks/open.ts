// Runs with callback plugins, or without. Only a run that has some loads the code that calls them.

import type { Backend, RunDraft, Watcher } from '../../backend/backend.ts';
import type { CallbackRequest, RunRequest } from '../../run/api.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { RunStore } from '../../run/storage/run-store.ts';
import { readSubmission } from '../../run/storage/submission.ts';
import type { Call } from '../api.ts';
import type { PluginChoice } from './choice.ts';
import type { Place } from './session.ts';

export interface Runner {
  /** Whether a plugin is the stdout callback. */
  readonly printsResults: boolean;
  run(id: string, watcher: Watcher): Promise<void>;
}

type Use<T> = (runner: Runner) => Promise<T>;
type Drive = (id: string, watcher: Watcher, callbacks?: CallbackRequest) => Promise<void>;

async function withSession<T>(
  request: CallbackRequest | undefined,
  place: Place & { readonly isResumed: boolean },
  drive: Drive,
  use: Use<T>,
): Promise<T> {
  const session = request && (await (await import('./session.ts')).CallbackSession.open(request, place));
  if (!session) return use({ printsResults: false, run: drive });
  try {
    await session.begin(place.isResumed);
    return await use({
      printsResults: session.printsResults,
      run: (id, watcher) => session.watch(id, watcher, (own) => drive(id, own, request)),
    });
  } finally {
    await session.close();
  }
}

interface Start extends Omit<Place, 'options'> {
  readonly call: Call;
  readonly draft: RunDraft;
  /** The command's arguments as they were typed. */
  readonly words: readonly string[];
}

async function requestFor(choice: PluginChoice, { call, draft: { program }, words }: Start): Promise<CallbackRequest> {
  const { commandLineOf } = await import('./command-line.ts');
  return {
    ...choice,
    playbooks: frontEndOf(program).ansibleCommand.playbooks,
    argv: [call.command === 'run' ? 'ansible' : 'ansible-playbook', ...words],
    commandLine: commandLineOf(call, program),
  };
}

/** Loads the plugins of a new run, and lets `use` start it. */
export async function withCallbacks<T>(choice: PluginChoice | undefined, start: Start, use: Use<T>): Promise<T> {
  const { backend, draft } = start;
  const drive: Drive = (id, watcher, callbacks) =>
    backend.run(id, callbacks ? { ...draft, callbacks } : draft, watcher);
  const request = choice && (await requestFor(choice, start));
  return withSession(request, { ...start, options: draft.program, isResumed: false }, drive, use);
}

/** Undefined for a run that is over, and on a stack, where resuming is only following. */
export async function requestToResume(backend: Backend, id: string): Promise<RunRequest | undefined> {
  return backend.stack ? undefined : (await readSubmission(new RunStore(backend.ports, id)))?.request;
}

/** Loads the plugins that a run was started with, and lets `use` go on with it. */
export function withResumedCallbacks<T>(
  request: RunRequest | undefined,
  place: Omit<Place, 'options'>,
  use: Use<T>,
): Promise<T> {
  const drive: Drive = (id, watcher) => place.backend.resume(id, watcher);
  if (!request) return use({ printsResults: false, run: drive });
  return withSession(request.callbacks, { ...place, options: request.program, isResumed: true }, drive, use);
}
