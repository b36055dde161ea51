import { CfnOutput, Duration, RemovalPolicy, SecretValue, Size, Stack, Token } from 'aws-cdk-lib';
import { Connections, type IConnectable, Port } from 'aws-cdk-lib/aws-ec2';
import { Rule, Schedule as RuleSchedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as FunctionTarget } from 'aws-cdk-lib/aws-events-targets';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import { Code, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsDestination } from 'aws-cdk-lib/aws-lambda-destinations';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { Schedule } from 'aws-cdk-lib/aws-scheduler';
import { type ISecret, Secret } from 'aws-cdk-lib/aws-secretsmanager';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import {
  executorVariable,
  type FunctionSettings,
  outputDescription,
  resourcesVersion,
  type StackResources,
  type StorageResources,
  settingsVariable,
} from '../shared/backend/aws/resources.ts';
import { type Limit, stackLimits } from '../shared/triggers/limits.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { type Access, allow, grantAccess, grantSecrets } from './access.ts';
import { built } from './built.ts';
import { acknowledge } from './findings.ts';
import { createHandler } from './function.ts';
import { grantInstances } from './instances.ts';
import { Monitoring } from './monitoring.ts';
import { Network } from './network.ts';
import type { DroverProps } from './props.ts';
import { executorTimeout, Queues, sweeperTimeout } from './queues.ts';
import { Storage } from './storage.ts';
import type { RemediationProps, ScheduleProps } from './trigger-props.ts';
import { maxEventAge, Triggers } from './triggers.ts';

const maxSecretBytes = 65_536;

/** Secrets Manager may take an ARN without its suffix for that of another secret. */
const secretId = (secret: ISecret) => secret.secretFullArn ?? secret.secretName;

const retentionDaysOf = ({ retention }: Partial<DroverProps>) => retention?.toDays() ?? 30;
const maxRunHoursOf = ({ maxRunDuration }: Partial<DroverProps>) => maxRunDuration?.toHours({ integral: false }) ?? 24;

function findProblem({ sshKey, knownHosts, vpc, ...props }: DroverProps): string | undefined {
  const isOutside = (value: number | undefined, { least, most }: Limit) =>
    value !== undefined && !Token.isUnresolved(value) && !(Number.isInteger(value) && value >= least && value <= most);
  if ([sshKey ?? []].flat().length === 0 && !props.instanceConnect)
    return 'sshKey must name at least one secret, unless instanceConnect is set';
  if ([props.sessionManager, props.instanceConnect].some((tags) => tags && Object.keys(tags).length === 0))
    return 'sessionManager and instanceConnect must name at least one tag, or they would open every instance';
  const range = ({ least, most }: Limit) => `${least} to ${most.toLocaleString('en-US')}`;
  for (const name of ['hostsPerExecutor', 'maxExecutors'] as const)
    if (isOutside(props[name], stackLimits[name]))
      return `${name} must be a whole number from ${range(stackLimits[name])}`;
  if (isOutside(props.retention?.toDays({ integral: false }), stackLimits.retentionDays))
    return `retention must be ${range(stackLimits.retentionDays)} whole days`;
  // What a run stored first expires first, and a run may pass its limit by some minutes.
  if (maxRunHoursOf(props) + 1 > retentionDaysOf(props) * 24)
    return 'retention must be at least an hour longer than maxRunDuration, or a run could expire before it ends';
  if (typeof knownHosts === 'string' && Buffer.byteLength(knownHosts) > maxSecretBytes)
    return 'knownHosts is over 64 KB. Keep the file in the project, and name it with UserKnownHostsFile';
  if (typeof knownHosts === 'string' && knownHosts.includes('PRIVATE KEY'))
    return 'knownHosts holds a private key, which must not go into a template';
  if (!vpc && (props.vpcSubnets || props.securityGroups || props.createVpcEndpoints))
    return 'vpcSubnets, securityGroups and createVpcEndpoints need vpc';
  return props.notifyAlways && !props.topic ? 'notifyAlways needs topic' : undefined;
}

/** Runs playbooks on a fleet, from Lambda. Nothing runs between runs. */
export class Drover extends Construct implements IConnectable {
  readonly storage: Storage;
  readonly queues: Queues;
  /** Checks a project and resolves its inventory. It runs outside the VPC. */
  readonly orchestrator: LambdaFunction;
  /** Runs tasks. Grant it the secrets and parameters that your playbooks look up. */
  readonly executor: LambdaFunction;
  readonly sweeper: LambdaFunction;
  readonly deadLetterConsumer: LambdaFunction;
  /** The executors' side of the network: `bastion.connections.allowFrom(drover, Port.SSH)`. */
  readonly connections: Connections;
  readonly monitoring: Monitoring;
  private readonly triggers: Triggers;

