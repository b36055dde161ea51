import { Command } from 'commander';
import type { Options } from '../../shared/requests/api.ts';
import { draftOf } from '../../shared/requests/drafts.ts';
import { misuse } from '../../shared/utilities/diagnostic.ts';
import { examples } from '../flags.ts';
import { launch } from '../launch.ts';
import { programName } from '../linked.ts';
import { type ListingFlags, listPlaybooks } from '../listing.ts';
import { parseCall, terminalCaller } from '../options.ts';

interface Flags extends Options, ListingFlags {
  readonly step?: boolean;
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command(programName('playbook'))
    .description('Runs playbooks, as "ansible-playbook" does.')
    .argument('<playbook...>', 'the files to run, in order')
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
  const call = parseCall<Flags>('playbook', command, argv);
  const { options } = call;
  if (options.step) throw misuse('--step is not supported.', 'Use --start-at-task or --tags.');

  const onlyLists = options.syntaxCheck || options.listHosts || options.listTasks || options.listTags;
  return onlyLists ? listPlaybooks((await draftOf(call, terminalCaller(), false)).program, options) : launch(call);
}
