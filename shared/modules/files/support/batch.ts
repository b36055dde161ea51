import { ModuleFailure } from '../../../host/failure.ts';
import { makingSteps } from '../../../host/files/folders.ts';
import { Forecast, Unforeseeable } from '../../../host/files/forecast.ts';
import type { Snapshot } from '../../../host/files/inspect.ts';
import { installWork, lengthOf } from '../../../host/files/install.ts';
import { linkStep } from '../../../host/files/links.ts';
import { folderOf, groupBy, inBatches, operand } from '../../../host/files/names.ts';
import { adjustmentSteps } from '../../../host/files/permissions.ts';
import { unstagingStep } from '../../../host/files/staging.ts';
import { describePath, type Effect, type Plan, perform, resultOf, type Work } from '../../../host/plan.ts';
import { sh } from '../../../transport/script.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { ModuleContext } from '../../api.ts';
import { asResult, type FileTask, runFileTask, settle } from './task.ts';

interface Member {
  readonly task: FileTask;
  readonly plan: Plan;
  readonly effect: Effect | undefined;
  /** It was decided on content that an earlier member is to write. */
  readonly isDependent: boolean;
  /** The size that its subject has after it, if that file is written. */
  readonly size: number | undefined;
}

const mostBytes = 16 * 1024 * 1024;

/** A task that fails, or that cannot be foreseen, must run on its own. */
function leftOut(error: unknown): false {
  if (error instanceof DroverError || error instanceof Unforeseeable) return false;
  throw error;
}

/** Consecutive tasks whose outcomes can be foreseen from one reading, and whose changes share a request and processes. */
export class Batch {
  private readonly members: Member[] = [];
  private readonly forecast: Forecast;

  private constructor(private readonly before: Snapshot) {
    this.forecast = new Forecast(before);
  }

  /** Undefined unless the task has work that others could join. */
  static async startingWith(task: FileTask, decide: () => Plan | Promise<Plan>, snapshot: Snapshot) {
    if (!task.isForeseeable) return undefined;
    try {
      const plan = await decide();
      if (!plan.work) return undefined;
      const batch = new Batch(snapshot);
      batch.add(task, plan, false);
      return batch;
    } catch (error) {
      return leftOut(error) || undefined;
    }
  }

  /** False if the task cannot join. No later one may then. */
  async admit(task: FileTask): Promise<boolean> {
    const { forecast } = this;
    const bytes = forecast.files.reduce((sum, { source }) => sum + lengthOf(source), 0);
    if (!task.isForeseeable || bytes > mostBytes) return false;
    try {
      const isDependent = task.inquiry.paths.some(({ path }) => forecast.contentAt(path) !== undefined);
      this.add(task, await task.decide(forecast.snapshot), isDependent);
      return true;
    } catch (error) {
      return leftOut(error);
    }
  }

  private add(task: FileTask, plan: Plan, isDependent: boolean): void {
    const { subject } = plan;
    // A new folder's owner and mode are known only once it is there.
    if (subject !== undefined && this.forecast.snapshot.at(subject).own && !this.before.at(subject).own) {
      throw new Unforeseeable();
    }
    const work = plan.work?.();
    const effect = Array.isArray(work) ? undefined : work?.effect;
    if (work && !effect) throw new Unforeseeable();
    if (effect) this.forecast.record(effect);
    const content = subject === undefined ? undefined : this.forecast.contentAt(subject);
    const size = content && lengthOf(content);
    this.members.push({ task, plan: { ...plan, work: work && (() => work) }, effect, isDependent, size });
  }

  /** One request, unless several folders get files that need standard input. */
  private requests(): Work[] {
    const effects = this.members.flatMap(({ effect }) => effect ?? []);
    const folders = effects.flatMap((effect) => (effect.kind === 'make' ? effect.folders : []));
    const adjustments = effects.flatMap((effect) => (effect.kind === 'adjust' ? effect.adjustment : []));
    const removed = effects.flatMap((effect) => (effect.kind === 'remove' ? effect.path : []));
    const links = effects.filter((effect) => effect.kind === 'link');
    const requests: Work[] = [];
    let current: Work = {
      steps: [
        ...inBatches(removed).map((paths) => ({ script: sh`rm -f ${paths.map(operand)}` })),
        ...makingSteps(folders),
        ...links.map(({ source, path }) => linkStep('link', source, path, undefined)),
        ...adjustmentSteps(adjustments),
      ],
    };
    // Each folder stages its own files, which so inherit its group and access list.
    for (const [index, files] of [...groupBy(this.forecast.files, ({ path }) => folderOf(path)).values()].entries()) {
      const { steps, stdin } = installWork(files, {}, this.before);
      if (stdin && current.stdin) {
        requests.push(current);
        current = { steps, stdin };
      } else {
        const between = index > 0 ? [unstagingStep] : [];
        current = { steps: [...current.steps, ...between, ...steps], stdin: stdin ?? current.stdin };
      }
    }
    return [...requests, current];
  }

  private async together({ target }: ModuleContext): Promise<PlainObject[]> {
    const isTouched = ({ effect, isDependent }: Member) => effect !== undefined || isDependent;
    const subjects = this.members.filter(isTouched).flatMap(({ plan }) => plan.subject ?? []);
    const { snapshot: after = this.before } = await perform(target, this.requests(), subjects);
    return this.members.map((member) => {
      const { plan, size } = member;
      if (plan.subject === undefined) return resultOf(plan, {});
      const description = describePath((isTouched(member) ? after : this.before).at(plan.subject));
      const isWritten = size !== undefined && description.size !== undefined && description.state !== 'link';
      return resultOf(plan, isWritten ? { ...description, size } : description);
    });
  }

  /** Every effect can be repeated, so this is right whatever part of the shared work was done. */
  private async singly(context: ModuleContext): Promise<PlainObject[]> {
    const results: PlainObject[] = [];
    for (const { task, plan, effect, isDependent } of this.members) {
      const afresh = () => runFileTask(task, context).catch(asResult);
      // The folder that a link is to lead to may not have been made after all.
      const mayDangle =
        effect?.kind === 'link' &&
        this.members.some((other, at) => other.effect?.kind === 'make' && results[at]?.failed);
      const result = await (isDependent || mayDangle
        ? afresh()
        : settle({ decide: () => plan }, this.before, context).catch(asResult));
      // It may have counted on a folder that could not be made, which its message must then name.
      const wasMisled = result.failed && effect?.kind === 'make' && results.some(({ failed }) => failed);
      results.push(wasMisled ? await afresh() : result);
    }
    return results;
  }

  /** Gives each member's result. If the shared work fails, they run one by one, to tell whose failure it is. */
  async carryOut(context: ModuleContext): Promise<PlainObject[]> {
    if (this.members.length === 1) return this.singly(context);
    try {
      return await this.together(context);
    } catch (error) {
      if (error instanceof ModuleFailure) return this.singly(context);
      throw error;
    }
  }
}
