import type { Surroundings } from '../../engine/api.ts';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import type { OpenRun } from '../state/open-run.ts';

export const promptRefusal = (at?: Position): DroverError =>
  new DroverError('A run on a stack cannot wait for your answer to this pause.', {
    at,
    remedy: 'Run without --stack, or give the pause a duration. To go on without an answer, add </dev/null.',
  });

/** Where a task keeps what it must meet again in a replay. */
export interface Notebook {
  read(name: string): { value: unknown } | undefined;
  write(name: string, value: unknown): void;
  flush(): Promise<void>;
  warn(message: string): void;
  /** The task may have written to the project's folder. */
  touchFiles(): void;
  /** The task lets time pass on purpose. */
  readonly noteWait?: (() => void) | undefined;
}

/** A crash may restart a shorter sleep. */
const durableSleepSeconds = 5;

/** `label` names the task's occurrence on one host. */
export function createSurroundings(
  open: OpenRun,
  label: string,
  notebook: Notebook,
  signal?: AbortSignal,
): Surroundings {
  const { platform, workspace, key } = open;
  const counts = { clock: 0, random: 0, answer: 0, deed: 0 };
  const nextName = (kind: keyof typeof counts): string => {
    counts[kind] += 1;
    return `${label}/${kind}/${counts[kind]}`;
  };
  const now = (): number => {
    const name = nextName('clock');
    const noted = notebook.read(name);
    if (noted) return noted.value as number;
    const time = platform.clock.now();
    notebook.write(name, time);
    return time;
  };
  const record = async <T>(work: () => Promise<T>): Promise<T> => {
    const name = nextName('answer');
    const noted = notebook.read(name);
    if (noted) return noted.value as T;
    // The work may have effects of its own, so the tasks before it must be past replaying.
    await notebook.flush();
    notebook.touchFiles();
    const answer = await work();
    notebook.write(name, answer);
    return answer;
  };
  return {
    now,
    record,
    signal,
    deed() {
      const name = nextName('deed');
      return {
        wasBegun: notebook.read(name) !== undefined,
        async begin() {
          notebook.write(name, true);
          await notebook.flush();
          notebook.touchFiles();
        },
      };
    },
    randomBytes: (length) => key.derive(nextName('random'), length),
    async sleep(seconds) {
      notebook.noteWait?.();
      const until = now() + seconds * 1000;
      if (seconds >= durableSleepSeconds) await notebook.flush();
      await platform.clock.sleep(Math.max(0, until - platform.clock.now()), signal);
    },
    async createOnce(path, content) {
      // A replay of an earlier task must not find the file.
      await notebook.flush();
      notebook.touchFiles();
      return workspace.createOnce(path, content);
    },
    forWriting(path) {
      notebook.touchFiles();
      return workspace.forWriting(path);
    },
    async prompt(question, options) {
      if (open.request.refusesPrompts) throw promptRefusal();
      return record(async () => platform.prompt?.(question, options));
    },
    warn: (message) => notebook.warn(message),
  };
}

/** For planning, which changes nothing and whose outcome is stored. */
export const planningSurroundings = (
  open: OpenRun,
  label: string,
  warn: Notebook['warn'],
  touchFiles = () => {},
): Surroundings =>
  createSurroundings(open, label, { read: () => undefined, write() {}, async flush() {}, touchFiles, warn });
