import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { text, texts } from '../config/option-schemas.ts';
import { parseData } from '../formats/loader.ts';
import { DroverError, ExitCode, type Position } from '../utilities/diagnostic.ts';
import { readSourceFile, sourceFileText } from '../utilities/files.ts';
import { positionOf } from '../values/positions.ts';
import { pyStr } from '../values/text.ts';
import { isUnsafeEntry } from '../values/unsafe.ts';
import { type Dict, isDict, isList, Template, trusted, type Value, Vaulted } from '../values/value.ts';
import type { TriggerDefinition } from './api.ts';
import { endpointNames } from './endpoints.ts';
import { type Limit, stackLimits } from './limits.ts';
import { defineTrigger, duration, firstFault, triggerName, triggerSchemas } from './schema.ts';
import { isScheduleExpression, isSplay, isTimeZone, scheduleFault, splayFault, timeZoneFault } from './timetable.ts';

const within = ({ least, most }: Limit) => z.int().min(least).max(most);

const awsId = (prefix: string) => z.string().regex(RegExp(`^${prefix}-[0-9a-f]+$`), `must be like ${prefix}-0123abcd`);
const secret = z
  .string()
  .regex(
    /^([\w/+=.@!-]+|arn:[\w-]+:secretsmanager:[\w-]+:\d+:secret:[\w/+=.@!-]+-[A-Za-z0-9]{6})$/,
    'must be the name of a secret in Secrets Manager, or its full ARN with the six characters at its end',
  );

const hasNoRepeats = (ids: readonly string[]) => new Set(ids).size === ids.length;
const repeatFault = 'must not hold an id twice';

const vpc = z
  .strictObject({
    id: awsId('vpc'),
    subnets: z.array(awsId('subnet')).min(1).refine(hasNoRepeats, repeatFault),
    securityGroups: z.array(awsId('sg')).min(1).refine(hasNoRepeats, repeatFault).optional(),
    reachAws: z.enum(['nat', 'existing-endpoints', 'new-endpoints'], {
      error: 'must say how executors reach AWS from these subnets: nat, existing-endpoints or new-endpoints',
    }),
    cidr: z.cidrv4().optional(),
    routeTables: z.array(awsId('rtb')).optional(),
    zones: z.array(text).optional(),
    endpoints: z.array(z.enum(endpointNames)).min(1).refine(hasNoRepeats, 'must not hold a name twice').optional(),
  })
  .refine(({ reachAws, cidr, subnets, routeTables, endpoints }) => {
    const hasGateways = endpoints?.some((name) => name === 's3' || name === 'dynamodb') ?? true;
    return (
      reachAws !== 'new-endpoints' ||
      (cidr !== undefined && (routeTables?.length ?? (hasGateways ? 0 : subnets.length)) === subnets.length)
    );
  }, "needs cidr, and each subnet's route table in routeTables, for new endpoints")
  .refine(({ subnets, zones }) => !zones || zones.length === subnets.length, 'needs one of zones for each subnet')
  .refine(
    ({ reachAws, endpoints }) => !endpoints || reachAws === 'new-endpoints',
    'makes endpoints only with reachAws: new-endpoints',
  );

const schedule = triggerSchemas.schedule.safeExtend({
  schedule: z.string().refine(isScheduleExpression, scheduleFault),
  timeZone: z.string().refine(isTimeZone, timeZoneFault).optional(),
  splay: duration(1).refine(isSplay, splayFault).optional(),
  enabled: z.boolean().optional(),
});

const isPattern = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  Object.keys(value).length > 0 &&
  (Array.isArray(value) || Object.values(value).every(isPattern));

const remediation = triggerSchemas.remediation.safeExtend({
  events: z
    .record(z.string(), z.json())
    .refine(isPattern, 'must be an EventBridge pattern, with each value in a list, such as {source: [aws.ec2]}'),
  enabled: z.boolean().optional(),
});

const instanceTags = z
  .record(text, z.string(), 'must be the tags that an instance needs, such as {Fleet: web}')
  .refine((tags) => Object.keys(tags).length > 0, 'must name at least one tag');

