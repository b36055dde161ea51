import { ExitCode, misuse } from '../../shared/utilities/diagnostic.ts';
import { examples } from '../flags.ts';
import { type HistoryFlags, runCommand, withRun } from '../history.ts';
import { print, printJson } from '../output/terminal.ts';
import { digestRun } from '../report/digest.ts';
import { htmlReport } from '../report/html.ts';
import { junitReport } from '../report/junit.ts';
import { digestAsJson } from '../report/text.ts';
import { replaceFile } from '../write-file.ts';

interface Flags extends HistoryFlags {
  readonly html?: string;
  readonly junit?: string;
}

export function main(argv: string[]): Promise<number> {
  const command = runCommand('report', 'Writes a run to a file, for people or for CI.', 'print what "show --json" does')
    .option('--html <file>', 'one page that needs no other file and no network')
    .option('--junit <file>', 'JUnit XML, with a test case for each host and task')
    .addHelpText('after', examples('drover report --html run.html', 'drover report --junit results.xml'))
    .parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  if (!flags.html && !flags.junit && !flags.json) throw misuse('Give --html FILE, --junit FILE or --json.');
  return withRun(command, async (backend, record) => {
    const digest = await digestRun(backend, record);
    for (const [file, render] of [
      [flags.html, htmlReport],
      [flags.junit, junitReport],
    ] as const) {
      if (!file) continue;
      replaceFile(file, render(digest));
      if (!flags.json) print(`Wrote run ${digest.record.id} to ${file}.`);
    }
    if (flags.json) printJson(digestAsJson(digest));
    return ExitCode.ok;
  });
}
