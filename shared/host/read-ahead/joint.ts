import { undefinedOnFault } from '../../utilities/diagnostic.ts';
import type { HostTarget, Rider, Verdict } from '../api.ts';
import type { Snapshot } from '../files/path-state.ts';
import type { Plan, Work } from '../plan.ts';
import type { Answers, Item } from './item.ts';

/** Consecutive items whose outcomes can be foreseen from one reading, and whose work goes in one request. */
export interface Joint {
  /** Lets the item decide as if the members' work were done. False if it cannot join; no later one may then. */
  admit(item: Item<unknown>, answers: Answers): Promise<boolean>;
  pendingText?(subject: string): string | undefined;
  /** Gives each member's verdict. After a failure, one whose work was not begun has none, and starts again. */
  apply(rider: Rider | undefined): Promise<(Verdict | undefined)[]>;
}

export interface Offer {
  readonly plan: Plan;
  readonly target: HostTarget;
  readonly work: Work | undefined;
}

/** The plan at which an item has paused, if all that it does is one effect, or nothing. */
export function joinableOffer({ pause }: Item<unknown>): Offer | undefined {
  if (pause?.kind !== 'offer' || pause.plan.next || pause.plan.action) return undefined;
  const { plan, target } = pause;
  if (!plan.work) return { plan, target, work: undefined };
  const [work, ...more] = [undefinedOnFault(plan.work) ?? []].flat();
  return work?.effect && more.length === 0 ? { plan, target, work } : undefined;
}

/** Later members may have written the file again, so `size` gives the size that this member left it with. */
export function appliedWith({ subject }: Plan, after: Snapshot | undefined, size: number | undefined): Verdict {
  const state = subject && (after?.at(subject.path) ?? subject);
  const own = state?.own?.kind === 'file' && size !== undefined ? { ...state.own, size } : state?.own;
  return { applied: { outcomes: [], subject: state && { ...state, own } } };
}
