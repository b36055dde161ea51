import { DroverError, describeError, ExitCode } from '../shared/utilities/diagnostic.ts';
import { closest } from '../shared/utilities/suggest.ts';
import { commands } from './commands.ts';
import { showError } from './output/terminal.ts';
import { startingLink } from './startup/links.ts';

function usage(): string {
  const lines = Object.entries(commands).map(([name, { summary }]) => `  ${name.padEnd(12)}${summary}`);
  return `Usage: drover COMMAND [OPTIONS]\n\n${lines.join('\n')}\n\n"drover COMMAND --help" gives a command's options and examples; "drover --version" gives the version.\n`;
}

function remedyFor(unknown: string): string {
  if (/\.ya?ml$/.test(unknown)) return `Run a playbook with "drover playbook ${unknown}".`;
  if (unknown.endsWith('.pp')) return `Apply a manifest with "drover apply ${unknown}".`;
  if (unknown.startsWith('-')) return 'The command comes first, as in "drover playbook -i inventory.ini site.yml".';
  const guess = closest(unknown, Object.keys(commands));
  return guess ? `Did you mean "drover ${guess}"?` : 'See "drover --help".';
}

async function dispatch([name = '', ...rest]: string[]): Promise<number> {
  const link = startingLink();
  if (link && name === '--version')
    return (await import('./linked-version.ts')).showLinkedVersion(link.name, rest[0] ?? '');
  if (name === 'help' && rest[0]) return dispatch([rest[0], '--help']);
  if (['', '-h', '--help', 'help'].includes(name)) {
    process.stdout.write(usage());
    return name === '' ? ExitCode.usage : ExitCode.ok;
  }
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (command) return (await command.load()).main(rest, commands);
  throw new DroverError(`There is no command "${name}".`, { remedy: remedyFor(name), exitCode: ExitCode.usage });
}

function report(error: unknown): number {
  const detail = process.env.DROVER_DEBUG && error instanceof Error ? `\n${error.stack}` : '';
  showError(`${describeError(error)}${detail}`);
  return error instanceof DroverError ? error.exitCode : ExitCode.internal;
}

const drained = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((resolve) => stream.write('', resolve));

// A reader that has gone, as `head` does, must not stop a run in mid-task.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

dispatch(process.argv.slice(2))
  .catch(report)
  .then(async (exitCode) => {
    await Promise.all([drained(process.stdout), drained(process.stderr)]);
    process.exit(exitCode);
  });
