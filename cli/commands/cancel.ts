import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { examples } from '../flags.ts';
import { type HistoryFlags, runCommand, withRun } from '../history.ts';
import { print, printJson } from '../output/terminal.ts';

export function main(argv: string[]): Promise<number> {
  const description = 'Stops a run before its next task. Tasks that have begun are seen through.';
  const command = runCommand('cancel', description, 'print JSON')
    .addHelpText('after', examples('drover cancel', 'drover cancel --stack Drover 20270102-093000123-5f2c81aa'))
    .parse(argv, { from: 'user' });
  return withRun(command, async (backend, { id, end }) => {
    if (!end) await backend.cancel(id);
    if (command.opts<HistoryFlags>().json) printJson({ id, cancelled: !end });
    else print(end ? `Run ${id} is already over (${end.verdict}).` : `Run ${id} will start no further task.`);
    return ExitCode.ok;
  });
}
