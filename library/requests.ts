import { resolve } from 'node:path';
import { adHocDraft, playbookDraft } from '../cli/drafts.ts';
import { type RunOptions, readRunOptions } from '../cli/run-options.ts';
import type { Caller } from '../cli/secrets.ts';
import type { RunDraft } from '../shared/backend/backend.ts';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';
import { statIfPresent } from '../shared/utilities/files.ts';
import { overlayVariables } from '../shared/values/merge.ts';
import { toDict } from '../shared/values/plain.ts';
import type { CommonOptions, JsonObject, ModuleOptions } from './api.ts';
import { checkCall, moduleCall, playbookCall } from './options.ts';

export interface Request {
  readonly stack: string | undefined;
  readonly draft: RunDraft;
}

async function refusePrompt(question: string): Promise<never> {
  throw new DroverError(`The configuration asks for "${question.replace(/: $/, '')}", but a library cannot prompt.`, {
    remedy: 'Turn ask_pass, become_ask_pass and ask_vault_pass off, and give the password as an option.',
    exitCode: ExitCode.usage,
  });
}

function callerOf({ cwd = '.', env = process.env }: CommonOptions, warn: Caller['warn']): Caller {
  if (!statIfPresent(cwd)?.isDirectory())
    throw new DroverError(`options.cwd: There is no folder ${cwd}`, { exitCode: ExitCode.usage });
  const defined = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return { cwd: resolve(cwd), env: Object.fromEntries(defined), warn, prompt: refusePrompt };
}

async function readOptions(options: CommonOptions, warn: Caller['warn']): Promise<RunOptions> {
  const { inventory, extraVarsFiles, verbosity, vaultPasswords = {}, password, becomePassword } = options;
  const flags = {
    ...options,
    inventory: inventory === undefined ? undefined : [inventory].flat(),
    extraVars: extraVarsFiles?.map((file) => `@${file}`),
    verbose: verbosity,
    vaultSecrets: Object.entries(vaultPasswords).map(([id, text]) => ({ id, password: Buffer.from(text) })),
  };
  const read = await readRunOptions(flags, true, callerOf(options, warn));
  overlayVariables(read.extraVars, toDict(options.extraVars ?? {}), read.settings.hashBehaviour);
  return {
    ...read,
    connectionPassword: password ?? read.connectionPassword,
    becomePassword: becomePassword ?? read.becomePassword,
  };
}

export async function playbookRequest(files: unknown, given: unknown, warn: Caller['warn']): Promise<Request> {
  const { playbooks, options } = checkCall(playbookCall, { playbooks: files, options: given });
  return { stack: options.stack, draft: playbookDraft([playbooks].flat(), options, await readOptions(options, warn)) };
}

/** Arguments are templates, so an object's values travel as variables, which stay text. */
function asArguments(args: ModuleOptions['args']): { args: string | undefined; variables?: JsonObject } {
  if (typeof args !== 'object') return { args };
  const given = Object.entries(args).filter(([, value]) => value !== undefined);
  const references = given.map(([name], index) => [name, `{{ drover_arguments[${index}] }}`]);
  const variables = { drover_arguments: given.map(([, value = null]) => value) };
  return { args: JSON.stringify(Object.fromEntries(references)), variables };
}

export async function moduleRequest(hosts: unknown, given: unknown, warn: Caller['warn']): Promise<Request> {
  const { pattern, options } = checkCall(moduleCall, { pattern: hosts, options: given });
  const { args, variables } = asArguments(options.args);
  const read = await readOptions({ ...options, extraVars: { ...options.extraVars, ...variables } }, warn);
  return { stack: options.stack, draft: adHocDraft(pattern, { ...options, moduleName: options.module, args }, read) };
}
