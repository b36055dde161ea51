import { examples } from '../flags.ts';
import { eventsAsJson, type HistoryFlags, runCommand, runRenderer, withRun } from '../history.ts';
import { showRun } from '../launch.ts';
import { warn } from '../output/terminal.ts';

export async function main(argv: string[]): Promise<number> {
  const description = 'Goes on with a run that was interrupted or killed. No task runs twice.';
  const command = runCommand('resume', description, eventsAsJson)
    .addHelpText('after', examples('drover resume', 'drover resume 20270102-093000123-5f2c81aa'))
    .parse(argv, { from: 'user' });
  const renderer = await runRenderer(command.opts<HistoryFlags>());
  return withRun(command, async (backend, { id, end }) => {
    if (end)
      warn(`Run ${id} is already over, so it is only shown again. "drover retry" repeats it on its failed hosts.`);
    return showRun(backend, id, renderer, (watcher) => backend.resume(id, watcher));
  });
}
