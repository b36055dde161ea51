import { resolve } from 'node:path';
import { z } from 'zod';
import { fieldsOf, text, texts } from '../config/option-schemas.ts';
import { allOptions, commandOptions, optionsWhere, runOptionsOf } from '../config/run-options.ts';
import { parseDuration } from '../utilities/duration.ts';
import type { Guards, JobOptions, TriggerDefinition, Upload } from './api.ts';
import { defaultHostPaths, isEventPath } from './event.ts';

const durationFault = 'must be a duration in whole seconds, such as 30s, 15m, 2h or 1d';

/** Gives seconds. */
export const duration = (mostDays: number) =>
  z
    .unknown()
    .transform((written) => (typeof written === 'string' ? parseDuration(written) : written))
    .pipe(
      z
        .int(durationFault)
        .min(0, durationFault)
        .max(mostDays * 86_400, `must be at most ${mostDays}d`),
    );

export const triggerName = z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'must be up to 64 letters, digits and "-_."');

const upload = z.strictObject({
  ...fieldsOf<Upload>(commandOptions.upload),
  destination: text,
  mode: z.string({ error: 'must be in quotes, such as "0644"' }).optional(),
});

const jobOptions = optionsWhere(allOptions, (spec) => spec.for === 'triggers');

const jobFields = {
  playbook: texts.optional(),
  manifest: text.optional(),
  upload: upload.optional(),
  ...fieldsOf<JobOptions>(jobOptions),
  vars: z.record(z.string(), z.json()).optional(),
  env: z.record(z.string(), z.string()).optional(),
  factCaching: z.boolean().optional(),
  project: text.optional(),
  lockTimeout: duration(1).optional(),
  wait: duration(1).optional(),
};

const sources = ['playbook', 'manifest', 'upload'] as const;
const commands = { playbook: 'playbook', manifest: 'apply', upload: 'upload' } as const;

function checkJob(job: Partial<Record<keyof typeof jobFields, unknown>>, context: z.RefinementCtx): void {
  const [source, ...more] = sources.filter((name) => job[name] !== undefined);
  if (source === undefined || more.length > 0) {
    context.addIssue({ code: 'custom', message: 'must have exactly one of playbook, manifest and upload' });
    return;
  }
  const taken = { ...runOptionsOf(commands[source]), ...commandOptions[commands[source]] };
  const misplaced = (Object.keys(jobOptions) as (keyof JobOptions)[]).filter((name) => !(name in taken));
  for (const name of misplaced.filter((each) => job[each] !== undefined))
    context.addIssue({ code: 'custom', path: [name], message: `does not apply to a trigger with "${source}"` });
}

/** A trigger's settings, without those that say when it fires. */
export const triggerSchemas = {
  schedule: z.strictObject({ ...jobFields, overlap: z.enum(['skip', 'allow']).default('skip') }).superRefine(checkJob),
  remediation: z
    .strictObject({
      ...jobFields,
      hostPath: texts
        .refine(
          (paths) => paths.every(isEventPath),
          'must be a path such as detail.instance-id or detail.hosts[*].name',
        )
        .default(defaultHostPaths),
      cooldown: duration(30).default(900),
      // One item holds them all, so that one conditional write keeps the cap.
      maxHosts: z.int().min(1).max(1000).default(5),
    })
    .superRefine(checkJob),
};

type TriggerSettings = z.output<(typeof triggerSchemas)[Guards['kind']]>;

/** The path of its project starts in `folder`. */
export function defineTrigger(name: string, folder: string, settings: TriggerSettings): TriggerDefinition {
  const { project = '.', wait, ...rest } = settings;
  const common = { name, project: resolve(folder, project), waitSeconds: wait };
  if ('overlap' in rest) {
    const { overlap, ...job } = rest;
    return { ...common, job, guards: { kind: 'schedule', overlap } };
  }
  const { hostPath: hostPaths, cooldown: cooldownSeconds, maxHosts, ...job } = rest;
  return { ...common, job, guards: { kind: 'remediation', hostPaths, cooldownSeconds, maxHosts } };
}

/** The first fault, with the path of the setting that it is about. */
export function firstFault({ issues: [issue] }: z.ZodError): { path: PropertyKey[]; cause: string } {
  const path = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  const setting = path.join('.') || 'it';
  if (issue?.code === 'unrecognized_keys') return { path, cause: `there is no setting ${setting}` };
  const message = (issue?.code === 'invalid_key' ? issue.issues[0] : issue)?.message ?? '';
  if (message.endsWith('received undefined')) return { path, cause: `${setting} is missing` };
  return { path, cause: `${setting}${/^[a-z]/.test(message) ? '' : ':'} ${message}` };
}
