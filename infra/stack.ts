import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Duration, Stack, type StackProps } from 'aws-cdk-lib';
import { SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { LayerVersion } from 'aws-cdk-lib/aws-lambda';
import { type ISecret, Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { readStackConfig, type StackConfig } from '../shared/triggers/config.ts';
import { withFile } from '../shared/utilities/files.ts';
import { grantSecrets } from './access.ts';
import { Drover } from './drover.ts';
import type { DroverProps } from './props.ts';

export interface DroverStackProps extends StackProps {
  /** The path of the configuration file. It names the stack, unless `stackName` does. */
  readonly configFile: string;
  /** These win over the file. */
  readonly overrides?: Partial<DroverProps>;
}

const seconds = (count: number | undefined) => (count === undefined ? undefined : Duration.seconds(count));

/** A stack that holds what a configuration file describes. It needs no lookups, so it synthesizes offline. */
export class DroverStack extends Stack {
  readonly drover: Drover;

  constructor(scope: Construct, id: string, { configFile, overrides, ...props }: DroverStackProps) {
    const config = readStackConfig(configFile);
    super(scope, id, { stackName: config.stack, ...props });
    this.drover = new Drover(this, 'Fleet', { ...this.propsOf(config), ...overrides });
    grantSecrets(
      this.drover.executor,
      config.lookupSecrets.map((name) => this.secret(name)),
    );

    const located = (project = '.') => resolve(config.folder, project);
    for (const [name, { project, wait, splay, ...rest }] of Object.entries(config.schedules))
      this.drover.addSchedule(name, { ...rest, project: located(project), wait: seconds(wait), splay: seconds(splay) });
    for (const [name, { project, wait, cooldown, ...rest }] of Object.entries(config.remediations)) {
      const times = { wait: seconds(wait), cooldown: seconds(cooldown) };
      this.drover.addRemediation(name, { ...rest, ...times, project: located(project) });
    }
  }

  private secret(name: string): ISecret {
    const id = `Secret${this.node.children.length}`;
    return name.startsWith('arn:')
      ? Secret.fromSecretCompleteArn(this, id, name)
      : Secret.fromSecretNameV2(this, id, name);
  }

  private propsOf(config: StackConfig): DroverProps {
    const { sshUser, bastion, trustNewHosts, hostsPerExecutor, maxExecutors, notifyAlways, topic, retentionDays } =
      config;
    const knownHosts = config.knownHosts && resolve(config.folder, config.knownHosts);
    return {
      sshUser,
      bastion,
      trustNewHosts,
      sessionManager: config.sessionManager,
      instanceConnect: config.instanceConnect,
      hostsPerExecutor,
      maxExecutors,
      notifyAlways,
      ...(config.vpc && this.networkOf(config.vpc)),
      sshKey: (config.sshKey ?? (config.instanceConnect ? [] : ['drover/ssh-key'])).map((name) => this.secret(name)),
      knownHosts: knownHosts && withFile('read', knownHosts, () => readFileSync(knownHosts, 'utf8')),
      vaultPasswords: Object.fromEntries(
        Object.entries(config.vaultPasswords).map(([id, name]) => [id, this.secret(name)]),
      ),
      topic: topic === undefined ? undefined : Topic.fromTopicArn(this, 'Topic', topic),
      pythonLayer: config.pythonLayer
        ? LayerVersion.fromLayerVersionArn(this, 'Python', config.pythonLayer)
        : undefined,
      retention: retentionDays === undefined ? undefined : Duration.days(retentionDays),
      maxRunDuration: seconds(config.maxRunDuration),
      stuckAfter: seconds(config.stuckAfter),
    };
  }

  private networkOf({
    id,
    subnets,
    zones,
    securityGroups,
    reachAws,
    cidr,
    routeTables,
    endpoints,
  }: NonNullable<StackConfig['vpc']>) {
    const vpc = Vpc.fromVpcAttributes(this, 'Vpc', {
      vpcId: id,
      vpcCidrBlock: cidr,
      // An endpoint takes one subnet of each zone. Subnets of unknown zones may share one.
      availabilityZones: zones ?? subnets.map(() => 'unknown'),
      privateSubnetIds: subnets,
      privateSubnetRouteTableIds: (reachAws === 'new-endpoints' && routeTables) || subnets.map(() => 'unused'),
    });
    return {
      vpc,
      createVpcEndpoints: reachAws === 'new-endpoints' && (endpoints ?? true),
      securityGroups: securityGroups?.map((group) => SecurityGroup.fromSecurityGroupId(this, group, group)),
    };
  }
}
