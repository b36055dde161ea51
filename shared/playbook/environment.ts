import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import type { RunView, Surroundings } from '../engine/api.ts';
import type { Evaluation, Scope, Templar, TemplateEnvironment } from '../template/api.ts';
import { createTemplar } from '../template/templar.ts';
import { decodeText } from '../utilities/bytes.ts';
import { DroverError, type Position } from '../utilities/diagnostic.ts';
import type { Lineage } from './model.ts';
import type { Project } from './project.ts';
import { collectTexts } from './written.ts';

/** Where in a run something is evaluated. There is no view while the project loads, and no host for a play. */
export interface Site {
  readonly project: Project;
  readonly lineage: Lineage;
  readonly at?: Position | undefined;
  readonly view?: RunView | undefined;
  readonly host?: string | undefined;
  readonly delegate?: string | undefined;
}

/** Whether the author wrote this very text, so that it may be evaluated as an expression. */
export function isAuthoredAt({ project, lineage, view, host }: Site, text: string): boolean {
  if (project.isAuthored(text)) return true;
  if (view === undefined || host === undefined) return false;
  const { includedVars } = view.hostState(host);
  return collectTexts([view.inventory.authoredVariables(host, [lineage.play.folder]), includedVars]).has(text);
}

/** `ansible_search_path`: the roles from the inside out, the task's folder, then the playbook's. */
export function searchPathOf({ lineage, at }: Site): string[] {
  const folders = lineage.roles.map((role) => role.path).reverse();
  if (at) folders.push(dirname(at.file));
  return [...new Set([...folders, lineage.play.folder])];
}

export function templarFor(site: Site, surroundings: Surroundings): Templar {
  const { project, view } = site;
  const environment: TemplateEnvironment = {
    settings: project.options.settings,
    env: project.options.env,
    searchPath: searchPathOf(site),
    now: () => surroundings.now(),
    randomBytes: (length) => surroundings.randomBytes(length),
    record: (work) => surroundings.record(work),
    createOnce: (path, content) => surroundings.createOnce(path, content),
    decrypt: (envelope, at) => decodeText(project.vault.decrypt(envelope, at)),
    noteSecret: project.services.noteSecret,
    isAuthored: (text) => isAuthoredAt(site, text),
    matchHosts: (pattern) => view?.inventory.match(pattern, undefined, 'ignore') ?? [],
    findPlugin: project.findPlugin,
    cloud: project.services.cloud,
    warn: (message) => surroundings.warn(message),
  };
  return createTemplar(environment);
}

function tooEarly(at?: Position): never {
  throw new DroverError('This value is needed before the run starts, so it cannot use a lookup that waits or writes.', {
    at,
    remedy: 'Use include_tasks or include_role, or pass the value with --extra-vars.',
  });
}

/** The outside world for what is evaluated outside a run. */
export const surroundingsBeforeRun = (project: Project): Surroundings => ({
  now: Date.now,
  randomBytes,
  record: (work) => work(),
  warn: (message) => project.services.warn(message),
  sleep: () => tooEarly(),
  createOnce: () => tooEarly(),
  forWriting: () => tooEarly(),
  prompt: () => tooEarly(),
});

/** Evaluates without waiting, as loading must. It relies on `compute` making its first try at once. */
export function evaluateNow<T>(site: Site, scope: Scope, work: (evaluation: Evaluation) => T): T {
  const surroundings = { ...surroundingsBeforeRun(site.project), record: () => tooEarly(site.at) };
  let finish = (): T => tooEarly(site.at);
  const attempt = (evaluation: Evaluation) => {
    try {
      const value = work(evaluation);
      finish = () => value;
    } catch (thrown) {
      if (!(thrown instanceof Error)) return;
      finish = () => {
        throw thrown;
      };
    }
  };
  void templarFor(site, surroundings).compute(scope, attempt);
  return finish();
}
