import type { OutputEvent } from '../../shared/run/api.ts';
import { paint, passOn, print } from './terminal.ts';

/** Prints running commands' lines and those of `-vvv`. `keepsStdout`: standard output is for another program. */
export function livePrinter(keepsStdout: boolean): (event: OutputEvent) => void {
  const crowded = new Set<string>();
  // Not by `print`, as the log file must not keep them.
  const write = (painted: string) => passOn(keepsStdout ? 'stderr' : 'stdout', Buffer.from(`${painted}\n`));
  return ({ task, host, stream, lines, thinned }) => {
    if (stream === 'trace') {
      const text = lines.map((line) => `<${host}> ${line}`).join('\n');
      if (keepsStdout) write(paint(text, 'grey'));
      else print(text, 'grey');
      return;
    }
    if (thinned === 'hosts' && !crowded.has(task))
      write(paint('[live output is thinned: only some of the hosts are followed at a time]', 'grey'));
    if (thinned === 'hosts') crowded.add(task);
    if (thinned === 'lines') write(paint(`${host} | [live output is thinned: lines are left out]`, 'grey'));
    const text = lines.map((line) => `${host} | ${line}`).join('\n');
    if (text) write(paint(text, stream === 'stderr' ? 'purple' : undefined));
  };
}
