import { Command } from 'commander';
import { examples } from '../flags.ts';
import { launch } from '../launch.ts';
import { parseCall } from '../options.ts';

const notes = `
Hosts are tried every 3 seconds for 5 minutes, unless --wait gives another time.
${examples(
  'drover upload web -i inventory.ini --source conf/app.conf --destination /etc/app.conf --become',
  'drover upload web -i inventory.ini --source site/ --destination /srv/www --wait 10m',
  "drover upload all -i 10.0.0.7, --content 'role=web' --destination '~/role'",
)}`;

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover upload')
    .description('Sends a file, a folder or text to hosts, and waits for those that are still booting.')
    .argument('<pattern>', 'which hosts')
    .addHelpText('after', notes);
  return launch(parseCall('upload', command, argv));
}
