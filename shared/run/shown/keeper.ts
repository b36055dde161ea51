import type { ShownResult } from '../../engine/api.ts';
import { statusOf } from '../../engine/result.ts';
import type { KnownSecrets } from '../../formats/secrets.ts';
import { isDynamicInclude } from '../../modules/early-traits.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import type { RunEvent, RunRequest } from '../api.ts';
import { diffOf } from './diff.ts';
import { fieldsShown, isHidden, isLost, isPlainCommand, showsFields } from './fields.ts';
import { maskFields, maskValue } from './mask.ts';

/** What a line's caption and the warnings say, whether or not the result is printed. */
const alwaysShown = ['changed', 'failed', 'skipped', 'unreachable', 'noop', 'censored', 'ansible_loop_var', 'warnings'];
const commandOutput = ['rc', 'stdout', 'stderr', 'msg'];

function only(result: Dict, names: readonly string[]): Dict {
  const chosen: Dict = new Map();
  for (const name of names) if (result.has(name)) chosen.set(name, result.get(name) ?? null);
  return chosen;
}

function isSame(kept: Dict, whole: Dict): boolean {
  if (kept.size !== whole.size) return false;
  for (const [name, value] of kept) if (whole.get(name) !== value) return false;
  return true;
}

/** A loop's item or a manifest's resource, which has a line of its own. */
const isItem = (value: Value): value is Dict =>
  isDict(value) && ['ansible_loop_var', 'censored', 'resource'].some((name) => value.has(name));

/** What only callback plugins get to see is neither kept nor printed. */
export function withoutDetails(event: RunEvent): RunEvent {
  if (event.kind !== 'play' && event.kind !== 'task') return event;
  const { details: _, ...rest } = event;
  return rest;
}

/** It holds the place of an event that only the run's key opens. */
const unkeptOutput: RunEvent = { kind: 'output', task: '', host: '', stream: 'stdout', lines: [] };

/** Says what of a run's events outlives its key: what its own verbosity shows, with its secrets masked. */
export class Keeper {
  /** The secrets that a decision has told all executors of. */
  private readonly announced = new Set<string>();
  private readonly isMinimal: boolean;

  constructor(
    private readonly request: RunRequest,
    readonly secrets: KnownSecrets,
  ) {
    this.isMinimal = request.hasMinimalOutput ?? false;
  }

  get isCheckRun(): boolean {
    return this.request.program.settings.checkMode;
  }

  get unannounced(): string[] {
    const { all } = this.secrets;
    return all.size === this.announced.size ? [] : [...all].filter((secret) => !this.announced.has(secret));
  }

  announce(secrets: string[]): void {
    this.secrets.add(secrets);
    for (const secret of secrets) this.announced.add(secret);
  }

  /** The event itself if all of it is kept. `action` is that of the task that a result is of. */
  keep(event: RunEvent, action = ''): RunEvent {
    const { secrets } = this;
    if ((event.kind === 'play' || event.kind === 'task') && event.details) return this.keep(withoutDetails(event));
    if (event.kind === 'output') return unkeptOutput;
    if (event.kind === 'result') return this.keepResult(event, action);
    if (event.kind === 'progress' && event.progress.kind === 'item') {
      const progress = this.keepResult(event.progress, action);
      return progress === event.progress ? event : { ...event, progress };
    }
    if (event.kind === 'included' && event.label !== undefined)
      return { ...event, target: secrets.mask(event.target), label: maskValue(event.label, secrets) };
    if (secrets.all.size === 0) return event;
    if (event.kind === 'play') return { ...event, name: secrets.mask(event.name) };
    if (event.kind === 'task') return { ...event, task: { ...event.task, name: secrets.mask(event.task.name) } };
    if (event.kind === 'included') return { ...event, target: secrets.mask(event.target) };
    return event.kind === 'warning' ? { ...event, message: secrets.mask(event.message) } : event;
  }

  private keepResult<Shown extends ShownResult>(shown: Shown, action: string): Shown {
    const result = this.keepFields(shown, action);
    const hasLabel = shown.label !== undefined && !this.hasNoLine(shown, action);
    const label = hasLabel ? maskValue(shown.label, this.secrets) : undefined;
    const delegate = shown.delegate && this.secrets.mask(shown.delegate);
    if (label === shown.label && delegate === shown.delegate && isSame(result, shown.result)) return shown;
    // Several times faster than a spread.
    return Object.assign({}, shown, { result, label, delegate });
  }

  private hasNoLine({ status }: ShownResult, action: string): boolean {
    if (this.isMinimal || isLost(status)) return false;
    return isHidden(status, this.request.program.settings) || (status !== 'skipped' && isDynamicInclude(action));
  }

  private printedFields(shown: ShownResult, action: string): Dict | undefined {
    const { status, result } = shown;
    const { verbosity } = this.request.program.settings;
    if (this.hasNoLine(shown, action) || (this.isMinimal && status === 'skipped')) return undefined;
    if (this.isMinimal && isPlainCommand(action, result)) return only(result, commandOutput);
    return this.isMinimal || showsFields(shown, verbosity) ? fieldsShown(result, action, verbosity) : undefined;
  }

  private keepFields(shown: ShownResult, action: string): Dict {
    const { result, verbose, hidesDiff } = shown;
    const fields = only(result, alwaysShown);
    for (const [name, value] of this.printedFields(shown, action) ?? []) fields.set(name, value);
    // A diff holds both whole files, of which only the changed lines and their neighbours are shown.
    const diff = diffOf(shown);
    if (diff.length > 0) fields.set('diff', new Map([['prepared', diff.join('\n')]]));
    const items = result.get('results');
    const hasItems = isList(items) && items.length > 0 && items.every(isItem);
    if (hasItems) fields.delete('results');
    const masked = maskFields(fields, this.secrets);
    if (!hasItems) return masked;
    const keptItems = items.map((item) =>
      this.keepFields({ status: statusOf(item), result: item, verbose, hidesDiff }, action),
    );
    return masked.set('results', keptItems);
  }
}
