import { limitFilePattern } from '../shared/backend/stack/mirror.ts';
import { expandPath } from '../shared/config/option.ts';
import type { ProgramOptions } from '../shared/playbook/api.ts';
import type { Job, TriggerDefinition } from '../shared/triggers/api.ts';
import type { Trigger } from '../shared/triggers/fire.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { statIfPresent } from '../shared/utilities/files.ts';
import { manifestDraft, playbookDraft } from './drafts.ts';
import { given } from './flags.ts';
import { type RunFlags, type RunOptions, readRunOptions } from './run-options.ts';
import type { Caller, Surroundings } from './secrets.ts';

function programOf(job: Job, options: RunOptions): ProgramOptions {
  const { playbook = [], manifest, upload } = job;
  if (upload) return { ...options, source: { upload: { ...upload, pattern: 'all' } } };
  if (manifest !== undefined) return manifestDraft(manifest, job, options).program;
  return playbookDraft([playbook].flat(), job, options).program;
}

function withFactCaching({ factCaching }: Job, options: RunOptions): RunOptions {
  if (factCaching === undefined) return options;
  // Every cache plugin stands for Drover's own store.
  return { ...options, settings: { ...options.settings, factCaching: factCaching ? 'jsonfile' : undefined } };
}

/** The flags are read in the project's folder, but their paths start in the caller's. */
function withAbsolutePaths(flags: RunFlags, { cwd, env }: Surroundings): RunFlags {
  const path = (written: string) => expandPath(written, cwd, env);
  const password = (source: string) => (/^(-|prompt(_ask_vault_pass)?)$/.test(source) ? source : path(source));
  const { privateKey, connectionPasswordFile, becomePasswordFile } = flags;
  return {
    ...flags,
    inventory: flags.inventory?.map((source) => (source.includes(',') ? source : path(source))),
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

/** The job's settings as flags. The caller's own win. */
function flagsOf({ job, waitSeconds }: TriggerDefinition, callers: RunFlags): RunFlags {
  const { limit, become, check, diff, forks, lockTimeout } = job;
  const inventory = job.inventory === undefined ? undefined : [job.inventory].flat();
  // The flag can only turn the lock off.
  const lock = callers.lock !== false && job.lock !== false;
  const extraVars = [JSON.stringify(job.vars ?? {}), ...(callers.extraVars ?? [])];
  return {
    inventory,
    limit,
    become,
    check,
    diff,
    forks,
    lockTimeout,
    wait: waitSeconds,
    ...given(callers),
    lock,
    extraVars,
  };
}

/** Reads a trigger's project as its command would, from the project's folder. */
export async function readTrigger(
  definition: TriggerDefinition,
  callers: RunFlags,
  caller: Caller,
  connects: boolean,
): Promise<Trigger> {
  const { name, project, job, guards } = definition;
  if (!statIfPresent(project)?.isDirectory()) throw new DroverError(`The project ${project} is not a folder`);
  const inProject = { ...caller, cwd: project, env: { ...caller.env, ...job.env } };
  const flags = flagsOf(definition, withAbsolutePaths(callers, caller));
  const program = programOf(job, withFactCaching(job, await readRunOptions(flags, connects, inProject)));
  const startedBy = { kind: guards.kind === 'schedule' ? 'schedule' : 'event', name } as const;
  const request = {
    program,
    title: `trigger ${name}`,
    startedBy,
    calledFrom: caller.cwd,
    flushCache: flags.flushCache,
  };
  return { name, scope: name, guards, request };
}
