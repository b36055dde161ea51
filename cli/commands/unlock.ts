import { Command } from 'commander';
import { unlockScript } from '../../shared/transport/shell/source.ts';
import { adHocDraft } from '../drafts.ts';
import { examples, misuse } from '../flags.ts';
import type { Retry } from '../invocation.ts';
import { launch } from '../launch.ts';
import { chooseRenderer } from '../output/callbacks.ts';
import { addRunOptions, type RunFlags, readRunOptions } from '../run-options.ts';

const notes = `
A dead run's lock expires by itself. A run that is alive takes it again before its next task, so cancel that first.
${examples('drover unlock web1 -i inventory.ini', 'drover unlock all -i inventory.ini --become')}`;

export async function main(argv: string[], retry?: Retry): Promise<number> {
  const command = new Command('drover unlock')
    .description("Removes any run's lock from the hosts that match a pattern.")
    .argument('<pattern>', 'which hosts')
    .addHelpText('after', notes);
  const flags = addRunOptions(command).parse(argv, { from: 'user' }).opts<RunFlags>();
  if (flags.check) throw misuse('unlock has no check mode.', 'Leave out --check.');
  const [pattern = ''] = command.args;
  const options = await readRunOptions(flags);
  const task = { moduleName: 'ansible.builtin.shell', args: JSON.stringify({ cmd: unlockScript() }) };
  const draft = { ...adHocDraft(pattern, task, options), title: `unlock ${pattern}` };
  return launch(flags, draft, retry?.renderer ?? (await chooseRenderer('minimal', options.settings)), {
    command,
    retry,
  });
}
