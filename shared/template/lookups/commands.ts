import { spawn } from 'node:child_process';
import { decodeText } from '../../utilities/bytes.ts';
import { strip } from '../../values/strings.ts';
import { maxResultSize } from '../../values/text.ts';
import { printed } from '../filters/signature.ts';
import type { Lookup, LookupContext } from '../plugin.ts';
import { TemplateError } from '../undefined.ts';
import { playbookFolder, recorded } from './options.ts';

interface Outcome {
  readonly output: string;
  readonly status: string;
}

/** As in Ansible, the command's errors go to the terminal. */
function runCommand(command: string, context: LookupContext): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    // On a stack, the process has taken on the caller's time zone.
    const options = { cwd: playbookFolder(context), env: { TZ: process.env.TZ, ...context.environment.env } };
    const child = spawn('/bin/sh', ['-c', command], { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
    const chunks: Buffer[] = [];
    let size = 0;
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= maxResultSize) return;
      reject(new TemplateError(`the command printed more than ${maxResultSize} bytes`));
      chunks.length = 0;
      child.stdout.destroy();
    });
    child.on('error', reject);
    child.on('close', (code, signal) =>
      resolve({ output: decodeText(Buffer.concat(chunks)), status: String(code ?? signal) }),
    );
  });
}

const commandLookup =
  (name: string, read: (output: string) => string[]): Lookup =>
  (terms, _, context) => {
    return terms.map(printed).flatMap((command) => {
      const { output, status } = recorded(context, () => runCommand(command, context));
      if (status !== '0') throw new TemplateError(`lookup_plugin.${name}(${command}) returned ${status}`);
      return read(output);
    });
  };

export const commandLookups: Record<string, Lookup> = {
  pipe: commandLookup('pipe', (output) => [strip(output, 'end')]),
  lines: commandLookup('lines', (output) =>
    output === '' ? [] : output.replace(/(?:\r\n?|\n)$/, '').split(/\r\n?|\n/),
  ),
};
