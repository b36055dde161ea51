import type { RunEvent } from '../api.ts';
import { packPart, type StoredRecord } from './records.ts';
import type { RunKey } from './seal.ts';

export type EndEvent = Extract<RunEvent, { kind: 'end' }>;

const [keptPart, wholePart] = [0, 1];

/** The history keeps `keptStats` in place of the custom statistics. */
export function endParts(event: EndEvent, keptStats: EndEvent['customStats'], key: RunKey | undefined): Buffer[] {
  const kept = packPart({ ...event, customStats: keptStats });
  return key && event.customStats.size > 0 ? [kept, packPart(event, key)] : [kept];
}

export const readEnd = (record: StoredRecord, key?: RunKey): Promise<EndEvent> =>
  key && record.has(wholePart) ? record.read(wholePart, key) : record.read(keptPart);
