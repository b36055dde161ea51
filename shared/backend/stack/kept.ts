import { randomUUID } from 'node:crypto';
import type { Store } from '../../run/ports.ts';
import { hashedKey } from '../hashed-key.ts';
import type { StackKey } from './stack-key.ts';

export const never = 2 ** 40;

/** Stores `value` for good unless the name has one, and gives the one that stands. */
export async function keepFirst(store: Store, stackKey: StackKey, name: string, value: string): Promise<string> {
  const key = { partition: `kept#1#${hashedKey(name)}`, sort: 'kept' };
  const cipher = await stackKey();
  for (;;) {
    const kept = await store.get(key);
    if (kept) return cipher.unseal(kept.data).toString();
    const item = { ...key, token: randomUUID(), data: cipher.seal(Buffer.from(value)), expiresAt: never };
    if (await store.putIf(item, undefined)) return value;
  }
}
