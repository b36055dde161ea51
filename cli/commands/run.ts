import { Command } from 'commander';
import type { Options } from '../../shared/requests/api.ts';
import { adHocProgram } from '../../shared/requests/drafts.ts';
import { readRunOptions } from '../../shared/requests/read-options.ts';
import { examples } from '../flags.ts';
import { launch } from '../launch.ts';
import { programName } from '../linked.ts';
import { listHosts } from '../listing.ts';
import { parseCall, terminalCaller } from '../options.ts';

interface Flags extends Options {
  readonly listHosts?: boolean;
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command(programName('run'))
    .description('Runs one module on the hosts that match a pattern, as the "ansible" command does.')
    .argument('<pattern>', 'which hosts')
    .option('--list-hosts', 'list the hosts and run nothing')
    .addHelpText(
      'after',
      examples(
        'drover run all -i inventory.ini -m ping',
        "drover run 'web:!web1' -i inventory.ini -b -a 'systemctl restart nginx'",
      ),
    );
  const call = parseCall<Flags>('run', command, argv);
  const { options } = call;
  if (!options.listHosts) return launch(call);
  const [pattern = ''] = command.args;
  return listHosts(adHocProgram(pattern, options, await readRunOptions(options, terminalCaller(), false)), pattern);
}
