import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { test } from 'node:test';
import { type ConnectionSettings, UnreachableError } from '../../shared/transport/api.ts';
import { sh } from '../../shared/transport/script.ts';
import { SshConfig } from '../../shared/transport/ssh/config.ts';
import { KnownHosts } from '../../shared/transport/ssh/known-hosts.ts';
import { type Hop, RoutePlanner } from '../../shared/transport/ssh/route.ts';
import { splitWords } from '../../shared/utilities/words.ts';
import { localSettings, openTarget } from '../support/transport.ts';

function plan({ config = '', args = '', files = {}, env = {}, defaults, ...overrides }): Hop {
  const all = { '/home/me/.ssh/config': config, '/etc/ssh/ssh_config': 'User me', ...files };
  const readFile = (path: string) => (path in all ? Buffer.from(all[path]) : undefined);
  const transport = { env: { HOME: '/home/me', ...env }, defaults, readFile, warn() {} };
  const settings: ConnectionSettings = { ...localSettings, kind: 'ssh', host: 'web', sshArguments: splitWords(args) };
  return new RoutePlanner(new SshConfig(transport), transport, { ...settings, ...overrides }).plan();
}

const path = ({ via, proxyCommand, user, host, port }: Hop): string =>
  [...via.map(path), ...(proxyCommand ? [`(${proxyCommand})`] : []), `${user}@${host}:${port}`].join(' > ');

const routes = [
  { title: 'the first value counts', config: 'Host w?b\n Port 1\nHost *\n Port=2\n User a', path: 'a@web:1' },
  { title: 'a negated pattern excludes', config: 'Host * !web\n Port 1', path: 'me@web:22' },
  { title: 'BOM, CRLF, quotes and comments', config: '\ufeffHost "web"\r\n\r\n Port 1 # one\r\n', path: 'me@web:1' },
  { title: 'HostName takes %h', config: 'HostName %h.Example.com', path: 'me@web.example.com:22' },
  {
    title: 'Include',
    config: 'Include more\nUser a',
    files: { '/home/me/.ssh/more': 'Port 1\nHost x' },
    path: 'a@web:1',
  },
  {
    title: 'Match',
    config: 'HostName db\nMatch host db !user x\n Port 1\nMatch originalhost db\n User a',
    path: 'me@db:1',
  },
  {
    title: 'Match exec',
    config: 'Match exec "test %h = db"\n Port 1\nMatch exec "test %h = web"\n Port 2',
    path: 'me@web:2',
  },
  { title: 'Match final', config: 'Host db\n Port 1\nHost web\n HostName db\nMatch final all', path: 'me@db:1' },
  { title: 'Tag', config: 'Host web\n Tag a\nMatch tagged b\n Port 1\nMatch tagged a,c\n Port 2', path: 'me@web:2' },
  { title: '-P beats Tag', config: 'Tag a\nMatch !tagged a\n Port 1', args: '-P b', path: 'me@web:1' },
  { title: 'no tag', config: 'Match tagged ""\n Port 1', path: 'me@web:1' },
  {
    title: 'Match localnetwork',
    config: 'Match localnetwork 240.0.0.0/24,100::/64\n Port 1\nMatch localnetwork 240.0.0.1,127.0.0.0/8\n Port 2',
    path: 'me@web:2',
  },
  { title: '-F replaces both files', config: 'Port 1', args: '-F /f', files: { '/f': 'User a' }, path: 'a@web:22' },
  { title: 'variables beat common arguments', args: '-l a -oPort=1', user: 'b', path: 'b@web:1' },
  { title: 'ssh_args beat variables', args: '-o User=a', leadingArguments: 2, user: 'b', path: 'a@web:22' },
  { title: 'harmless options pass', args: '-Ctt -o ControlMaster=auto -o ControlPersist=60s', path: 'me@web:22' },
  { title: "another host's options do not matter", config: 'Host db\n RemoteCommand x\n Novel y', path: 'me@web:22' },
  { title: 'IgnoreUnknown', config: 'IgnoreUnknown Nov*\nNovel y', path: 'me@web:22' },
  { title: 'a chain of jump hosts', args: '-J a@one:2,[::1]', user: 'b', path: 'a@one:2 > me@::1:22 > b@web:22' },
  {
    title: 'a jump host has its own',
    config: 'Host web\n ProxyJump a\nHost a\n ProxyJump b',
    path: 'me@b:22 > me@a:22 > me@web:22',
  },
  { title: 'ProxyJump none', config: 'ProxyCommand nc %h %p', args: '-o ProxyJump=none', path: 'me@web:22' },
  { title: 'ssh -W is a jump', args: `-o ProxyCommand="ssh -p 2 -W %h:%p -q a@b"`, path: 'a@b:2 > me@web:22' },
  { title: 'ssh -W after the host', config: 'Host web\nProxyCommand ssh b -W [%h]:%p', path: 'me@b:22 > me@web:22' },
  { title: 'another command is run', config: 'ProxyCommand nc -x s %h %p', path: '(nc -x s web 22) > me@web:22' },
];
for (const { title, path: expected, ...given } of routes) {
  test(`route: ${title}`, () => assert.equal(path(plan(given)), expected));
}

