import { isDeepStrictEqual } from 'node:util';
import { itemResult } from '../../host/failure.ts';
import type { PlainObject } from '../../values/plain.ts';

/** The one package that each item of a loop names, if the items differ in nothing else and every name is plain. */
export function plainNames(items: readonly { readonly name: readonly string[] | undefined }[]): string[] | undefined {
  const settings = items.map((item) => ({ ...item, name: item.name?.length === 1 }));
  const names = items.flatMap(({ name }) => name ?? []);
  const isUniform = settings.every((item) => item.name && isDeepStrictEqual(item, settings[0]));
  return isUniform && names.every((name) => /^\w[\w.+-]*$/.test(name)) ? names : undefined;
}

/**
 * `totals[i]` is what one transaction for the items up to `i` would do. Gives what each item adds, or undefined if a
 * later item takes back a choice made for an earlier one: one transaction would then not end as several do.
 */
export function increments(totals: readonly (readonly string[])[]): string[][] | undefined {
  const added: string[][] = [];
  let before = new Set<string>();
  for (const total of totals) {
    const after = new Set(total);
    const news = [...after].filter((entry) => !before.has(entry));
    if (after.size - news.length !== before.size) return undefined;
    added.push(news);
    before = after;
  }
  return added;
}

export const prefixesOf = <T>(items: readonly T[]): T[][] => items.map((_, index) => items.slice(0, index + 1));

/** After a shared transaction failed, perhaps halfway: finds out by single runs which items are at fault. */
export async function retrySingly<T>(
  items: readonly T[],
  wasNeeded: readonly boolean[],
  run: (item: T) => Promise<PlainObject>,
): Promise<PlainObject[]> {
  const results: PlainObject[] = [];
  for (const [index, item] of items.entries()) {
    const result = await itemResult(() => run(item));
    results.push(wasNeeded[index] && !result.failed ? { ...result, changed: true } : result);
  }
  return results;
}
