import type { Backend, Watcher } from '../../shared/backend/backend.ts';
import { liveOptions } from '../../shared/config/run-options.ts';
import type { LiveMode, RunRecord } from '../../shared/run/api.ts';
import { followRun, liveKey } from '../../shared/run/follow.ts';
import { liveSignal } from '../../shared/run/signals.ts';
import { RunStore } from '../../shared/run/storage/run-store.ts';
import { DroverError, describeError, ExitCode } from '../../shared/utilities/diagnostic.ts';
import { addOptions, examples } from '../flags.ts';
import { eventsAsJson, type HistoryFlags, runCommand, runRenderer, withRun } from '../history.ts';
import { showRun } from '../launch.ts';
import { isLive as isTerminal, warn } from '../output/terminal.ts';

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

async function follow(backend: Backend, record: RunRecord, { onEvent, signal, isLive }: Watcher): Promise<void> {
  const over = new AbortController();
  const leave = () =>
    over.abort(stopped(`No longer watching run ${record.id}.`, `Stop it with "drover cancel ${record.id}".`));
  signal?.addEventListener('abort', leave);
  if (!record.end) untilInterrupted(backend, record, over.signal).catch((error: unknown) => over.abort(error));
  try {
    const key = await liveKey(backend.ports, record.id);
    for await (const event of followRun(backend.ports, record.id, { signal: over.signal, key, isLive })) onEvent(event);
  } finally {
    over.abort();
  }
}

/** One who may only read the history cannot ask. */
async function askForOutput({ ports, retentionDays }: Backend, { id }: RunRecord, mode: LiveMode): Promise<void> {
  await new RunStore(ports, id, retentionDays).signal(liveSignal(mode)).catch((error: unknown) => {
    if (mode === 'lines') warn(`The run could not be asked for live output: ${describeError(error)}`);
  });
}

export async function main(argv: string[]): Promise<number> {
  const description = 'Shows a run from its start, follows it to its end, and exits as the run does.';
  const command = addOptions(runCommand('watch', description, eventsAsJson), liveOptions)
    .addHelpText('after', examples('drover watch', 'drover watch --stack Drover --json'))
    .parse(argv, { from: 'user' });
  const flags = command.opts<HistoryFlags & { live?: boolean }>();
  const renderer = await runRenderer(flags);
  return withRun(command, async (backend, record) => {
    if (!record.end && (flags.live || isTerminal())) await askForOutput(backend, record, flags.live ? 'lines' : 'last');
    // On a stack, resuming is following, and it brings written files home.
    const drive = (watcher: Watcher) =>
      backend.stack ? backend.resume(record.id, watcher) : follow(backend, record, watcher);
    return showRun(backend, record, renderer, drive, flags.live);
  });
}
