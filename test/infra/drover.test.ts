import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Drover } from '../../infra/index.ts';
import { Network } from '../../infra/network.ts';
import { projectRoot } from '../stack/synth.ts';
import { Deployment } from '../stack/template.ts';

const outdir = mkdtempSync(join(tmpdir(), 'drover-'));
after(() => rmSync(outdir, { recursive: true }));

function deploy(props = {}, subnetTypes = [SubnetType.PRIVATE_ISOLATED]) {
  const stack = new Stack(new App({ outdir }), 'Test');
  const subnetConfiguration = subnetTypes.map((subnetType) => ({ name: subnetType, subnetType }));
  const drover = new Drover(stack, 'Fleet', {
    vpc: new Vpc(stack, 'Vpc', { subnetConfiguration }),
    sshKey: Secret.fromSecretNameV2(stack, 'Key', 'ssh-key'),
    code: Code.fromAsset(join(projectRoot, 'functions')),
    ...props,
  });
  drover.grantRun(new Role(stack, 'Runner', { assumedBy: new AccountRootPrincipal() }));
  drover.grantRead(new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() }));
  const template = Template.fromStack(stack).toJSON();
  const deployment = new Deployment(template);
  return {
    template,
    all: (type) => deployment.resources(`AWS::${type}`).map(([id, properties]) => ({ id, ...properties })),
  };
}

const { template, all } = deploy({ knownHosts: 'h1 ssh-ed25519 AAAA', bastion: 'ops@bastion', maxExecutors: 20 });

/** Each action with each resource, for the role whose id holds `name`. */
const permissions = (name) =>
  all('IAM::Policy')
    .filter(({ Roles }) => Roles[0].includes(name))
    .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
    .flatMap(({ Action, Resource }) =>
      [Action].flat().flatMap((action) => [Resource].flat().map((arn) => `${action} ${arn}`)),
    );

test('each function runs Node 24 under its own role, may recurse, and reserves nothing', () => {
  const functions = all('Lambda::Function');
  assert.equal(new Set(functions.map(({ Role }) => Role)).size, 4);
  for (const { Runtime, RecursiveLoop, ReservedConcurrentExecutions } of functions) {
    assert.deepEqual([Runtime, RecursiveLoop, ReservedConcurrentExecutions], ['nodejs24.x', 'Allow', undefined]);
  }
  assert.deepEqual(
    functions.filter(({ VpcConfig }) => VpcConfig).map(({ Handler }) => Handler),
    ['executor.handler'],
  );
});

test('queues deliver one message at a time, and hide it for longer than its function runs', () => {
  const mappings = all('Lambda::EventSourceMapping');
  assert.equal(mappings.length, 3);
  for (const { BatchSize, FunctionResponseTypes, MaximumBatchingWindowInSeconds, ...mapping } of mappings) {
    assert.deepEqual(
      [BatchSize, FunctionResponseTypes, MaximumBatchingWindowInSeconds],
      [1, ['ReportBatchItemFailures'], undefined],
    );
    const queue = all('SQS::Queue').find(({ id }) => mapping.EventSourceArn.endsWith(id));
    const { Timeout, Handler } = all('Lambda::Function').find(({ id }) => id === mapping.FunctionName);
    assert.ok(queue.VisibilityTimeout > Timeout && queue.SqsManagedSseEnabled);
    assert.equal(mapping.ScalingConfig?.MaximumConcurrency, Handler === 'executor.handler' ? 20 : undefined);
    if (Handler === 'dead-letter.handler') assert.equal(queue.MessageRetentionPeriod, 14 * 86_400);
    else assert.ok(queue.RedrivePolicy.maxReceiveCount >= 5);
  }
});

test('tables are encrypted, recoverable and retained, and their items expire', () => {
  assert.equal(all('DynamoDB::Table').length, 2);
  for (const table of all('DynamoDB::Table')) {
    assert.ok(table.SSESpecification.SSEEnabled && table.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled);
    assert.deepEqual(table.TimeToLiveSpecification, { AttributeName: 'expiresAt', Enabled: true });
    assert.equal(template.Resources[table.id].DeletionPolicy, 'Retain');
  }
});

test('the bucket keeps no versions, and what runs leave in it expires', () => {
  const [{ VersioningConfiguration, LifecycleConfiguration, BucketEncryption }] = all('S3::Bucket');
  assert.ok(BucketEncryption && !VersioningConfiguration);
  const days = LifecycleConfiguration.Rules.filter(({ Prefix }) => Prefix).map((rule) => [
    rule.Prefix,
    rule.ExpirationInDays,
  ]);
  assert.deepEqual(Object.fromEntries(days), { 'runs/': 32, 'bundles/': 32, 'facts/expiring/': 31, 'keys/': 2 });
});

