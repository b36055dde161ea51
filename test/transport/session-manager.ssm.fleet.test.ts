import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { instanceIdOf, takeOnlyPushedKeys } from '../stack/instances.ts';
import { droverBin, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('sessions', { hosts: 3, python: false });
after(() => fleet.stop());
// The controller has no route to any of them. h3 keeps its key.
for (const host of ['h1', 'h2']) await fleet.shell(host, `${takeOnlyPushedKeys}; pkill -HUP -o -x sshd`);

const standIn = [process.execPath, '--import', import.meta.resolve('tsx')];
standIn.push(fileURLToPath(new URL('../support/instances.ts', import.meta.url)), fleet.name);

const hosts = `h1 ansible_connection=aws_ssm ansible_aws_ssm_instance_id=${instanceIdOf('h1')}
${instanceIdOf('h2')} ansible_connection=community.aws.aws_ssm
[all:vars]
ansible_user=ops
`;
const proxyCommand = `sh -c "aws ssm start-session --target %h --document-name AWS-StartSSHSession --parameters 'portNumber=%p'"`;
const config = `Host i-*\nUser ops\nIdentityFile ${fleet.folder}/key\nUserKnownHostsFile known\nProxyCommand ${proxyCommand}\n`;

async function through({ run }, words, options?) {
  const ended = await run([...standIn, ...words], options).ended;
  return { ...ended, sessions: JSON.parse(/sessions: (.*)/.exec(ended.stderr)[1]) };
}
const drover = (...words) => [process.execPath, droverBin, ...words];

test("AWS's own plugin carries ssh through the stand-in", async () => {
  const env = { PATH: `${process.env.SESSION_MANAGER_PROGRAMS}:${process.env.PATH}` };
  const ssh = ['ssh', '-F', 'config', '-o', 'StrictHostKeyChecking=accept-new', instanceIdOf('h3')];
  const { stdout, stderr } = await through(
    project({ config }, { fleet }),
    [...ssh, 'hostname; seq 20000 | tail -c 50000'],
    { env },
  );
  assert.match(stdout, /^h3\n[\d\n]{49993}\n20000\n$/, stderr);
});

test('aws_ssm needs no key and no route, whatever frames are lost and calls throttled', async () => {
  const play = `- hosts: all
  gather_facts: false
  become: true
  tasks:
    - shell: echo once >>/srv/count
    - copy: {src: large, dest: /srv/large}
    - fetch: {src: /srv/large, dest: back}
`;
  const large = Array.from({ length: 30_000 }, (_, index) => index).join('\n');
  const folder = project({ hosts, 'play.yml': play, large }, { fleet });
  const { status, stdout, sessions } = await through(folder, [
    '--faults',
    '1',
    ...drover('playbook', '-i', 'hosts', 'play.yml'),
  ]);
  assert.equal(status, 0, stdout);
  assert.equal(readFileSync(join(folder.cwd, 'back/h1/srv/large'), 'utf8'), large);
  assert.equal(await fleet.shell('h2', 'cat /srv/count'), 'once\n');
  assert.deepEqual([sessions.started, sessions.signed, sessions.open], [2, 2, 0]);
  assert.ok(sessions.dropped && sessions.repeated && sessions.late && sessions.throttled, JSON.stringify(sessions));
  const known = readFileSync(join(folder.home, '.ssh/known_hosts'), 'utf8');
  assert.equal(known.trim().split('\n').length, 2);
});

test('a lost session is a lost connection, and the command runs once', async () => {
  const command = 'echo once >>/tmp/lost; pkill -u ops -x sshd; sleep 0.5; echo survived';
  const words = drover('run', 'h1', '-i', 'hosts', '-m', 'shell', '-a', command);
  const { stdout, sessions } = await through(project({ hosts }, { fleet }), words);
  assert.match(stdout, /^survived$/m);
  assert.equal(await fleet.shell('h1', 'cat /tmp/lost'), 'once\n');
  assert.deepEqual([sessions.started, sessions.open], [2, 0]);
});

test("the usual ProxyCommand needs no aws program, and the host's key is pinned by instance id", async () => {
  const folder = project({ config }, { fleet });
  const words = drover(
    'run',
    'all',
    '-i',
    `${instanceIdOf('h3')},`,
    '--ssh-common-args',
    '-F config',
    '-a',
    'hostname',
  );
  assert.match((await through(folder, words)).stdout, /^h3$/m);
  const pinned = readFileSync(join(folder.cwd, 'known'), 'utf8');
  assert.ok(pinned.startsWith(`${instanceIdOf('h3')} ssh-ed25519 `));

  folder.write('known', `${instanceIdOf('h3')} ${readFileSync(join(fleet.folder, 'key.pub'), 'utf8')}`);
  const { stdout, sessions } = await through(folder, words);
  assert.match(stdout, /UNREACHABLE[\s\S]*Host key verification failed/);
  assert.equal(sessions.open, 0);
});

test("aws_ssm gets in although ansible.cfg names other hosts' key, and nothing names a region", async () => {
  const folder = project({ hosts, 'ansible.cfg': `[defaults]\nprivate_key_file = ${fleet.folder}/key\n` }, { fleet });
  const { stdout } = await through(folder, [
    'env',
    '-u',
    'AWS_REGION',
    ...drover('run', 'h1', '-i', 'hosts', '-a', 'hostname'),
  ]);
  assert.match(stdout, /^h1$/m);
});

test('an instance without an agent, and a port without sshd, are unreachable by name', async () => {
  const inventory = `${instanceIdOf('h9')}\n${instanceIdOf('h1')} ansible_port=23\n[all:vars]\nansible_aws_ssm_retries=0\n`;
  const words = drover('run', 'all', '-i', 'hosts', '-c', 'amazon.aws.aws_ssm', '-m', 'ping');
  const { stdout, sessions } = await through(project({ hosts: inventory }, { fleet }), words);
  assert.match(stdout, /TargetNotConnected/);
  assert.match(stdout, /port 23 .*Connection refused/);
  assert.equal(sessions.open, 0);
});
