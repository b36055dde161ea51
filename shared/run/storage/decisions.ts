import type { Decision, DecisionHead, Effect } from '../decision.ts';
import { packPart, type StoredRecord } from './records.ts';
import { type RunStore, sortKey } from './run-store.ts';
import type { RunKey } from './seal.ts';

/** A decision is two parts of a record: of its own item, or of the arrival that it follows. */
export class StoredDecision {
  constructor(
    readonly step: number,
    private readonly record: StoredRecord,
    private readonly firstPart = 0,
  ) {}

  head(): Promise<DecisionHead> {
    return this.record.read(this.firstPart);
  }

  async whole(key: RunKey): Promise<Decision> {
    return {
      ...(await this.head()),
      ...(await this.record.read<Omit<Decision, keyof DecisionHead>>(this.firstPart + 1, key)),
    };
  }
}

export function decisionParts(decision: Decision, key: RunKey): Buffer[] {
  const { step, slices, sliceCount, isStretch, events, keptEvents, ...secret } = decision;
  const head = packPart({ step, slices, sliceCount, isStretch, events: keptEvents ?? events });
  return [head, packPart(keptEvents ? { ...secret, events } : secret, key)];
}

export async function readDecision(run: RunStore, step: number): Promise<StoredDecision | undefined> {
  const record = await run.get({ partition: run.decisions, sort: sortKey(step) });
  return record && new StoredDecision(step, record);
}

/** The newest decision with an item of its own, if it is later than `after`. */
export async function latestDecision(run: RunStore, after = -1): Promise<StoredDecision | undefined> {
  const query = { after: after < 0 ? undefined : sortKey(after), descending: true, limit: 1 };
  const [item] = await run.ports.store.query(run.decisions, query);
  return item && new StoredDecision(Number(item.sort), run.open(item));
}

/** Whether it was the first for its step. Only that one counts. */
export const publishDecision = (run: RunStore, decision: Decision, key: RunKey): Promise<boolean> =>
  run.create({ partition: run.decisions, sort: sortKey(decision.step) }, decisionParts(decision, key));

/** The effects of all decisions after step `after`, up to and including `last`, oldest first. */
export async function readEffects(run: RunStore, key: RunKey, last: Decision, after = -1): Promise<Effect[]> {
  const newestFirst = last.step > after ? [last.effects] : [];
  for (let step = last.previousEffects; step > after; ) {
    const earlier = await (await readDecision(run, step))?.whole(key);
    if (!earlier) throw new Error(`Decision ${step} of run ${run.id} is missing`);
    newestFirst.push(earlier.effects);
    step = earlier.previousEffects;
  }
  return newestFirst.reverse().flat();
}
