import { encodeText } from '../../utilities/bytes.ts';
import type { Rider, Verdict } from '../api.ts';
import { ModuleFailure } from '../failure.ts';
import { perform } from '../perform.ts';
import type { Plan, Rewrite, Work } from '../plan.ts';
import type { Answers, Item } from './item.ts';
import { appliedWith, type Joint, joinableOffer, type Offer } from './joint.ts';

/** Edits of one text, such as a crontab. Each starts from the text of the one before, so only the last is written. */
export class RewriteJoint implements Joint {
  private readonly members: { readonly plan: Plan; readonly size: number }[] = [];
  private readonly entries = new Set<string>();
  private hasBeenAsked = false;

  private constructor(
    private readonly first: Offer,
    private work: Work,
    private latest: Rewrite,
  ) {
    this.add(first.plan, latest);
  }

  static startingWith(item: Item<unknown>): Joint | undefined {
    const offer = joinableOffer(item);
    const work = offer?.work;
    return offer && work?.effect?.kind === 'rewrite' ? new RewriteJoint(offer, work, work.effect) : undefined;
  }

  pendingText(subject: string): string | undefined {
    if (subject !== this.latest.subject) return undefined;
    this.hasBeenAsked = true;
    return this.latest.text;
  }

  async admit(item: Item<unknown>, answers: Answers): Promise<boolean> {
    this.hasBeenAsked = false;
    await item.answerFrom(answers);
    const offer = joinableOffer(item);
    // Any other item may have read the text in some way of its own.
    if (!offer || !this.hasBeenAsked) return false;
    const { work } = offer;
    if (work) {
      if (work.effect?.kind !== 'rewrite' || this.entries.has(work.effect.entry ?? '')) return false;
      [this.work, this.latest] = [work, work.effect];
    }
    this.add(offer.plan, this.latest);
    return true;
  }

  private add(plan: Plan, { text, entry }: Rewrite): void {
    this.members.push({ plan, size: encodeText(text).length });
    if (entry) this.entries.add(entry);
  }

  async apply(rider: Rider | undefined): Promise<(Verdict | undefined)[]> {
    const subjects = this.members.flatMap(({ plan }) => plan.subject?.path ?? []);
    try {
      const { snapshot } = await perform(this.first.target, this.work, { subjects, rider });
      return this.members.map(({ plan, size }) => appliedWith(plan, snapshot, size));
    } catch (error) {
      if (!(error instanceof ModuleFailure)) throw error;
      // Nothing was written, and only single runs tell whose failure it is.
      return this.members.map(() => undefined);
    }
  }
}