const holders = [
  [/GetSecretValue .*ssh-key/, ['Executor']],
  [/GetSecretValue .*StorageKey/, ['Executor', 'Orchestrator', 'Runner']],
  [/PutObject .*bundles/, ['Orchestrator', 'Runner']],
  [/PutEvents/, ['Sweeper']],
  [/GetObject .*keys/, ['Executor', 'Orchestrator', 'Sweeper', 'DeadLetter', 'Runner']],
  [/InvokeFunction .*Orchestrator/, ['Runner']],
  [/InvokeFunction .*Executor/, ['Sweeper', 'DeadLetter']],
  [/kms:Decrypt/, ['Executor']],
  [/dynamodb:Query/, ['Executor', 'Orchestrator', 'Sweeper', 'DeadLetter', 'Runner', 'Reader']],
  [/^\S*\*|^(?!ec2:|kms:Decrypt|lambda:GetAccountSettings)\S+ \*$/, []],
];
for (const [permission, expected] of holders) {
  test(`${permission} is held by ${expected.join(', ') || 'nobody'}`, () => {
    const roles = ['Executor', 'Orchestrator', 'Sweeper', 'DeadLetter', 'Runner', 'Reader'];
    assert.deepEqual(
      roles.filter((role) => permissions(role).some((held) => permission.test(held))),
      expected,
    );
  });
}

test("a customer's key opens only the stack's secrets, and only through Secrets Manager", () => {
  const statements = all('IAM::Policy').flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
  const [{ Condition }, ...others] = statements.filter(({ Action }) => Action === 'kms:Decrypt');
  assert.deepEqual(others, []);
  assert.match(Condition.StringLike['kms:ViaService'], /^secretsmanager\./);
  assert.match(Condition.StringLike['kms:EncryptionContext:SecretARN'][0], /:secret:ssh-key-\?{6}$/);
});

test('a reader can change nothing', () => {
  assert.deepEqual(
    permissions('Reader').filter((held) => !/:(Get|BatchGet|Query|List|Describe)/.test(held)),
    [],
  );
});

test('isolated subnets get endpoints, and subnets behind a NAT none', () => {
  const services = all('EC2::VPCEndpoint').map(({ ServiceName }) => ServiceName.split('.').at(-1));
  assert.deepEqual(services.sort(), ['dynamodb', 's3', 'secretsmanager', 'sqs']);
  assert.deepEqual(deploy({}, [SubnetType.PUBLIC, SubnetType.PRIVATE_WITH_EGRESS]).all('EC2::VPCEndpoint'), []);
});

test('an endpoint gets one subnet in each zone, as EC2 demands', () => {
  const stack = new Stack(new App({ outdir }), 'Test');
  const subnetConfiguration = ['a', 'b'].map((name) => ({ name, subnetType: SubnetType.PRIVATE_ISOLATED }));
  new Network(stack, 'Network', { vpc: new Vpc(stack, 'Vpc', { subnetConfiguration, maxAzs: 2 }) });
  const endpoints = Object.values(Template.fromStack(stack).findResources('AWS::EC2::VPCEndpoint'));
  assert.deepEqual(
    endpoints.flatMap(({ Properties }) => Properties.SubnetIds?.length ?? []),
    [2, 2],
  );
});

const refusals = [
  [{}, /cannot run in public subnets/, [SubnetType.PUBLIC]],
  [{ sshKey: [] }, /sshKey/],
  [{ hostsPerExecutor: 0 }, /hostsPerExecutor/],
  [{ maxExecutors: 1 }, /maxExecutors/],
  [{ retention: Duration.hours(36) }, /whole days/],
  [{ retention: Duration.days(1) }, /could expire before it ends/],
  [{ knownHosts: 'x'.repeat(70_000) }, /64 KB/],
  [{ notifyAlways: true }, /needs topic/],
  [{ vpc: undefined, createVpcEndpoints: true }, /need vpc/],
];
for (const [props, message, subnetTypes] of refusals) {
  test(`synthesis refuses with ${message}`, () => assert.throws(() => deploy(props, subnetTypes), message));
}

test('sessions and pushed keys are granted only for instances with the tags, and never a shell', () => {
  const tags = { Fleet: 'web' };
  const keyless = deploy({ vpc: undefined, sshKey: undefined, sessionManager: tags, instanceConnect: tags });
  const statements = keyless.all('IAM::Policy').flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
  assert.deepEqual(
    statements
      .filter(({ Resource }) => /:instance\//.test(Resource))
      .map(({ Action, Condition }) => [Action, Condition]),
    [
      [
        'ssm:StartSession',
        {
          StringEquals: { 'ssm:resourceTag/Fleet': 'web' },
          BoolIfExists: { 'ssm:SessionDocumentAccessCheck': 'true' },
        },
      ],
      ['ec2-instance-connect:SendSSHPublicKey', { StringEquals: { 'aws:ResourceTag/Fleet': 'web' } }],
    ],
  );
  assert.deepEqual(
    statements
      .filter(({ Action }) => Action.includes('ssm:StartSession'))
      .map(({ Condition }) => Condition?.BoolIfExists),
    Array(2).fill({ 'ssm:SessionDocumentAccessCheck': 'true' }),
  );
  assert.throws(() => deploy({ sessionManager: {} }), /at least one tag/);
});
