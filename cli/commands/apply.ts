import { Command } from 'commander';
import { examples } from '../flags.ts';
import { launch } from '../launch.ts';
import { parseCall } from '../options.ts';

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
  return launch(parseCall('apply', command, argv));
}
