import { Command } from 'commander';
import { type PlaybookFlags, playbookDraft } from '../drafts.ts';
import { collectList, examples, misuse } from '../flags.ts';
import type { Retry } from '../invocation.ts';
import { launch } from '../launch.ts';
import { type ListingFlags, listPlaybooks } from '../listing.ts';
import { chooseRenderer } from '../output/callbacks.ts';
import { addRunOptions, type RunFlags, readRunOptions } from '../run-options.ts';

interface Flags extends RunFlags, PlaybookFlags, ListingFlags {
  readonly step?: boolean;
}

export async function main(argv: string[], retry?: Retry): Promise<number> {
  const command = new Command('drover playbook')
    .description('Runs playbooks, as "ansible-playbook" does.')
    .argument('<playbook...>', 'the files to run, in order')
    .option('-t, --tags <tags>', 'only the tasks with one of these tags', collectList)
    .option('--skip-tags <tags>', 'not the tasks with one of these tags', collectList)
    .option('--start-at-task <name>', 'pass over everything before this task')
    .option('--force-handlers', 'run notified handlers also on hosts that have failed')
    .option('--syntax-check', 'load the playbooks and run nothing')
    .option('--list-hosts', 'list the hosts of each play')
    .option('--list-tasks', 'list the tasks of each play')
    .option('--list-tags', 'list the tags of each play')
    .option('--step', 'not supported')
    .addHelpText(
      'after',
      examples(
        'drover playbook -i inventory.ini site.yml',
        'drover playbook -i inventory.ini site.yml --check --diff --limit web',
        'drover playbook -i inventory.ini site.yml --stack Drover',
      ),
    );
  const flags = addRunOptions(command).parse(argv, { from: 'user' }).opts<Flags>();
  if (flags.step) throw misuse('--step is not supported.', 'Use --start-at-task or --tags.');
  const onlyLists = flags.syntaxCheck || flags.listHosts || flags.listTasks || flags.listTags;
  const draft = playbookDraft(command.args, flags, await readRunOptions(flags, !onlyLists));
  const { settings } = draft.program;
  if (onlyLists) return listPlaybooks(draft.program, flags);
  const renderer = retry?.renderer ?? (await chooseRenderer(settings.stdoutCallback, settings));
  return launch(flags, draft, renderer, { command, retry });
}
