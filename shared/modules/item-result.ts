import type { PlainObject } from '../values/plain.ts';
import { ModuleFailure } from './api.ts';

export const failureFields = ({ fields, message }: ModuleFailure): PlainObject => ({
  ...fields,
  failed: true,
  msg: message,
});

/** One item's result: its failure does not end the loop. */
export async function itemResult(run: () => PlainObject | Promise<PlainObject>): Promise<PlainObject> {
  try {
    return await run();
  } catch (error) {
    if (error instanceof ModuleFailure) return failureFields(error);
    throw error;
  }
}
