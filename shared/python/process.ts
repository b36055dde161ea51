import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { PythonRuntime } from './api.ts';
import { exchangeBlocking } from './blocking.ts';
import { hostSource, processSource } from './host-source.ts';

/** An installed Python, each interpreter in a process of its own. */
export const installedPython = (python: string): PythonRuntime => ({
  canFork: true,
  mostInterpreters: 50,
  open(env, listener) {
    const child = spawn(python, ['-c', hostSource + processSource], { env });
    let lastWords = '';
    createInterface({ input: child.stdout }).on('line', listener.line);
    const noteWords = (chunk: Buffer) => {
      lastWords = (lastWords + chunk.toString()).slice(-300);
    };
    child.stderr.on('data', noteWords);
    child.stdin.on('error', (error) => listener.closed(error.message));
    child.on('error', (error) => listener.closed(error.message));
    child.on('close', (code, signal) => listener.closed(`${signal ?? `exit code ${code}`} ${lastWords.trim()}`));
    return {
      send: (line) => void child.stdin.write(`${line}\n`),
      sendAndWait: (lines) => exchangeBlocking(child, lines, listener, noteWords),
      hold(isNeeded) {
        const how = isNeeded ? 'ref' : 'unref';
        child[how]();
        for (const stream of child.stdio) if (stream instanceof Socket) stream[how]();
      },
      stop: () => void child.kill(),
    };
  },
});
