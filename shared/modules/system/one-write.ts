import { isDeepStrictEqual } from 'node:util';
import { itemResult, ModuleFailure } from '../../host/failure.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';

/**
 * `run` and `runLoop` for a module that edits one text. `settle` reads it, makes each item's edit in turn, and writes it
 * once. `placeOf` tells what items must agree in for that, or gives undefined for one that must go alone.
 * `canJoin` may refuse the items as a whole.
 */
export function withOneWrite<Args>(
  settle: (items: readonly [Args, ...Args[]], context: ModuleContext) => Promise<PlainObject[]>,
  placeOf: (args: Args) => unknown[] | undefined,
  canJoin: (items: readonly Args[]) => boolean = () => true,
) {
  const run = async (args: Args, context: ModuleContext) => (await settle([args], context))[0] ?? {};

  async function runLoop([first, ...others]: Args[], context: ModuleContext): Promise<PlainObject[] | undefined> {
    // In check mode no item sees the edits of another.
    if (first === undefined || context.checkMode) return undefined;
    const place = placeOf(first);
    if (!place || others.some((args) => !isDeepStrictEqual(placeOf(args), place))) return undefined;
    if (!canJoin([first, ...others])) return undefined;
    try {
      return await settle([first, ...others], context);
    } catch (error) {
      if (!(error instanceof ModuleFailure)) throw error;
    }
    // Nothing was written, and only single runs tell which items are at fault.
    const results: PlainObject[] = [];
    for (const args of [first, ...others]) results.push(await itemResult(() => run(args, context)));
    return results;
  }

  return { run, runLoop };
}
