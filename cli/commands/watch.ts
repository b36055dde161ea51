import type { Backend, Watcher } from '../../shared/backend/backend.ts';
import type { RunRecord } from '../../shared/run/api.ts';
import { followRun, liveKey } from '../../shared/run/follow.ts';
import { DroverError, ExitCode } from '../../shared/utilities/diagnostic.ts';
import { examples } from '../flags.ts';
import { eventsAsJson, type HistoryFlags, runCommand, runRenderer, withRun } from '../history.ts';
import { showRun } from '../launch.ts';

const checkMilliseconds = 1000;

const stopped = (message: string, remedy: string) =>
  new DroverError(message, { remedy, exitCode: ExitCode.interrupted });

/** Rejects once the run has been seen twice without a process. Seen once, it may be just about to end. */
async function untilInterrupted(backend: Backend, record: RunRecord, signal: AbortSignal): Promise<never> {
  for (let misses = 0; misses < 2; ) {
    await backend.ports.clock.sleep(checkMilliseconds, signal);
    misses = (await backend.isInterrupted(record)) ? misses + 1 : 0;
  }
  throw stopped(`Run ${record.id} was interrupted.`, `Continue it with "drover resume ${record.id}".`);
}

async function follow(backend: Backend, record: RunRecord, { onEvent, signal }: Watcher): Promise<void> {
  const over = new AbortController();
  const leave = () =>
    over.abort(stopped(`No longer watching run ${record.id}.`, `Stop it with "drover cancel ${record.id}".`));
  signal?.addEventListener('abort', leave);
  if (!record.end) untilInterrupted(backend, record, over.signal).catch((error: unknown) => over.abort(error));
  try {
    const key = await liveKey(backend.ports, record.id);
    for await (const event of followRun(backend.ports, record.id, { signal: over.signal, key })) onEvent(event);
  } finally {
    over.abort();
  }
}

export async function main(argv: string[]): Promise<number> {
  const description = 'Shows a run from its start, follows it to its end, and exits as the run does.';
  const command = runCommand('watch', description, eventsAsJson)
    .addHelpText('after', examples('drover watch', 'drover watch --stack Drover --json'))
    .parse(argv, { from: 'user' });
  const renderer = await runRenderer(command.opts<HistoryFlags>());
  return withRun(command, (backend, record) =>
    showRun(backend, record, renderer, (watcher) =>
      // On a stack, resuming is following, and it brings written files home.
      backend.stack ? backend.resume(record.id, watcher) : follow(backend, record, watcher),
    ),
  );
}
