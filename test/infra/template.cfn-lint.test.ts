import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { Stack, Validations } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { AwsSolutionsChecks } from 'cdk-nag';
import { checkPolicyLimits } from '../stack/policy.ts';
import { Deployment } from '../stack/template.ts';
import { exampleApp } from './example.ts';

const app = exampleApp();
const { stacks } = app.synth();
const deployed = (name) => new Deployment(stacks.find(({ stackName }) => stackName === name).template);
const all = (name, type) =>
  deployed(name)
    .resources(`AWS::${type}`)
    .map(([, properties]) => properties);

test('cfn-lint finds no error in the templates', () => {
  const templates = stacks.map(({ templateFullPath }) => templateFullPath);
  // conda-forge's launcher imports a module that the package lacks, so its declared entry point is called.
  const main = ['-c', 'import sys; from cfnlint.runner import main; sys.exit(main())'];
  // W3005: the CDK names dependencies that a reference already implies.
  const args = [...main, '--ignore-checks', 'W3005', '--', ...templates];
  const { status, stdout, stderr } = spawnSync(process.env.CFN_LINT_PYTHON, args, { encoding: 'utf8' });
  assert.equal(status, 0, stdout + stderr);
});

test("cdk-nag's AwsSolutions pack finds nothing but a queue that is put there for it", () => {
  new Queue(new Stack(app, 'Bait'), 'Queue', { enforceSSL: true });
  const checks = new AwsSolutionsChecks(app);
  Validations.of(app).addPlugins(checks);
  const { violations } = checks.validateScope(app);
  assert.deepEqual(
    violations.flatMap(({ ruleName, violatingResources }) =>
      violatingResources.map((each) => `${ruleName} ${each.constructPath}`),
    ),
    ['AwsSolutions-SQS3 Bait/Queue/Resource'],
  );
});

test("50 remediations stay within AWS's limits on policies", () => {
  assert.equal(all('Busy', 'Events::Rule').filter(({ Targets }) => Targets[0].RoleArn).length, 50);
  checkPolicyLimits(deployed('Busy'));
  const Properties = { PolicyDocument: { Statement: Array(21).fill({}) } };
  const crowded = new Deployment({ Resources: { Policy: { Type: 'AWS::SQS::QueuePolicy', Properties } } });
  assert.throws(() => checkPolicyLimits(crowded), /statements in Policy is 21/);
});

test('the orchestrator may list the assets, so that a missing one is not taken for a denial', () => {
  const statements = all('Busy', 'IAM::Policy').flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
  assert.ok(statements.some(({ Action, Resource }) => Action === 's3:ListBucket' && /-assets-/.test(Resource)));
});

test('a time zone is deployed as the database spells it', () => {
  assert.equal(all('Full', 'Scheduler::Schedule')[0].ScheduleExpressionTimezone, 'Europe/Berlin');
});

test('endpoints are those named, and take two subnets only if their zones are known to differ', () => {
  const endpoints = (name) =>
    all(name, 'EC2::VPCEndpoint').map(({ ServiceName, SubnetIds }) => [
      ServiceName.split('.').at(-1),
      SubnetIds?.length,
    ]);
  assert.deepEqual(Object.fromEntries(endpoints('Full')), {
    s3: undefined,
    dynamodb: undefined,
    sqs: 1,
    secretsmanager: 1,
  });
  assert.deepEqual(Object.fromEntries(endpoints('Busy')), { sqs: 2, ssm: 2, ec2: 2 });
});
