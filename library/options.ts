import { resolve } from 'node:path';
import { z } from 'zod';
import { driftOptions, listOptions } from '../shared/config/history-options.ts';
import { fieldsOf, text, texts } from '../shared/config/option-schemas.ts';
import {
  allOptions,
  commandOptions,
  explainOptions,
  type OptionTable,
  optionsWhere,
  type RunCommand,
  runOptionsOf,
} from '../shared/config/run-options.ts';
import type { Call, Caller, Options } from '../shared/requests/api.ts';
import { misuse } from '../shared/utilities/diagnostic.ts';
import { isFolder } from '../shared/utilities/files.ts';
import type { DriftOptions, ExplainOptions, Json, JsonObject, ListOptions, ModuleOptions, Place } from './api.ts';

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

const fieldsIn = (table: OptionTable): z.ZodRawShape =>
  fieldsOf<Record<string, unknown>>(optionsWhere(table, (spec) => spec.for !== 'cliOnly'));

const placeFields = { cwd: text, env: z.custom((env) => typeof env === 'object' && env !== null), stack: text };
const heldFields = {
  extraVars: z.custom(isJsonObject, notJson),
  extraVarsFiles: z.array(text),
  password: z.string(),
  becomePassword: z.string(),
  vaultPasswords: z.record(text, text),
};
const args = z.custom((given) => typeof given === 'string' || isJsonObject(given), notJson);

/** JavaScript callers have no compiler, and a misspelt `check` must not start a real run. */
function checked<Given>(operand: z.ZodRawShape, fields: z.ZodRawShape, call: object): Given {
  const options = z.strictObject({ ...fields, ...placeFields }).partial();
  const parsed = z.object({ ...operand, options }).safeParse(call);
  if (parsed.success) return parsed.data as Given;
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw misuse(faults.join('; '), 'See docs/library.md.');
}

/** Where a program's names differ from the flags'. */
function asOptions({ extraVars, extraVarsFiles, verbosity, module, args, inventory, ...same }: ModuleOptions): Options {
  return {
    ...same,
    ...(typeof args === 'object' ? { moduleArguments: args } : { args }),
    inventory: inventory === undefined ? undefined : [inventory].flat(),
    extraVars: extraVarsFiles?.map((file) => `@${file}`),
    variables: extraVars,
    verbose: verbosity,
    moduleName: module,
  };
}

export function checkCall(command: RunCommand, operand: unknown, given: unknown): { call: Call; place: Place } {
  const name = (command === 'playbook' && 'playbooks') || (command === 'apply' && 'manifest') || 'pattern';
  const fields = {
    ...fieldsIn({ ...runOptionsOf(command), ...commandOptions[command] }),
    ...heldFields,
    verbosity: z.int().min(0),
    ...(command === 'run' && { module: text, args }),
  };
  const shape = { [name]: command === 'playbook' ? texts : text };
  const { options } = checked<{ options: ModuleOptions }>(shape, fields, { [name]: operand, options: given });
  return { call: { command, operands: [operand as string].flat(), options: asOptions(options) }, place: options };
}

export function checkRetry(run: unknown, given: unknown): { id: string; again: Options; place: Place } {
  const fields = {
    ...fieldsIn(optionsWhere(allOptions, ({ history }) => history === 'withheld')),
    ...heldFields,
    args,
  };
  const { id, options } = checked<{ id: string; options: ModuleOptions }>({ id: text }, fields, {
    id: run,
    options: given,
  });
  return { id, again: asOptions(options), place: options };
}

export const checkListing = (options: unknown) =>
  checked<{ options: ListOptions }>({}, fieldsIn(listOptions), { options }).options;

export function checkQuestion(host: unknown, name: unknown, given: unknown) {
  const { extraVars, extraVarsFiles, vaultPasswords } = heldFields;
  const fields = { ...fieldsIn(explainOptions), extraVars, extraVarsFiles, vaultPasswords, playbook: texts };
  const { options, variable, ...rest } = checked<{ host: string; variable: string; options: ExplainOptions }>(
    { host: text, variable: text },
    fields,
    { host, variable: name, options: given },
  );
  const { playbook = [], ...others } = options;
  const question = { host: rest.host, name: variable, playbooks: [playbook].flat() };
  return { question, options: asOptions(others), place: options };
}

export const checkDrift = (options: unknown) =>
  checked<{ options: DriftOptions }>({}, fieldsIn(driftOptions), { options }).options;

export const checkReading = (id: unknown, options: unknown) =>
  checked<{ id: string | undefined; options: Place }>({ id: text.optional() }, {}, { id, options });

async function refusePrompt(question: string): Promise<never> {
  throw misuse(
    `The configuration asks for "${question.replace(/: $/, '')}", but a library cannot prompt.`,
    'Turn ask_pass, become_ask_pass and ask_vault_pass off, and give the password as an option.',
  );
}

export function callerOf({ cwd = '.', env = process.env }: Place, warn: Caller['warn']): Caller {
  if (!isFolder(cwd)) throw misuse(`options.cwd: There is no folder ${cwd}`);
  const defined = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return { cwd: resolve(cwd), env: Object.fromEntries(defined), warn, prompt: refusePrompt };
}
