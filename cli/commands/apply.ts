import { Command } from 'commander';
import { DetailedExitCode } from '../../shared/catalog/apply/exit-code.ts';
import { type ApplyFlags, manifestDraft } from '../drafts.ts';
import { collectList, examples } from '../flags.ts';
import type { Retry } from '../invocation.ts';
import { launch } from '../launch.ts';
import { addManifestOptions } from '../manifest-options.ts';
import { chooseRenderer } from '../output/callbacks.ts';
import type { Renderer } from '../output/renderer.ts';
import { addRunOptions, type RunFlags, readRunOptions } from '../run-options.ts';

interface Flags extends RunFlags, ApplyFlags {
  readonly noop?: boolean;
  readonly detailedExitcodes?: boolean;
}

export async function main(argv: string[], retry?: Retry): Promise<number> {
  const command = new Command('drover apply')
    .description('Compiles a Puppet manifest for each host, and applies the catalog there.')
    .argument('<manifest>', 'a .pp file, or a folder of them')
    .option('--noop', 'change nothing; show the diffs, and the refreshes that would happen')
    .option('-t, --tags <tags>', 'only the resources with one of these tags', collectList)
    .option('--skip-tags <tags>', 'not the resources with one of these tags', collectList)
    .option('--scope <name>', 'share exports with the runs of this name (default: with those of this inventory)')
    .option('--detailed-exitcodes', 'exit with 2 for changes, 4 for failures, 6 for both, 1 if a host got no catalog')
    .addHelpText(
      'after',
      examples(
        'drover apply site.pp -i inventory.ini --become --modulepath modules',
        'drover apply site.pp -i inventory.ini --become --noop --limit web --tags nginx',
      ),
    );
  const flags = addRunOptions(addManifestOptions(command)).parse(argv, { from: 'user' }).opts<Flags>();
  const [path = ''] = command.args;
  const options = await readRunOptions({ ...flags, ...(flags.noop && { check: true, diff: true }) });
  const draft = manifestDraft(path, flags, options);
  const { settings } = draft.program;
  const render = retry?.renderer ?? (await chooseRenderer(settings.stdoutCallback, settings));
  const detailed = new DetailedExitCode(settings.checkMode);
  const renderer: Renderer = (event) => {
    if (event.kind === 'result') detailed.add(event);
    render(event);
  };
  renderer.flush = render.flush;
  const exitCode = await launch(flags, draft, renderer, { command, retry });
  return flags.detailedExitcodes ? detailed.instead(exitCode) : exitCode;
}
