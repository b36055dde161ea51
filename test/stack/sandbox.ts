import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { quote } from '../../shared/transport/script.ts';
import { functionPath, type Image } from './image.ts';

interface InvocationError {
  readonly errorType: string;
  readonly errorMessage: string;
}

export interface Outcome {
  readonly result?: unknown;
  readonly error?: InvocationError;
}

interface SandboxOptions {
  /** Where scratch folders are made. */
  readonly folder: string;
  /** The bundles, with runtime.cjs. */
  readonly code: string;
  readonly image: Image;
  readonly memoryMegabytes: number;
  readonly env: Readonly<Record<string, string>>;
  log(line: string): void;
}

const isRoot = process.getuid?.() === 0;
const unshare = isRoot ? ['--mount'] : ['--mount', '--map-root-user'];
const hasPrivateTmp = spawnSync('unshare', [...unshare, 'mount', '--bind', '/tmp', '/tmp']).status === 0;

const limitAndRun = 'ulimit -n 1024 && exec "$@"';
const isolate = `
  mount --bind "$1" "$2/.task" && mount --rbind "$4" "$2/.bin" && mount --rbind "$2" /tmp && cd /tmp/.task || exit
  [ ! -d "$3" ] || mount -t tmpfs none "$3" || exit
  mount --rbind /tmp/.bin /usr/bin || exit
  shift 4`;

/** The caller's home, unless hiding it would hide Node or /tmp too. */
function homeToHide(): string {
  const home = process.env.HOME ?? '/';
  return home === '/' || home === '/tmp' || process.execPath.startsWith(`${home}/`) ? '' : home;
}

function commandLine({ code, image, memoryMegabytes }: SandboxOptions, scratch: string): [string, string[]] {
  const node = [process.execPath, `--max-old-space-size=${memoryMegabytes}`, 'runtime.cjs'];
  if (!hasPrivateTmp) return ['sh', ['-c', limitAndRun, 'sh', ...node]];
  const mounts = image.mounts.map((args) => `mount ${args.map(quote).join(' ')} || exit`).join('\n');
  const script = ['sh', '-c', `${mounts}${isolate}; ${limitAndRun}`, 'sh', code, scratch, homeToHide(), image.programs];
  return ['unshare', [...unshare, ...script, ...node, isRoot ? 'drop-root' : '']];
}

/** One of Lambda's execution environments: a process that stays warm, with a /tmp of its own. */
export class Sandbox {
  alive = true;
  readonly ended: Promise<void>;
  private readonly child: ChildProcess;
  private settle: ((outcome: Outcome) => void) | undefined;

  constructor(options: SandboxOptions) {
    const scratch = mkdtempSync(join(options.folder, 'tmp-'));
    for (const name of ['.task', '.bin']) mkdirSync(join(scratch, name));
    chmodSync(scratch, 0o1777);
    const PATH = hasPrivateTmp ? functionPath : options.image.programs;
    this.child = spawn(...commandLine(options, scratch), {
      cwd: options.code,
      env: { PATH, LANG: 'C.UTF-8', TZ: 'UTC', ...(hasPrivateTmp ? {} : { TMPDIR: scratch }), ...options.env },
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      detached: true,
    });
    for (const input of [this.child.stdout, this.child.stderr]) {
      if (input) createInterface({ input }).on('line', options.log);
    }
    this.child.on('message', (outcome: Outcome) => this.settle?.(outcome));
    this.child.on('error', (error) => options.log(String(error)));
    this.ended = new Promise((resolve) => {
      this.child.on('exit', (code, signal) => {
        this.kill({ errorType: 'Runtime.ExitError', errorMessage: `Runtime exited with ${signal ?? code}` });
        rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
        resolve();
      });
    });
  }

  get busy(): boolean {
    return this.settle !== undefined;
  }

  invoke(event: unknown, timeoutSeconds: number): Promise<Outcome> {
    const timedOut = { errorType: 'Sandbox.Timedout', errorMessage: `Task timed out after ${timeoutSeconds} seconds` };
    const timer = setTimeout(() => this.kill(timedOut), timeoutSeconds * 1000);
    this.child.send({ event, deadline: Date.now() + timeoutSeconds * 1000, requestId: randomUUID() });
    return new Promise((resolve) => {
      this.settle = (outcome) => {
        clearTimeout(timer);
        this.settle = undefined;
        resolve(outcome);
      };
    });
  }

  /** Ends the process and all that it started, with no chance to clean up. */
  kill(error: InvocationError = { errorType: 'Killed', errorMessage: 'Killed by the local stack' }): void {
    if (!this.alive) return;
    this.alive = false;
    try {
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // The whole group has already gone.
    }
    this.settle?.({ error });
  }
}
