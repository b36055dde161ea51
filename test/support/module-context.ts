import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { defaultSettings } from '../../shared/config/load.ts';
import { resultOfError } from '../../shared/engine/result.ts';
import { ReadAhead } from '../../shared/host/read-ahead/read-ahead.ts';
import { readOnly } from '../../shared/host/targets.ts';
import { createModuleResolver } from '../../shared/modules/resolver.ts';
import { toDict, toValue } from '../../shared/values/plain.ts';

/**
 * A module's context for tests. `options` holds a `target` and may replace any other member. It may also give
 * `variables` (plain), `folder` (the playbook's), `warnings` (an array to fill) and single `settings`.
 */
export function moduleContext({ variables = {}, folder = process.cwd(), warnings = [], settings = {}, ...overrides }) {
  const merged = { ...defaultSettings, ...settings };
  const resolver = createModuleResolver({ settings: merged, env: process.env, cwd: folder });
  const context = {
    host: 'host',
    checkMode: false,
    diffMode: false,
    noLog: false,
    asyncSeconds: undefined,
    settings: merged,
    files: {
      find: (_subfolder, name) => resolve(folder, name),
      decrypted: () => undefined,
      forWriting: (path) => resolve(folder, path),
    },
    variable: async (name) => (name in variables ? toValue(variables[name]) : undefined),
    renderFile: () => Promise.reject(new Error('This test gives no renderFile.')),
    runModule(name, args) {
      const resolved = resolver.resolve(name, { folders: [folder], collections: [] });
      if (!resolved) throw new Error(`No module is named ${name}.`);
      return resolved.module.run(args, context);
    },
    now: Date.now,
    sleep: (seconds) => setTimeout(seconds * 1000),
    randomBytes,
    record: (look) => look(),
    warn: (message) => warnings.push(message),
    ...overrides,
  };
  if (context.checkMode) context.target = readOnly(context.target);
  return context;
}

/** A value as JavaScript literals: objects for dicts, numbers for ints. */
export function toLiteral(value) {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, toLiteral(item)]));
  if (Array.isArray(value)) return value.map(toLiteral);
  return typeof value === 'bigint' ? Number(value) : value;
}

/** Runs a module with plain arguments, and gives its result as literals. */
export async function runModule(name, args, options) {
  return toLiteral(await moduleContext(options).runModule(name, toDict(args)));
}

/** Runs a module for each of these plain items, as a playbook's loop does, and gives the results as literals. */
export async function runLoop(module, items, options) {
  const ahead = new ReadAhead(options.target, {
    length: items.length,
    run: (index, turn) =>
      module
        .run(toDict(items[index]), moduleContext({ ...options, target: turn.share(options.target) }))
        .catch(resultOfError),
  });
  const results = [];
  for (const index of items.keys()) results.push(await ahead.run(index));
  return toLiteral(results);
}
