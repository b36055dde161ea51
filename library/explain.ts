import { explainVariable } from '../shared/requests/explain.ts';
import { explanationAsData } from '../shared/requests/explained.ts';
import type { Explanation } from './api.ts';
import { toJson } from './events.ts';
import { callerOf, checkQuestion } from './options.ts';

export async function explain(host: unknown, variable: unknown, given: unknown): Promise<Explanation> {
  const { question, options, place } = checkQuestion(host, variable, given);
  const warnings: string[] = [];
  const caller = callerOf(place, (message) => warnings.push(message));
  const data = explanationAsData(await explainVariable(question, options, caller), toJson);
  return { ...data, notes: [...new Set(warnings), ...data.notes] };
}