const refusals = [
  { config: '\nRemoteCommand tmux', says: /RemoteCommand \(.*config:2\) is not supported/ },
  { args: '-o Nonsense=1', says: /Nonsense .* is not supported/ },
  { config: 'Match localnetwork 10.0.0.0/33', says: /"10.0.0.0\/33" in Match localnetwork is not a network/ },
  { args: '-N', says: /-N .* is not supported/ },
  { args: '-o StrictHostKeyChecking=perhaps', says: /cannot be "perhaps"/ },
  { args: '-F /missing', says: /\/missing does not exist/ },
  { config: 'Match novel x', says: /novel in Match .* is not supported/ },
  { config: 'Include config', says: /includes itself/ },
  { config: 'ProxyJump b', says: /form a loop/ },
  { config: 'ProxyCommand nc %h %p', host: 'a;id', says: /cannot be the name of a host/ },
  { config: 'ProxyCommand nc %r', user: '$(id)', says: /cannot be the name of a user/ },
];
for (const { says, ...given } of refusals) {
  test(`refuses ${JSON.stringify(given)}`, () => assert.throws(() => plan(given), says));
}

test("an option that only the system's ssh honours is noted on its hop", () => {
  assert.match(plan({ args: '-R 80:localhost:80' }).foreignOption, /^RemoteForward/);
  const { foreignOption, via } = plan({ config: 'Host b\nCertificateFile /c\nHost web\nProxyJump b' });
  assert.deepEqual([foreignOption, via[0].foreignOption], [undefined, 'CertificateFile (/home/me/.ssh/config:2)']);
});

const start = 'aws ssm start-session --target %h --document-name AWS-StartSSHSession';
const instance = { id: 'i-0123456789abcdef0', region: undefined, profile: undefined };
const sessionLines = [
  [`sh -c "${start} --parameters 'portNumber=%p'"`, { instance, port: 22 }],
  [
    `${start} --parameters=portNumber=2222 --region eu-west-1 --profile ops`,
    { instance: { ...instance, region: 'eu-west-1', profile: 'ops' }, port: 2222 },
  ],
  [`${start} --endpoint-url https://other.invalid`, undefined],
  [`sh -c "aws sso login; ${start}"`, undefined],
  [`aws-vault exec ops -- ${start}`, undefined],
  [start.replace('SSH', 'PortForwarding'), undefined],
];
for (const [line, session] of sessionLines) {
  test(`ProxyCommand ${line} is ${session ? 'a session of ours' : 'run'}`, () =>
    assert.deepEqual(plan({ config: `ProxyCommand ${line}`, host: instance.id }).session, session));
}

test('behind a web proxy the aws program is run, except on a stack', () => {
  const given = { config: `ProxyCommand ${start}`, host: instance.id, env: { HTTPS_PROXY: 'http://proxy.invalid' } };
  assert.deepEqual(
    [plan(given).session, plan({ ...given, defaults: {} }).session],
    [undefined, { instance, port: 22 }],
  );
});

test("a stack starts a session with its own role, whatever the caller's profile", () => {
  for (const given of [
    { config: `ProxyCommand ${start} --profile ops` },
    { aws: { usesSession: true, profile: 'ops' } },
  ]) {
    const profileWith = (defaults) => plan({ ...given, host: instance.id, defaults }).session.instance.profile;
    assert.deepEqual([profileWith(undefined), profileWith({})], ['ops', undefined]);
  }
});

test('an address that is an instance id beats the identity from the inventory', () => {
  const defaults = { sessionManager: true, instanceConnect: true };
  const { session, pushesKeyTo } = plan({ host: instance.id, identity: 'i-0000000000000000f', defaults });
  assert.deepEqual([session.instance.id, pushesKeyTo.id], [instance.id, instance.id]);
});

test('the tokens %k, %j and %C', () => {
  const key = (config) => plan({ config: `Host web\nHostName db\nIdentityFile /%k+%j+%C\n${config}` }).identityFiles;
  const hash = (jump) => createHash('sha1').update(`${hostname()}db22me${jump}`).digest('hex');
  assert.deepEqual(key('ProxyJump none'), [`/web++${hash('')}`]);
  assert.deepEqual(key('HostKeyAlias Other\nProxyJump a,u@b:2'), [`/other+b+${hash('b')}`]);
});

test('turning host key checking off leaves the jump host checked', () => {
  const hop = plan({ args: '-J b', hostKeyChecking: false });
  assert.deepEqual([hop.checking, hop.via[0]?.checking], ['no', 'ask']);
});

const knownHosts = new KnownHosts('# note\na,[B]:2222 ssh-rsa K1 comment\n*.lan,!x.lan ssh-rsa K2\nbroken', 'file');
for (const [name, key, expected] of [
  ['a', 'K1', true],
  ['a', 'K2', false],
  ['[b]:2222', 'K1', true],
  ['b', 'K1', false],
  ['w.lan', 'K2', true],
  ['x.lan', 'K2', false],
] as const) {
  test(`known_hosts: ${name} with ${key} is ${expected}`, () =>
    assert.equal(knownHosts.vouchesFor(name, key), expected));
}

test('a server that stays silent times out', async (context) => {
  const server = createServer((socket) => socket.resume().on('error', () => {}));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address() as { port: number };
  const sshArguments = ['-F', 'none'];
  const { target, close } = openTarget({
    ...localSettings,
    kind: 'ssh',
    host: '127.0.0.1',
    port,
    sshArguments,
    timeoutSeconds: 1,
  });
  context.after(() => close().then(() => server.close()));
  await assert.rejects(
    target.read(sh`true`),
    (error) => error instanceof UnreachableError && /timed out/.test(error.message),
  );
});
