import { Command } from 'commander';
import { type AdHocFlags, adHocDraft, adHocProgram } from '../drafts.ts';
import { examples, wholeNumber } from '../flags.ts';
import type { Retry } from '../invocation.ts';
import { launch } from '../launch.ts';
import { listHosts } from '../listing.ts';
import { chooseRenderer } from '../output/callbacks.ts';
import { addRunOptions, type RunFlags, readRunOptions } from '../run-options.ts';

interface Flags extends RunFlags, AdHocFlags {
  readonly oneLine?: boolean;
  readonly listHosts?: boolean;
}

export async function main(argv: string[], retry?: Retry): Promise<number> {
  const command = new Command('drover run')
    .description('Runs one module on the hosts that match a pattern, as the "ansible" command does.')
    .argument('<pattern>', 'which hosts')
    .option('-m, --module-name <module>', 'the module (default: command)')
    .option('-a, --args <arguments>', "the module's arguments, as key=value or JSON")
    .option('-o, --one-line', 'one line for each host')
    .option('-B, --background <seconds>', 'run it as a job that may last this long', wholeNumber(0))
    .option('-P, --poll <seconds>', 'how often to look at the job; 0 leaves it running', wholeNumber(0))
    .option('--task-timeout <seconds>', 'fail if it takes longer', wholeNumber(0))
    .option('--playbook-dir <folder>', 'where to find roles, library/ and group_vars')
    .option('--list-hosts', 'list the hosts and run nothing')
    .addHelpText(
      'after',
      examples(
        'drover run all -i inventory.ini -m ping',
        "drover run 'web:!web1' -i inventory.ini -b -a 'systemctl restart nginx'",
      ),
    );
  const flags = addRunOptions(command).parse(argv, { from: 'user' }).opts<Flags>();
  const [pattern = ''] = command.args;
  const options = await readRunOptions(flags, !flags.listHosts);
  if (flags.listHosts) return listHosts(adHocProgram(pattern, flags, options), pattern);
  const draft = adHocDraft(pattern, flags, options);
  const { settings } = draft.program;
  const callback = settings.loadCallbackPlugins ? settings.stdoutCallback : 'minimal';
  const renderer = retry?.renderer ?? (await chooseRenderer(flags.oneLine ? 'oneline' : callback, settings));
  return launch(flags, draft, renderer, { command, retry });
}
