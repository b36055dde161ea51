// What a new account, or a network that was set up in a hurry, does to a stack.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { startLocalStack } from '../stack/stack.ts';
import { droverBin, eventually, project, start } from '../support/cli.ts';

const play = (task, keywords = '') => `- {hosts: all, gather_facts: false, ${keywords} tasks: [{${task}}]}\n`;
const playbook = ['playbook', '-i', 'a,b', '-c', 'local', 'play.yml'];

const vpc = 'vpc: {id: vpc-0123456789abcdef0, subnets: [subnet-1, subnet-2], reachAws: nat}\nsessionManager: {a: b}\n';
const items = (name, texts) => `<${name}>${texts.map((text) => `<item>${text}</item>`).join('')}</${name}>`;
const peering = '<state>active</state><vpcPeeringConnectionId>pcx-1</vpcPeeringConnectionId>';
const routeTable = (id, association, target) =>
  `<routeTableId>${id}</routeTableId>${items('associationSet', [association])}` +
  items('routeSet', [peering, `<destinationCidrBlock>0.0.0.0/0</destinationCidrBlock><state>active</state>${target}`]);
const endpoint = (service, fields) =>
  `<serviceName>com.amazonaws.us-east-1.${service}</serviceName><state>available</state>${fields}`;
const gateways = ['s3', 'dynamodb'].map((name) => endpoint(name, items('routeTableIdSet', ['rtb-main'])));
const interfaces = ['sqs', 'secretsmanager', 'ssm', 'ssmmessages'].map((name) =>
  endpoint(name, '<privateDnsEnabled>true</privateDnsEnabled>'),
);

describe('a stack', { concurrency: true }, () => {
  for (const [rule, message] of [
    ['*Executor* secretsmanager:GetSecretValue', /perform: secretsmanager:GetSecretValue on resource: \S+ssh-key/],
    ['*Orchestrator* s3:GetObject', /perform: s3:GetObject on resource: \S+\/(bundles|keys)\//],
    ['*Executor* dynamodb:*', /could not use DynamoDB: .* perform: dynamodb:GetItem on resource: \S+table\//],
  ]) {
    test(`ends a run that is denied ${rule}, and names action and resource`, async () => {
      const folder = project({ 'play.yml': play('ping: ') });
      const { status, stdout, stderr } = await folder.drover(playbook, { stack: ['--deny', rule] });
      assert.equal(status, 1);
      assert.match(stdout + stderr, message);
    });
  }

  test('tells the waiting user which services its executors cannot reach', async () => {
    const { child, output, ended } = project({ 'play.yml': play('ping: ') }).launch(playbook, {
      stack: ['--cut-off', 's3,sqs', '--latency', '8'],
    });
    await eventually(
      () => /waited for \d+ seconds: executors get no answer from S3 and SQS\./.test(output.stderr),
      100,
    );
    child.kill();
    await ended;
  });

  test('finishes a run with more slices than the account has concurrency', async () => {
    const folder = project({ 'play.yml': play('command: sleep 1') });
    const flags = ['--hosts-per-executor', '1', '--account-concurrency', '2'];
    const { status, stdout, stderr } = await folder.drover(playbook.with(2, 'a,b,c'), { stack: flags });
    assert.equal(status, 0, stdout + stderr);
    assert.equal(stdout.match(/^changed:/gm).length, 3);
  });

  test('refuses a host in a container before any task, unless no play has it', async () => {
    const hosts = 'a ansible_connection=local\nbox ansible_connection=community.docker.docker\n';
    const first = play('command: touch ran').replace('all', 'a');
    const folder = project({ hosts, 'first.yml': first, 'play.yml': first + play('ping: ') });
    const { stdout, stderr } = await folder.shell(
      'drover playbook -i hosts play.yml; ls; echo ---; drover playbook -i hosts first.yml >/dev/null; ls',
      { stack: [] },
    );
    assert.match(stderr, /"\S*docker" of box cannot be used on a stack/);
    assert.deepEqual(
      stdout.split('---').map((listing) => /^ran$/m.test(listing)),
      [false, true],
    );
  });

  test("has its subnets' routes and the account's concurrency checked by doctor", async () => {
    const { cwd, home } = project({ 'drover.yml': vpc });
    const DescribeRouteTables = items('routeTableSet', [
      routeTable('rtb-1', '<subnetId>subnet-1</subnetId>', '<natGatewayId>nat-1</natGatewayId>'),
      routeTable('rtb-main', '<main>true</main>', '<gatewayId>igw-1</gatewayId>'),
    ]);
    const ec2Answers = { DescribeRouteTables };
    const code = join(droverBin, '../lambda');
    const stack = await startLocalStack({
      configFile: join(cwd, 'drover.yml'),
      code,
      ec2Answers,
      accountConcurrency: 10,
    });
    async function examine(endpoints) {
      ec2Answers.DescribeVpcEndpoints = items('vpcEndpointSet', endpoints);
      const env = { ...stack.env, HOME: home };
      return JSON.parse((await start([process.execPath, droverBin, 'doctor', '--json'], { cwd, env }).ended).stdout);
    }
    try {
      const cutOff = await examine(gateways);
      assert.match(
        cutOff.fault.detail,
        /^subnet-2 is public, .* no endpoint for sqs, secretsmanager, ssm, ssmmessages\.$/,
      );
      const { ok, steps } = await examine([...gateways, ...interfaces]);
      const step = (wanted) => steps.find(({ name }) => name === wanted);
      assert.deepEqual([ok, step('routes').detail], [true, 'subnet-1 by nat-1, subnet-2 by endpoints']);
      assert.match(step('concurrency').remedy, /10 executors or more is slow/);
    } finally {
      await stack.stop();
    }
  });
});