const stack = z
  .strictObject({
    stack: z
      .string()
      .regex(/^[A-Za-z][A-Za-z0-9-]{0,127}$/, 'must be letters, digits and "-"')
      .default('Drover'),
    vpc: vpc.optional(),
    sshKey: texts.pipe(z.array(secret)).optional(),
    sessionManager: instanceTags.optional(),
    instanceConnect: instanceTags.optional(),
    sshUser: text.optional(),
    bastion: texts.optional(),
    knownHosts: text.optional(),
    trustNewHosts: z.boolean().optional(),
    vaultPasswords: z.record(text, secret).default({}),
    lookupSecrets: z.array(secret).default([]),
    topic: z
      .string()
      .regex(/^arn:[\w-]+:sns:[\w-]+:\d+:[\w.-]+$/, 'must be the ARN of an SNS topic')
      .optional(),
    notifyAlways: z.boolean().optional(),
    hostsPerExecutor: within(stackLimits.hostsPerExecutor).optional(),
    maxExecutors: within(stackLimits.maxExecutors).optional(),
    pythonLayer: z
      .string()
      .regex(/^arn:[\w-]+:lambda:[\w-]+:\d+:layer:[\w-]+:\d+$/, "must be the ARN of a layer's version")
      .optional(),
    retentionDays: within(stackLimits.retentionDays).optional(),
    maxRunDuration: duration(365).pipe(z.number().min(60)).optional(),
    stuckAfter: duration(365).pipe(z.number().min(60)).optional(),
    schedules: z.record(triggerName, schedule).default({}),
    remediations: z.record(triggerName, remediation).default({}),
  })
  .superRefine(({ schedules, remediations }, context) => {
    for (const name of Object.keys(remediations).filter((each) => Object.hasOwn(schedules, each)))
      context.addIssue({ code: 'custom', path: ['remediations', name], message: 'has the name of a schedule' });
  });

export type StackConfig = z.output<typeof stack> & {
  /** The file's folder, which its paths are relative to. */
  readonly folder: string;
};

/** JSON would make 3.0 an integer, and round a huge one. */
const survivesJson = (value: number | bigint): boolean =>
  typeof value === 'bigint' ? Number.isSafeInteger(Number(value)) : !Number.isInteger(value);

/** `!vault` and `!unsafe` get the forms that JSON variables have for them. `path` leads to the value. */
function toJson(value: Value, path: readonly string[] = []): unknown {
  const entryOf = (container: Dict | Value[], key: Value, item: Value, below: readonly string[]) =>
    below[2] === 'vars' && isUnsafeEntry(container, key) ? { __ansible_unsafe: item } : toJson(item, below);
  if (isList(value)) return value.map((item, index) => entryOf(value, index, item, path));
  if (isDict(value)) {
    return Object.fromEntries(
      Array.from(value, ([key, item]) => [pyStr(key), entryOf(value, key, item, [...path, pyStr(key)])]),
    );
  }
  if (value instanceof Vaulted) return { __ansible_vault: value.envelope };
  if (value instanceof Template) return value.source;
  if (typeof value === 'string' && trusted(value) !== value) return { __ansible_unsafe: value };
  if (typeof value === 'number' || typeof value === 'bigint') {
    const isVariable = path[2] === 'vars';
    return isVariable && !survivesJson(value) ? `{{ ${pyStr(value)} }}` : Number(value);
  }
  return typeof value === 'object' && value !== null ? pyStr(value) : value;
}

/** The place of a setting, or of the nearest one around it that is written. */
function locate(value: Value | undefined, [key, ...rest]: readonly PropertyKey[]): Position | undefined {
  if (key === undefined || typeof key === 'symbol' || !(isDict(value) || isList(value))) return undefined;
  const inner = isDict(value) ? value.get(key) : value[Number(key)];
  return inner === undefined ? undefined : (locate(inner, rest) ?? positionOf(value, key));
}

export function readStackConfig(path: string): StackConfig {
  const file = resolve(path);
  const refuse = (cause: string, at: Position = { file, line: 1, column: 1 }) =>
    new DroverError(cause, { at, remedy: 'The settings are listed in docs/deploy.md.', exitCode: ExitCode.usage });
  const document = parseData(sourceFileText(readSourceFile(file), file), {
    file,
    trusted: true,
    onDuplicateKey(key, at) {
      throw refuse(`${pyStr(key)} is set twice`, at);
    },
  });
  const { data, error } = stack.safeParse(toJson(document ?? new Map()));
  if (data) return { ...data, folder: dirname(file) };
  const { path: setting, cause } = firstFault(error);
  throw refuse(cause, locate(document, setting));
}

export function definitionsIn({ schedules, remediations, folder }: StackConfig): TriggerDefinition[] {
  return [
    ...Object.entries(schedules).map(([name, { schedule, timeZone, splay, enabled, ...settings }]) =>
      defineTrigger(name, folder, settings),
    ),
    ...Object.entries(remediations).map(([name, { events, enabled, ...settings }]) =>
      defineTrigger(name, folder, settings),
    ),
  ];
}
