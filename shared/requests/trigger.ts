import { limitFilePattern } from '../backend/stack/mirror.ts';
import { expandPath } from '../config/option.ts';
import { idleOptions, longFlag, runOptions } from '../config/run-options.ts';
import type { ProgramOptions } from '../engine/api.ts';
import type { Job, TriggerDefinition } from '../triggers/api.ts';
import type { Trigger } from '../triggers/fire.ts';
import { DroverError, misuse } from '../utilities/diagnostic.ts';
import { isFolder } from '../utilities/files.ts';
import type { Call, Caller, CwdAndEnv, Options } from './api.ts';
import { checkTriggerCallbacks } from './callbacks/trigger.ts';
import { draftOf } from './drafts.ts';
import { inventorySources } from './read-options.ts';
import { readRevision } from './revision.ts';

function withFactCaching({ factCaching }: Job, program: ProgramOptions): ProgramOptions {
  if (factCaching === undefined) return program;
  // Every cache plugin stands for Drover's own store.
  return { ...program, settings: { ...program.settings, factCaching: factCaching ? 'jsonfile' : undefined } };
}

/** The flags are read in the project's folder, but their paths start in the caller's. */
function withAbsolutePaths(flags: Options, { cwd, env }: CwdAndEnv): Options {
  const path = (written: string) => expandPath(written, cwd, env);
  const password = (source: string) => (/^(-|prompt(_ask_vault_pass)?)$/.test(source) ? source : path(source));
  const { privateKey, connectionPasswordFile, becomePasswordFile } = flags;
  return {
    ...flags,
    inventory: inventorySources(flags, { cwd, env }),
    limit: flags.limit?.replace(limitFilePattern, path),
    extraVars: flags.extraVars?.map((written) => written.replace(/(?<=^@).*/s, path)),
    modulePath: flags.modulePath?.map((folders) => folders.replace(/[^:]+/g, path)),
    privateKey: privateKey && path(privateKey),
    vaultId: flags.vaultId?.map((written) =>
      written.replace(/^([^@]*@)?(.*)/s, (_, id = '', source) => id + password(source)),
    ),
    vaultPasswordFile: flags.vaultPasswordFile?.map(password),
    connectionPasswordFile: connectionPasswordFile && password(connectionPasswordFile),
    becomePasswordFile: becomePasswordFile && password(becomePasswordFile),
  };
}

/** The job as a call of its command. The caller's own options win. */
function callOf({ job, waitSeconds }: TriggerDefinition, callers: Options): Call {
  const { playbook = [], manifest, upload, inventory, vars = {}, env: _, ...own } = job;
  const options = {
    ...own,
    ...upload,
    inventory: inventory === undefined ? undefined : [inventory].flat(),
    wait: waitSeconds,
    ...Object.fromEntries(Object.entries(callers).filter(([, value]) => value !== undefined)),
    extraVars: [JSON.stringify(vars), ...(callers.extraVars ?? [])],
  };
  // An upload waits for booting hosts only if its trigger says so.
  if (upload) return { command: 'upload', operands: ['all'], options: { ...options, wait: options.wait ?? 0 } };
  if (manifest !== undefined) return { command: 'apply', operands: [manifest], options };
  return { command: 'playbook', operands: [playbook].flat(), options };
}

/** Reads a trigger's project as its command would, from the project's folder. */
export async function readTrigger(
  definition: TriggerDefinition,
  callers: Options,
  caller: Caller,
  connects: boolean,
): Promise<Trigger> {
  const { name, project, job, guards } = definition;
  if (!isFolder(project)) throw new DroverError(`The project ${project} is not a folder`);
  const inProject = { ...caller, cwd: project, env: { ...caller.env, ...job.env } };
  const call = callOf(definition, withAbsolutePaths(callers, caller));
  const idle = idleOptions[call.command].find((option) => callers[option] !== undefined);
  if (idle)
    throw misuse(`${longFlag(runOptions[idle])} does nothing for ${name}, which runs no playbook.`, 'Leave it out.');
  const { program, flushCache } = await draftOf(call, inProject, connects);
  await checkTriggerCallbacks(program, caller.warn);
  const startedBy = { kind: guards.kind === 'schedule' ? 'schedule' : 'event', name } as const;
  const revision = await readRevision(program);
  const request = {
    // What a deployment itself leaves in the folder must not make the next one differ.
    revision: revision && { commit: revision.commit, modified: revision.modified },
    program: withFactCaching(job, program),
    title: `trigger ${name}`,
    startedBy,
    calledFrom: caller.cwd,
    flushCache,
  };
  return { name, scope: name, guards, request };
}
