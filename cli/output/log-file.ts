import { appendFileSync, openSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { localUser } from '../../shared/transport/local.ts';
import { describeError } from '../../shared/utilities/diagnostic.ts';
import { localTime } from './format.ts';
import { copyLinesTo, warn } from './terminal.ts';

/** `log_path`: from now on, what is printed is also appended to the file, in Ansible's format. */
export function logTo(path: string): void {
  const writer = `p=${process.pid} u=${localUser() ?? `uid=${process.getuid?.()}`} n=ansible`;
  let descriptor: number | undefined;
  function append(text: string): void {
    try {
      descriptor ??= openSync(path, 'a');
      appendFileSync(descriptor, text);
    } catch (error) {
      copyLinesTo(undefined);
      warn(`The log file ${path} cannot be written, so the run goes on without it: ${describeError(error)}`);
    }
  }
  copyLinesTo((text, level) => {
    const now = Date.now();
    const time = `${localTime(now)},${String(now % 1000).padStart(3, '0')}`;
    append(`${time} ${writer} ${level}| ${stripVTControlCharacters(text).replace(/^\n+/, '')}\n`);
  });
  append('');
}
