import { randomBytes } from 'node:crypto';
import { defaultSettings } from '../../shared/config/load.ts';
import { parseYaml } from '../../shared/formats/yaml.ts';
import type { TemplateEnvironment } from '../../shared/template/api.ts';
import { createTemplar } from '../../shared/template/templar.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { pyRepr, pyStr } from '../../shared/values/text.ts';
import { DateTime, type Dict, isDict, isList, type Value } from '../../shared/values/value.ts';
import { variables } from './pools.ts';

/** The result as Python prints it, or the message of a refusal. */
export type Outcome = { value: string; error?: undefined } | { value?: undefined; error: string };

const environment = {
  settings: defaultSettings,
  env: { HOME: '/home/deploy' },
  searchPath: [],
  now: () => Date.UTC(2024, 2, 1),
  randomBytes,
  isAuthored: () => true,
  findPlugin: () => undefined,
  decrypt: () => 'hunter2',
  warn: () => {},
} as unknown as TemplateEnvironment;

function plain(value: Value): Value {
  if (isList(value)) return value.map(plain);
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [plain(key), plain(item)]));
  return value instanceof DateTime ? `<${pyStr(value)}>` : value;
}

/** Anything but a `DroverError` is a fault of ours, and is thrown on. */
export async function evaluate(expression: string, yaml = variables): Promise<Outcome> {
  const stored = parseYaml(yaml, { trusted: true }) as Dict;
  const scope = { get: (name: string) => stored.get(name), names: () => stored.keys() as Iterable<string> };
  try {
    const result = await createTemplar(environment).compute(scope, (evaluation) => evaluation.expression(expression));
    return { value: pyRepr(plain(result ?? null)) };
  } catch (error) {
    if (error instanceof DroverError) return { error: error.message };
    throw new Error(`${expression} crashed`, { cause: error });
  }
}