  constructor(scope: Construct, id: string, props: DroverProps) {
    super(scope, id);
    const problem = findProblem(props);
    if (problem) throw new DroverError(`${this.node.path}: ${problem}.`);
    const { vpc, warmThroughput, removalPolicy = RemovalPolicy.RETAIN } = props;
    const retentionDays = retentionDaysOf(props);
    const maxRunHours = maxRunHoursOf(props);
    this.storage = new Storage(this, 'Storage', { retentionDays, maxRunHours, removalPolicy, warmThroughput });
    this.queues = new Queues(this, 'Queues');
    const network = vpc && new Network(this, 'Network', { ...props, vpc });
    this.connections = new Connections({ securityGroups: network?.securityGroups, defaultPort: Port.SSH });

    const sshKeys = [props.sshKey ?? []].flat();
    const knownHosts = this.knownHostsSecret(props.knownHosts);
    const vaultPasswords = Object.entries(props.vaultPasswords ?? {});
    const resources = this.storageResources(retentionDays);
    const settings: FunctionSettings = {
      ...resources,
      name: Stack.of(this).stackName,
      hostsPerExecutor: props.hostsPerExecutor ?? 50,
      maxRunHours,
      sshKeys: sshKeys.map(secretId),
      knownHosts: knownHosts && secretId(knownHosts),
      sshUser: props.sshUser,
      bastions: [props.bastion ?? []].flat(),
      trustNewHosts: props.trustNewHosts ?? false,
      sessionManager: props.sessionManager && true,
      instanceConnect: props.instanceConnect && true,
      vaultPasswords: Object.fromEntries(vaultPasswords.map(([vaultId, secret]) => [vaultId, secretId(secret)])),
    };

    const environment = { [settingsVariable]: Stack.of(this).toJsonString(settings) };
    const common = { code: props.code ?? Code.fromAsset(built('lambda')), environment, retentionDays, removalPolicy };
    const memorySize = props.executorMemory?.toMebibytes() ?? 1769;
    const layers = props.pythonLayer && [props.pythonLayer];
    const withProject = { ...common, layers, memorySize, ephemeralStorageSize: Size.gibibytes(2) };
    const small = { ...common, memorySize: 1024, timeout: sweeperTimeout };
    this.orchestrator = createHandler(this, 'Orchestrator', {
      ...withProject,
      entry: 'orchestrator',
      timeout: Duration.minutes(5),
      maxEventAge,
      onFailure: new SqsDestination(this.queues.failedEvents),
    });
    this.executor = createHandler(this, 'Executor', {
      ...withProject,
      entry: 'executor',
      timeout: executorTimeout,
      vpc,
      vpcSubnets: network?.vpcSubnets,
      securityGroups: network?.securityGroups,
    });
    this.sweeper = createHandler(this, 'Sweeper', { ...small, entry: 'sweeper' });
    this.deadLetterConsumer = createHandler(this, 'DeadLetterConsumer', { ...small, entry: 'dead-letter' });

    consume(this.executor, this.queues.slices, props.maxExecutors);
    consume(this.sweeper, this.queues.sweeps);
    consume(this.deadLetterConsumer, this.queues.deadLetters);
    this.grantFunctions(
      vaultPasswords.map(([, secret]) => secret),
      knownHosts ? [...sshKeys, knownHosts] : sshKeys,
    );
    grantInstances(this.executor, props);

    if (vpc) this.keepActive(this.executor);
    const { orchestrator, executor, sweeper, queues } = this;
    this.triggers = new Triggers(this, 'Triggers', {
      orchestrator,
      deadLetterQueue: queues.failedEvents,
      stackHasVaultPasswords: vaultPasswords.length > 0,
      stackHasPythonLayer: layers !== undefined,
    });
    this.monitoring = new Monitoring(this, 'Monitoring', {
      ...props,
      queues,
      functions: { orchestrator, executor, sweeper },
    });
    acknowledge(
      this,
      'L1',
      'The runtime is pinned to Node 24, the newest that Drover supports. AWS maintains it until 2028.',
    );
    acknowledge(
      this,
      'IAM5',
      'No action has a wildcard. Resources have one for a folder of the bucket, for assets that end in .drover, ' +
        "for a secret's random suffix, for a function's versions, for instances that have a tag and their sessions, " +
        "for a secret's KMS key, which only Secrets Manager may use, and where EC2 or Lambda takes no resource.",
    );

    const output: StackResources = {
      version: resourcesVersion,
      ...resources,
      orchestrator: this.orchestrator.functionName,
      hasPythonLayer: layers && true,
      network: network?.resources,
    };
    new CfnOutput(this, 'Resources', { description: outputDescription, value: Stack.of(this).toJsonString(output) });
  }

  /** Runs a project at set times. `name` is what the history and `drover trigger` call it. */
  addSchedule(name: string, props: ScheduleProps): Schedule {
    return this.triggers.addSchedule(name, props);
  }

