import { Duration, Stack, TimeZone } from 'aws-cdk-lib';
import { Rule } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import {
  ContextAttribute,
  Schedule,
  ScheduleExpression,
  ScheduleTargetInput,
  TimeWindow,
} from 'aws-cdk-lib/aws-scheduler';
import { LambdaInvoke } from 'aws-cdk-lib/aws-scheduler-targets';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { OrchestratorEvent } from '../shared/backend/aws/resources.ts';
import { type PinnedAssets, type PinRequest, pinnedExtension } from '../shared/triggers/api.ts';
import {
  isScheduleExpression,
  isSplay,
  isTimeZone,
  scheduleFault,
  splayFault,
  timeZoneFault,
  timeZoneNamed,
} from '../shared/triggers/timetable.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { allow } from './access.ts';
import { pinProject } from './pin.ts';
import type { RemediationProps, ScheduleProps } from './trigger-props.ts';

/** By default AWS keeps trying for a day, and nobody wants last night's maintenance at noon. */
export const maxEventAge = Duration.minutes(30);

export interface TriggersProps {
  readonly orchestrator: IFunction;
  /** For events that could not be delivered. */
  readonly deadLetterQueue: IQueue;
  readonly stackHasVaultPasswords: boolean;
  readonly stackHasPythonLayer: boolean;
}

function findProblem({ schedule, timeZone, splay }: ScheduleProps): string | undefined {
  if (!isScheduleExpression(schedule)) return `schedule ${scheduleFault}`;
  if (timeZone !== undefined && !isTimeZone(timeZone)) return `timeZone ${timeZoneFault}`;
  return splay && !isSplay(splay.toSeconds()) ? `splay ${splayFault}` : undefined;
}

/** Schedules and rules. Each calls the orchestrator with its event and the assets that hold its project. */
export class Triggers extends Construct {
  private schedulerRole: Role | undefined;
  private ruleRole: Role | undefined;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: TriggersProps,
  ) {
    super(scope, id);
  }

  addSchedule(name: string, props: ScheduleProps): Schedule {
    const { schedule, timeZone, splay, enabled, wait, ...settings } = props;
    const { orchestrator, deadLetterQueue } = this.props;
    const scope = new Construct(this, name);
    const problem = findProblem(props);
    if (problem) throw new DroverError(`${scope.node.path}: ${problem}.`);
    const assets = this.pin(scope, { name, kind: 'schedule', settings: { ...settings, wait: wait?.toSeconds() } });
    const event = {
      id: ContextAttribute.executionId,
      source: 'aws.scheduler',
      'detail-type': 'Scheduled Event',
      time: ContextAttribute.scheduledTime,
      resources: [ContextAttribute.scheduleArn],
    };
    const input = ScheduleTargetInput.fromObject({ kind: 'fire', assets, event } satisfies OrchestratorEvent);
    this.schedulerRole ??= new Role(this, '_SchedulerRole', { assumedBy: this.principal('scheduler') });
    const zone = timeZone && timeZoneNamed(timeZone);
    return new Schedule(scope, 'Schedule', {
      description: `Drover schedule ${name}`,
      schedule: ScheduleExpression.expression(schedule, zone === undefined ? undefined : TimeZone.of(zone)),
      timeWindow: splay?.toSeconds() ? TimeWindow.flexible(splay) : undefined,
      target: new LambdaInvoke(orchestrator, { input, role: this.schedulerRole, deadLetterQueue, maxEventAge }),
      enabled,
    });
  }

  addRemediation(name: string, props: RemediationProps): Rule {
    const { events, eventBus, enabled, wait, cooldown, ...rest } = props;
    const { orchestrator, deadLetterQueue } = this.props;
    const scope = new Construct(this, name);
    const settings = { ...rest, wait: wait?.toSeconds(), cooldown: cooldown?.toSeconds() };
    const assets = Stack.of(this).toJsonString(this.pin(scope, { name, kind: 'remediation', settings }));
    // EventBridge puts the whole event in as JSON. It would not escape a field that was put in as text.
    const input = {
      bind: () => ({ inputTemplate: `{"kind":"fire","assets":${assets},"event":<aws.events.event.json>}` }),
    };
    this.ruleRole ??= this.createRuleRole();
    const target = {
      arn: orchestrator.functionArn,
      role: this.ruleRole,
      input,
      deadLetterConfig: { arn: deadLetterQueue.queueArn },
      retryPolicy: { maximumEventAgeInSeconds: maxEventAge.toSeconds() },
    };
    return new Rule(scope, 'Rule', {
      description: `Drover remediation ${name}`,
      eventPattern: events,
      eventBus,
      enabled,
      targets: [{ bind: () => target }],
    });
  }

  private principal(service: string): ServicePrincipal {
    const conditions = { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } };
    return new ServicePrincipal(`${service}.amazonaws.com`, { conditions });
  }

  /** All rules share these rights. A queue's policy takes 20 statements, and a function's 20 KB. */
  private createRuleRole(): Role {
    const { orchestrator, deadLetterQueue } = this.props;
    const role = new Role(this, '_RuleRole', { assumedBy: this.principal('events') });
    allow(role, ['lambda:InvokeFunction'], [orchestrator.functionArn]);
    const rules = Stack.of(this).formatArn({ service: 'events', resource: 'rule', resourceName: '*' });
    deadLetterQueue.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('events.amazonaws.com')],
        actions: ['sqs:SendMessage'],
        resources: [deadLetterQueue.queueArn],
        conditions: { ArnLike: { 'aws:SourceArn': rules } },
      }),
    );
    return role;
  }

  private pin(scope: Construct, request: Pick<PinRequest, 'name' | 'kind' | 'settings'>): PinnedAssets {
    const { orchestrator, stackHasVaultPasswords, stackHasPythonLayer } = this.props;
    const { trigger, bundle, runtimes } = pinProject(scope, {
      ...request,
      stackHasVaultPasswords,
      stackHasPythonLayer,
    });
    // Not just these two: an event that is under way during a deployment names the ones before.
    allow(orchestrator, ['s3:GetObject'], [trigger.bucket.arnForObjects(`*${pinnedExtension}`)]);
    // Without it, S3 answers "access denied" for an asset that is gone.
    allow(orchestrator, ['s3:ListBucket'], [trigger.bucket.bucketArn]);
    const assets = { bucket: trigger.s3BucketName, trigger: trigger.s3ObjectKey, bundle: bundle.s3ObjectKey };
    const keys = Array.from(runtimes, ([hash, { s3ObjectKey }]) => [hash, s3ObjectKey]);
    return keys.length > 0 ? { ...assets, runtimes: Object.fromEntries(keys) } : assets;
  }
}
