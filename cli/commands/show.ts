import { DroverError, ExitCode } from '../../shared/utilities/diagnostic.ts';
import { examples } from '../flags.ts';
import { type HistoryFlags, runCommand, withRun } from '../history.ts';
import { printJson, printPainted } from '../output/terminal.ts';
import { type Digest, digestRun, type Group } from '../report/digest.ts';
import { digestAsJson, digestAsText } from '../report/text.ts';

interface Flags extends HistoryFlags {
  readonly host?: string;
}

function ofHost(digest: Digest, host: string): Digest {
  const stats = digest.recap.get(host);
  const notReached = digest.notReached.filter((name) => name === host);
  if (!stats && notReached.length === 0) {
    throw new DroverError(`${host} took no part in run ${digest.record.id}.`, {
      remedy: `"drover runs --host ${host}" lists its runs.`,
    });
  }
  const own = (groups: readonly Group[]) =>
    groups.filter(({ hosts }) => hosts.includes(host)).map((group) => ({ ...group, hosts: [host] }));
  const tasks = digest.tasks
    .map((task) => ({ ...task, results: task.results.filter((result) => result.host === host) }))
    .filter(({ results }) => results.length > 0);
  return {
    ...digest,
    tasks,
    failures: own(digest.failures),
    diffs: own(digest.diffs),
    recap: new Map(stats && [[host, stats]]),
    notReached,
  };
}

export function main(argv: string[]): Promise<number> {
  const description = 'Shows what a run did: failures first, grouped by cause, then diffs and tasks.';
  const command = runCommand('show', description, 'print JSON')
    .option('--host <name>', 'only what happened on this host')
    .addHelpText('after', examples('drover show', 'drover show 20270102-093000123-5f2c81aa --host web1'))
    .parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  return withRun(command, async (backend, record) => {
    const whole = await digestRun(backend, record);
    const digest = flags.host === undefined ? whole : ofHost(whole, flags.host);
    if (flags.json) printJson(digestAsJson(digest));
    else printPainted(digestAsText(digest));
    return ExitCode.ok;
  });
}
