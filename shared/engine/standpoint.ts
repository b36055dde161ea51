import { randomBytes } from 'node:crypto';
import type { Evaluation, Scope, Templar } from '../template/api.ts';
import { createTemplar } from '../template/templar.ts';
import { decodeText } from '../utilities/bytes.ts';
import { DroverError, type Position } from '../utilities/diagnostic.ts';
import { Suspension } from '../utilities/suspend.ts';
import type { Value } from '../values/value.ts';
import type { RunView, Surroundings } from './api.ts';
import type { Controller } from './controller.ts';
import { WrittenTexts } from './written.ts';

/** From where variables and templates are seen. There is no view while a program loads, and no host for a play. */
export interface Standpoint {
  readonly project: Controller;
  /** `playbook_dir`, whose `group_vars` and `host_vars` count. */
  readonly folder: string;
  /** Where relative names of files are looked for. */
  searchPath(): string[];
  /** The keywords around a task, of which the last wins. */
  readonly keywords?: ReadonlyMap<string, readonly Value[]> | undefined;
  readonly at?: Position | undefined;
  readonly view?: RunView | undefined;
  readonly host?: string | undefined;
  readonly delegate?: string | undefined;
  /** Only built-in filters, tests and lookups count, so that no Python is started. */
  readonly ignoresPlugins?: boolean | undefined;
}

/**
 * Whether the author wrote this very text, so that it may be evaluated as an expression. A text does not tell where it
 * came from, so one `!unsafe` tag rules it out, even if it also stands untagged.
 */
export function isAuthoredAt({ project, folder, view, host }: Standpoint, text: string): boolean {
  const places = [project.writtenTexts()];
  if (view !== undefined && host !== undefined) {
    const { includedVars } = view.hostState(host);
    places.push(new WrittenTexts().add([view.inventory.authoredVariables(host, [folder]), includedVars]));
  }
  return places.some(({ untagged }) => untagged.has(text)) && !places.some(({ unsafe }) => unsafe.has(text));
}

export function templarAt(point: Standpoint, surroundings: Surroundings, task?: object): Templar {
  const { now, randomBytes, record, createOnce, warn, onStep } = surroundings;
  const { project, view } = point;
  return createTemplar({
    settings: project.options.settings,
    env: project.options.env,
    searchPath: point.searchPath(),
    task,
    now,
    randomBytes,
    record,
    createOnce,
    decrypt: (envelope, at) => decodeText(project.vault.decrypt(envelope, at)),
    noteSecret: project.services.noteSecret,
    isAuthored: (text) => isAuthoredAt(point, text),
    matchHosts: (pattern) => view?.inventory.match(pattern, undefined, 'ignore') ?? [],
    findPlugin: point.ignoresPlugins ? () => undefined : project.findPlugin,
    cloud: project.services.cloud,
    warn,
    onStep,
  });
}

function tooEarly(at?: Position): never {
  throw new DroverError('This value is needed before the run starts, so it cannot use a lookup that waits or writes.', {
    at,
    remedy: 'Use include_tasks or include_role, or pass the value with --extra-vars.',
  });
}

/** The outside world for what is evaluated outside a run. */
export const surroundingsBeforeRun = (project: Controller): Surroundings => ({
  now: Date.now,
  randomBytes,
  record: (work) => work(),
  warn: (message) => project.services.warn(message),
  sleep: () => tooEarly(),
  deed: () => tooEarly(),
  createOnce: () => tooEarly(),
  forWriting: () => tooEarly(),
  prompt: () => tooEarly(),
});

/** Evaluates without waiting, as loading must. */
export function evaluateNowAt<T>(point: Standpoint, scope: Scope, work: (evaluation: Evaluation) => T): T {
  const surroundings = { ...surroundingsBeforeRun(point.project), record: () => tooEarly(point.at) };
  try {
    return templarAt(point, surroundings).computeNow(scope, work);
  } catch (thrown) {
    if (thrown instanceof Suspension) tooEarly(point.at);
    throw thrown;
  }
}

/** While `isHidden`, a task's warnings lose their text. */
export const taskSurroundings = (
  outer: Surroundings,
  isHidden: () => boolean,
  record = outer.record,
): Surroundings => ({
  ...outer,
  record,
  warn: (message) => outer.warn(isHidden() ? 'A warning was hidden, because its task has no_log.' : message),
});
