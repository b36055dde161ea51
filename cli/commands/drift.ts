import { Command } from 'commander';
import { driftOptions } from '../../shared/config/history-options.ts';
import type { OptionValues } from '../../shared/config/run-options.ts';
import { driftAsData, findDrift, verdictOf } from '../../shared/requests/drift/drift.ts';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { driftAsHtml } from '../drift/html.ts';
import { driftAsText } from '../drift/text.ts';
import { addOptions, addStackOption, examples } from '../flags.ts';
import type { HistoryFlags } from '../history.ts';
import { withBackend } from '../launch.ts';
import { isoTime } from '../output/format.ts';
import { printJson, printPainted } from '../output/terminal.ts';
import { replaceFile } from '../write-file.ts';

interface Flags extends HistoryFlags, OptionValues<typeof driftOptions> {
  readonly html?: string;
}

const exitCodes = { equal: ExitCode.ok, differs: ExitCode.failed, unknown: ExitCode.unreachable };

export function main(argv: string[]): Promise<number> {
  const command = addOptions(new Command('drover drift'), driftOptions)
    .description("Says from this project's check runs which hosts differ from the wanted state, where, and since when.")
    .option('--html <file>', 'also draw hosts against time, in one page')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'drover playbook -i hosts site.yml --check --diff; drover drift',
        'drover drift --stack Drover --html drift.html',
      ),
    );
  const flags = addStackOption(command).parse(argv, { from: 'user' }).opts<Flags>();
  return withBackend(flags, async (backend) => {
    const drift = await findDrift(backend, process.cwd(), flags.host);
    if (flags.html) replaceFile(flags.html, driftAsHtml(drift));
    if (flags.json) printJson(driftAsData(drift, isoTime));
    else printPainted(driftAsText(drift, Date.now()));
    return exitCodes[verdictOf(drift)];
  });
}
