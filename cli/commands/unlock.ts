import { Command } from 'commander';
import { examples } from '../flags.ts';
import { launch } from '../launch.ts';
import { parseCall } from '../options.ts';

const notes = `
A dead run's lock expires by itself. A run that is alive takes it again before its next task, so cancel that first.
${examples('drover unlock web1 -i inventory.ini', 'drover unlock all -i inventory.ini --become')}`;

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover unlock')
    .description("Removes any run's lock from the hosts that match a pattern.")
    .argument('<pattern>', 'which hosts')
    .addHelpText('after', notes);
  return launch(parseCall('unlock', command, argv));
}
