import { Command } from 'commander';
import { collect, examples, misuse } from '../flags.ts';
import type { Retry } from '../invocation.ts';
import { launch } from '../launch.ts';
import { chooseRenderer } from '../output/callbacks.ts';
import { addRunOptions, type RunFlags, readRunOptions } from '../run-options.ts';

interface Flags extends RunFlags {
  readonly source?: string[];
  readonly content?: string[];
  readonly destination?: string[];
  readonly mode?: string;
}

const usualWaitSeconds = 300;

const notes = `
Hosts are tried every 3 seconds for 5 minutes, unless --wait gives another time.
${examples(
  'drover upload web -i inventory.ini --source conf/app.conf --destination /etc/app.conf --become',
  'drover upload web -i inventory.ini --source site/ --destination /srv/www --wait 10m',
  "drover upload all -i 10.0.0.7, --content 'role=web' --destination '~/role'",
)}`;

function single(flags: Flags, name: 'source' | 'content' | 'destination'): string | undefined {
  const [value, ...more] = flags[name] ?? [];
  if (more.length === 0) return value;
  throw misuse(`--${name} can be given only once.`, 'Upload a folder, or run the command again.');
}

export async function main(argv: string[], retry?: Retry): Promise<number> {
  const command = new Command('drover upload')
    .description('Sends a file, a folder or text to hosts, and waits for those that are still booting.')
    .argument('<pattern>', 'which hosts')
    .option('--source <path>', 'a file or a folder; with a slash at its end, what the folder holds', collect)
    .option('--content <text>', 'the text of the file, instead of --source', collect)
    .option('--destination <path>', 'the path on the host', collect)
    .option('--mode <mode>', "the files' mode (default: that of the source)")
    .addHelpText('after', notes);
  const flags = addRunOptions(command).parse(argv, { from: 'user' }).opts<Flags>();
  const [pattern = ''] = command.args;
  const [source, content, destination = ''] = (['source', 'content', 'destination'] as const).map((name) =>
    single(flags, name),
  );
  const upload = { pattern, source, content, destination, mode: flags.mode };
  const options = await readRunOptions(flags);
  const program = { ...options, waitSeconds: flags.wait ?? usualWaitSeconds, source: { upload } };
  const renderer = retry?.renderer ?? (await chooseRenderer(options.settings.stdoutCallback, options.settings));
  const draft = { program, title: `upload ${pattern} --destination ${destination}`, flushCache: flags.flushCache };
  return launch(flags, draft, renderer, { command, retry });
}