  /** Runs a project on the hosts that an event names. The play finds the event in `drover_event`. */
  addRemediation(name: string, props: RemediationProps): Rule {
    return this.triggers.addRemediation(name, props);
  }

  /** Lets `grantee` list runs and read their results and the cached facts. */
  grantRead(grantee: IGrantable): void {
    allow(grantee, ['cloudformation:DescribeStacks'], [Stack.of(this).stackId]);
    grantAccess(grantee, this.storage, { runs: 'read', facts: 'read', readBlobs: ['runs', 'facts'] });
  }

  /** Lets `grantee` start and cancel runs. That is all the power of the SSH key, and of the executors' role. */
  grantRun(grantee: IGrantable): void {
    this.grantRead(grantee);
    grantAccess(grantee, this.storage, {
      runs: 'write',
      readBlobs: ['keys', 'catalogs'],
      writeBlobs: ['runs', 'keys', 'bundles'],
      deleteBlobs: ['keys', 'catalogs'],
      send: [this.queues.slices, this.queues.sweeps],
    });
    this.storage.stackKey.grantRead(grantee);
    allow(grantee, ['lambda:InvokeFunction'], [this.orchestrator.functionArn]);
    // For `drover doctor`. None of these takes a resource.
    allow(grantee, ['lambda:GetAccountSettings', 'ec2:DescribeRouteTables', 'ec2:DescribeVpcEndpoints'], ['*']);
  }

  /** A function in a VPC goes inactive after 14 idle days, and its next calls fail for minutes. */
  private keepActive(handler: LambdaFunction): void {
    new Rule(this, 'KeepActive', {
      schedule: RuleSchedule.rate(Duration.days(5)),
      targets: [new FunctionTarget(handler)],
    });
  }

  /** A function's environment holds only 4 KB. */
  private knownHostsSecret(knownHosts: DroverProps['knownHosts']): ISecret | undefined {
    if (typeof knownHosts !== 'string') return knownHosts;
    if (knownHosts === '') return undefined;
    const secret = new Secret(this, 'KnownHosts', {
      description: 'The public keys of the hosts that Drover may connect to',
      secretStringValue: SecretValue.unsafePlainText(knownHosts),
    });
    acknowledge(secret, 'SMG4', 'It holds public keys, which change only when hosts do.');
    return secret;
  }

  private storageResources(retentionDays: number): StorageResources {
    return {
      runsTable: this.storage.runsTable.tableName,
      factsTable: this.storage.factsTable.tableName,
      bucket: this.storage.bucket.bucketName,
      stackKey: this.storage.stackKey.secretArn,
      sliceQueue: this.queues.slices.queueUrl,
      sweepQueue: this.queues.sweeps.queueUrl,
      retentionDays,
    };
  }

  private grantFunctions(vaultPasswords: readonly ISecret[], sshSecrets: readonly ISecret[]): void {
    const toEndRuns: Access = {
      runs: 'write',
      readBlobs: ['runs', 'keys'],
      writeBlobs: ['runs'],
      deleteBlobs: ['keys'],
      send: [this.queues.slices, this.queues.sweeps],
    };
    const toRunProjects: Access = {
      ...toEndRuns,
      facts: 'write',
      readBlobs: ['runs', 'keys', 'bundles', 'facts'],
      writeBlobs: ['runs', 'facts'],
      deleteBlobs: ['keys', 'facts'],
    };
    for (const handler of [this.sweeper, this.deadLetterConsumer]) {
      grantAccess(handler, this.storage, toEndRuns);
      // To learn why a run makes no progress.
      allow(handler, ['lambda:InvokeFunction'], [this.executor.functionArn]);
      handler.addEnvironment(executorVariable, this.executor.functionName);
    }
    for (const handler of [this.orchestrator, this.executor]) {
      grantAccess(handler, this.storage, toRunProjects);
      this.storage.stackKey.grantRead(handler);
      grantSecrets(handler, vaultPasswords);
      // For `aws_ec2` inventories. EC2 cannot limit these to a resource.
      allow(handler, ['ec2:DescribeInstances', 'ec2:DescribeRegions'], ['*']);
    }
    grantAccess(this.executor, this.storage, { writeBlobs: ['catalogs'] });
    // For the runs that triggers start.
    grantAccess(this.orchestrator, this.storage, { writeBlobs: ['keys', 'bundles'] });
    const bus = Stack.of(this).formatArn({ service: 'events', resource: 'event-bus', resourceName: 'default' });
    allow(this.sweeper, ['events:PutEvents'], [bus]);
    grantSecrets(this.executor, sshSecrets);
  }
}

/** One message at a time and no batching window: messages share no deadline, and a barrier waits for nothing. */
function consume(handler: LambdaFunction, queue: IQueue, maxConcurrency?: number): void {
  handler.addEventSource(new SqsEventSource(queue, { batchSize: 1, reportBatchItemFailures: true, maxConcurrency }));
}
