import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { ModuleContext } from '../api.ts';

/** Gathers one subset of the facts afresh. Their names start with `ansible_`. */
export async function gatherSubset(subset: string, context: ModuleContext): Promise<Dict> {
  const request = toDict({ gather_subset: ['!all', '!min', subset] });
  // `runModule` would start a job, if the task has `async`.
  const result = await (context.asyncSeconds === undefined
    ? context.runModule('ansible.builtin.setup', request)
    : (await import('../facts/setup.ts')).setup.run(request, { ...context, asyncSeconds: undefined }));
  const facts = result.get('ansible_facts');
  return isDict(facts) ? facts : new Map();
}

/** A fact that an earlier task gathered. Its name has no prefix. */
export async function knownFact(name: string, context: ModuleContext): Promise<Value | undefined> {
  const facts = await context.variable('ansible_facts');
  return isDict(facts) ? facts.get(name) : undefined;
}
