import { defaultSettings } from '../../shared/config/load.ts';
import { chooseCallbacks } from '../../shared/requests/callbacks/choice.ts';
import { requestToResume, withResumedCallbacks } from '../../shared/requests/callbacks/open.ts';
import { examples } from '../flags.ts';
import { eventsAsJson, type HistoryFlags, runCommand, runRenderer, withRun } from '../history.ts';
import { showRun } from '../launch.ts';
import { pluginOutput, runOutput, startLog, useColours } from '../output/callbacks.ts';
import type { Renderer } from '../output/renderer.ts';
import { warn } from '../output/terminal.ts';

export async function main(argv: string[]): Promise<number> {
  const description = 'Goes on with a run that was interrupted or killed. No task runs twice.';
  const command = runCommand('resume', description, eventsAsJson)
    .addHelpText('after', examples('drover resume', 'drover resume 20270102-093000123-5f2c81aa'))
    .parse(argv, { from: 'user' });
  const flags = command.opts<HistoryFlags>();
  return withRun(command, async (backend, record) => {
    const { id, end } = record;
    if (end)
      warn(`Run ${id} is already over, so it is only shown again. "drover retry" repeats it on its failed hosts.`);
    const request = await requestToResume(backend, id);
    const { settings } = request?.program ?? { settings: defaultSettings };
    const aggregates = request && !flags.json ? chooseCallbacks(request.program, undefined, undefined).aggregates : [];
    useColours(settings);
    await startLog(settings);
    let renderer: Renderer | undefined;
    const output = pluginOutput(() => renderer?.flush?.(), flags.json === true);
    return withResumedCallbacks(request, { backend, output, warn }, async ({ printsResults, run }) => {
      const main = printsResults && !flags.json ? undefined : await runRenderer(flags);
      renderer = await runOutput(main, aggregates, settings);
      return showRun(backend, record, renderer, (watcher) => run(id, watcher));
    });
  });
}
