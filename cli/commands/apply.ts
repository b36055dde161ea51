import { Command } from 'commander';
import { commandOptions } from '../../shared/config/run-options.ts';
import type { Options } from '../../shared/requests/api.ts';
import { addOptions, examples } from '../flags.ts';
import { launch } from '../launch.ts';
import { addRunOptions } from '../options.ts';

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover apply')
    .description('Compiles a Puppet manifest for each host, and applies the catalog there.')
    .argument('<manifest>', 'a .pp file, or a folder of them')
    .addHelpText(
      'after',
      examples(
        'drover apply site.pp -i inventory.ini --become --modulepath modules',
        'drover apply site.pp -i inventory.ini --become --noop --limit web --tags nginx',
      ),
    );
  const options = addRunOptions(addOptions(command, commandOptions.apply))
    .parse(argv, { from: 'user' })
    .opts<Options>();
  return launch({ command: 'apply', operands: command.args, options });
}
