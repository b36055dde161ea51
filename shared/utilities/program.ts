import { spawn } from 'node:child_process';
import { limits } from './limits.ts';

interface ProgramResult {
  readonly stdout: Buffer;
  readonly stderr: string;
  /** Reads like "exited with status 2". Undefined on success. */
  readonly failure: string | undefined;
  readonly status: number | null;
}

interface SpawnSettings {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  /** Lets the program ask the user: it gets our standard input and standard error. */
  readonly interactive?: boolean;
}

/** Runs one of the user's own helper programs, such as an inventory or password script. No shell is involved. */
export function runProgram(
  path: string,
  args: readonly string[],
  { cwd, env, interactive }: SpawnSettings,
): Promise<ProgramResult> {
  return new Promise((resolve) => {
    const child = spawn(path, args, { cwd, env, stdio: ['inherit', 'pipe', interactive ? 'inherit' : 'pipe'] });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let size = 0;
    let failure: string | undefined;
    const collectIn = (chunks: Buffer[]) => (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limits.fileBytes) chunks.push(chunk);
      else {
        failure = `printed more than ${limits.fileBytes / 2 ** 20} MiB`;
        child.stdout?.destroy();
        child.stderr?.destroy();
        child.kill();
      }
    };
    child.stdout?.on('data', collectIn(stdout));
    child.stderr?.on('data', collectIn(stderr));
    child.on('error', ({ code }: NodeJS.ErrnoException) => {
      failure = `could not be started (${code}); check its "#!" line, which must not end in CRLF`;
    });
    child.on('close', (status, signal) => {
      if (status !== 0) failure ??= signal ? `was ended by ${signal}` : `exited with status ${status}`;
      const message = size > limits.fileBytes ? '' : Buffer.concat(stderr).toString().trim();
      resolve({ stdout: Buffer.concat(stdout), stderr: message, failure, status });
    });
  });
}

/** Whether the system could run a file that starts like this: a `#!` script, or a Linux or macOS binary. */
export const looksLikeProgram = (content: Buffer): boolean =>
  /^(#!|\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe)/.test(content.toString('latin1', 0, 4));
