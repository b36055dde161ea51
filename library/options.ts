import { z } from 'zod';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { Json, JsonObject, ModuleOptions, PlaybookOptions } from './api.ts';

const maxDepth = 100;

function isJson(value: unknown, depth: number): value is Json {
  if (value === null || ['boolean', 'number', 'bigint', 'string'].includes(typeof value)) return true;
  if (depth === maxDepth) return false;
  return Array.isArray(value) ? Array.from(value).every((item) => isJson(item, depth + 1)) : isJsonObject(value, depth);
}

function isJsonObject(value: unknown, depth = 0): value is JsonObject {
  if (Object.prototype.toString.call(value) !== '[object Object]') return false;
  return Object.values(value as object).every((field) => field === undefined || isJson(field, depth + 1));
}

const notJson = `Expected an object of JSON values, at most ${maxDepth} levels deep`;
const text = z.string();
// An empty `limit` or `tags` would select everything, and an empty `stack` this machine.
const name = text.min(1);
const names = z.array(name);
const flag = z.boolean();
const someNames = z.union([name, names.min(1)], 'Expected a name or a list of names');

const common = {
  cwd: name,
  env: z.custom<NodeJS.ProcessEnv>((env) => typeof env === 'object' && env !== null),
  stack: name,
  inventory: someNames,
  limit: name,
  extraVars: z.custom<JsonObject>(isJsonObject, notJson),
  extraVarsFiles: names,
  check: flag,
  diff: flag,
  forks: z.int().min(1),
  flushCache: flag,
  verbosity: z.int().min(0),
  modulePath: names,
  connection: name,
  user: name,
  privateKey: name,
  password: text,
  timeout: z.int().min(1),
  wait: z.number().min(0),
  lock: flag,
  lockTimeout: z.number().min(0),
  sshCommonArgs: text,
  sshExtraArgs: text,
  become: flag,
  becomeUser: name,
  becomeMethod: name,
  becomePassword: text,
  vaultId: names,
  vaultPasswords: z.record(name, name),
};

const playbookFields = {
  ...common,
  tags: names.min(1),
  skipTags: names,
  startAtTask: name,
  forceHandlers: flag,
} satisfies Record<keyof PlaybookOptions, z.ZodType>;

const moduleFields = {
  ...common,
  module: name,
  args: z.custom<string | JsonObject>((args) => typeof args === 'string' || isJsonObject(args), notJson),
  taskTimeout: z.int().min(0),
  playbookDir: name,
} satisfies Record<keyof ModuleOptions, z.ZodType>;

export const playbookCall = z.object({ playbooks: someNames, options: z.strictObject(playbookFields).partial() });
export const moduleCall = z.object({ pattern: name, options: z.strictObject(moduleFields).partial() });

/** JavaScript callers have no compiler, and a misspelt `check` must not start a real run. */
export function checkCall<Call>(schema: z.ZodType<Call>, call: unknown): Call {
  const parsed = schema.safeParse(call);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new DroverError(faults.join('; '), { remedy: 'See docs/library.md.', exitCode: ExitCode.usage });
}
