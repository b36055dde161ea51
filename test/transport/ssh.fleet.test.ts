import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { type BecomeSettings, type ConnectionSettings, UnreachableError } from '../../shared/transport/api.ts';
import { Script, sh } from '../../shared/transport/script.ts';
import { parseKey } from '../../shared/transport/ssh/private-key.ts';
import { asRoot, type Fleet, startFleet } from '../support/fleet.ts';
import { memoryBook, openTarget, type TargetChoices, taskAccess, testTransport } from '../support/transport.ts';

let fleet: Fleet;
const inFleet = (name: string) => join(fleet.folder, name);
const publicKey = (name: string) =>
  readFileSync(inFleet(`${name}.pub`), 'utf8')
    .split(/\s/)
    .slice(0, 2)
    .join(' ');
const makeKey = (name: string, ...flags: string[]) =>
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', ...flags, '-f', inFleet(name)]);

before(async () => {
  fleet = await startFleet('logins', { hosts: 2, python: false });
  makeKey('stranger');
  makeKey('locked', '-N', 'open sesame', '-a', '1');
  makeKey('second_host_key', '-t', 'ecdsa');
  await fleet.shell(
    'h1',
    `useradd -m guard; useradd -m app; printf 'guard:guard pw\\napp:app-pw\\n' | chpasswd
     echo 'guard ALL=(ALL:ALL) ALL' >/etc/sudoers.d/guard
     install -D -m 644 ~ops/.ssh/authorized_keys ~guard/.ssh/authorized_keys
     echo '${publicKey('locked')}' >>~guard/.ssh/authorized_keys
     umask 077; echo '${readFileSync(inFleet('second_host_key'))}' >/etc/ssh/ssh_host_ecdsa_key
     sed -i 's/^KbdInteractiveAuthentication no//' /etc/ssh/sshd_config; pkill -HUP -o -x sshd`,
  );
});
after(() => fleet.stop());

async function run(connection: ConnectionSettings, source = 'id -un', choices: TargetChoices = {}) {
  const { target, close } = openTarget(connection, choices);
  try {
    return (await target.change(Script.verbatim(source))).stdout.toString().trim();
  } finally {
    await close();
  }
}

/** Settings for h1 whose configuration has these lines in front of the fleet's, or of only its routes. */
function configured(lines: string, overrides: Partial<ConnectionSettings> = {}, routesOnly = false) {
  const entrance = readFileSync(fleet.sshConfig, 'utf8');
  const rest = routesOnly ? entrance.replace(/^Include.*/, '') : entrance;
  writeFileSync(inFleet('config'), `${lines}\nHost *\n${rest}`);
  return fleet.connection('h1', { ...overrides, sshArguments: ['-F', inFleet('config')] });
}

function knowing(lines: string[], more = '') {
  writeFileSync(inFleet('hosts_under_test'), lines.join('\r\n'));
  return configured(`UserKnownHostsFile ${inFleet('hosts_under_test')}\n${more}`);
}

const unreachable = (pattern: RegExp) => (error: Error) => {
  assert.match(error.message, pattern);
  return error instanceof UnreachableError;
};

describe('host keys', () => {
  const refusals = [
    { title: 'a wrong key on the host', lines: ['bastion GOOD', 'h1 BAD'], says: /h1 shows .* not the key in .*:2/ },
    { title: 'a wrong key on the bastion', lines: ['bastion BAD', 'h1 GOOD'], says: /Jump host: .*bastion shows/ },
    { title: 'an unknown host', lines: ['bastion GOOD', 'h2 GOOD'], says: /h1 is not a known host/ },
    { title: 'an excluded host', lines: ['*,!h1 GOOD'], says: /h1 is not a known host/ },
    { title: 'a revoked key', lines: ['* GOOD', '@revoked * GOOD'], says: /revoked in/ },
    {
      title: 'a certificate authority',
      lines: ['@cert-authority * GOOD'],
      says: /system's ssh: .*Host key verification failed/,
    },
  ];
  for (const { title, lines, says } of refusals) {
    test(`${title} runs nothing`, async () => {
      const keys = lines.map((line) =>
        line.replace('GOOD', publicKey('host_key')).replace('BAD', publicKey('stranger')),
      );
      await assert.rejects(run(knowing(keys), 'touch /tmp/ran'), unreachable(says));
      assert.equal(await fleet.shell('h1', 'ls /tmp; grep -c Accepted /var/log/sshd.log; true'), '0\n');
    });
  }

  test('a host known by a key of its second type is found among many hashed names', async () => {
    const others = Array.from({ length: 600 }, (_, index) => `other${index} ${publicKey('stranger')}`);
    const settings = knowing([...others, `bastion ${publicKey('host_key')}`, `h1 ${publicKey('second_host_key')}`, '']);
    execFileSync('ssh-keygen', ['-q', '-H', '-f', inFleet('hosts_under_test')], { stdio: 'ignore' });
    assert.equal(await run(settings), 'ops');
  });

  test('HostKeyAlias names the entry', async () => {
    assert.equal(await run(knowing([`both ${publicKey('host_key')}`], 'HostKeyAlias both')), 'ops');
  });

  test('accept-new records an unknown host, and refuses a changed one', async () => {
    const acceptNew = 'StrictHostKeyChecking accept-new\nHashKnownHosts yes';
    assert.equal(await run(knowing([`bastion ${publicKey('host_key')}`], acceptNew)), 'ops');
    const found = execFileSync('ssh-keygen', ['-F', 'h1', '-f', inFleet('hosts_under_test')]).toString();
    assert.ok(found.includes(publicKey('host_key')));
    await assert.rejects(run(knowing([`h1 ${publicKey('stranger')}`], acceptNew)), unreachable(/not the key/));
  });

  test('with checking off, a changed host gets a key login but no password', async () => {
    const settings = {
      ...knowing([`bastion ${publicKey('host_key')}`, `h1 ${publicKey('stranger')}`]),
      hostKeyChecking: false,
    };
    assert.equal(await run(settings), 'ops');
    await assert.rejects(run({ ...settings, user: 'app', password: 'app-pw' }), unreachable(/Permission denied/));
  });

  test("a stack's key, bastions and pins are enough", async () => {
    const pins = new Map<string, string>();
    const defaults = {
      privateKeys: async () => [readFileSync(inFleet('key'), 'utf8')],
      knownHosts: `bastion ${publicKey('host_key')}`,
      user: 'ops',
      bastions: ['bastion:2222', 'bastion'],
      async pinHostKey(identity: string, key: string) {
        if (!pins.has(identity)) pins.set(identity, key);
        return pins.get(identity) ?? key;
      },
    };
    const transport = { defaults, env: { PATH: process.env.PATH ?? '' } };
    const settings = configured('', { identity: 'i-1' }, true);
    assert.equal(await run(settings, 'hostname', { transport }), 'h1');
    assert.deepEqual([...pins], [['i-1', publicKey('host_key')]]);
    pins.set('i-1', publicKey('stranger'));
    await assert.rejects(run(settings, 'hostname', { transport }), unreachable(/pin for i-1/));
  });
});

describe('logins', () => {
  const onlyKey = (name: string, overrides: Partial<ConnectionSettings> = {}, more = '') =>
    configured(
      `UserKnownHostsFile ${inFleet('known_hosts')}\nIdentitiesOnly yes
       Host bastion\nUser ops\nIdentityFile ${inFleet('key')}
       Host h1\nProxyJump bastion\nUser guard\nIdentityFile ${inFleet(name)}\n${more}`,
      overrides,
      true,
    );

  for (const method of ['password', 'keyboard-interactive']) {
    test(`by ${method}`, async () => {
      const sshArguments = ['-o', `PreferredAuthentications=${method}`];
      assert.equal(await run(fleet.connection('h1', { user: 'app', password: 'app-pw', sshArguments })), 'app');
    });
  }

  test('by a locked key, with its passphrase given or asked for', async () => {
    assert.equal(await run(onlyKey('locked', { passphrase: 'open sesame' })), 'guard');
    assert.equal(
      await run(onlyKey('locked'), 'id -un', { transport: { askPassphrase: async () => 'open sesame' } }),
      'guard',
    );
    await assert.rejects(run(onlyKey('locked')), unreachable(/locked needs its passphrase/));
  });

  for (const [type, options] of [['ed25519'], ['rsa', { modulusLength: 2048 }], ['ec', { namedCurve: 'P-256' }]]) {
    test(`by an ${type} key in PKCS#8`, async () => {
      const privateKey = generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' });
      const key = parseKey(privateKey);
      assert.ok(typeof key !== 'string');
      await fleet.shell(
        'h1',
        `echo '${key.type} ${key.getPublicSSH().toString('base64')}' >>~guard/.ssh/authorized_keys`,
      );
      assert.equal(await run(onlyKey('missing', { privateKey })), 'guard');
    });
  }

  async function startAgent(context, key: string) {
    const socket = inFleet(`agent-${key}`);
    const agent = spawn('ssh-agent', ['-D', '-a', socket]);
    context.after(() => agent.kill());
    await once(agent.stdout, 'data');
    const env = { PATH: process.env.PATH ?? '', SSH_AUTH_SOCK: socket };
    execFileSync('ssh-add', ['-q', inFleet(key)], { env });
    return env;
  }

  for (const [algorithm, option] of [
    ['rsa-sha2-512', ''],
    ['rsa-sha2-256', 'PubkeyAcceptedAlgorithms -rsa-sha2-512'],
  ]) {
    test(`by an RSA key under ${algorithm}, after a key that is refused, and by an agent`, async (context) => {
      const [name, user] = [`key-${algorithm}`, algorithm];
      makeKey(name, '-t', 'rsa', '-b', '2048');
      await fleet.shell(
        'h1',
        `useradd -m -p '*' ${user}; mkdir ~${user}/.ssh; echo '${publicKey(name)}' >~${user}/.ssh/authorized_keys
         printf 'Match User ${user}\\nPubkeyAcceptedAlgorithms ssh-ed25519,${algorithm}\\n' >>/etc/ssh/sshd_config
         pkill -HUP -o -x sshd; sleep 0.3`,
      );
      assert.equal(await run(onlyKey('stranger', { user }, `IdentityFile ${inFleet(name)}\n${option}`)), user);
      const transport = { env: await startAgent(context, name) };
      assert.equal(await run(onlyKey(`${name}.pub`, { user }, option), 'id -un', { transport }), user);
    });
  }

  test('not by a key that the options rule out', async (context) => {
    makeKey('short', '-t', 'rsa', '-b', '2048');
    const denied = (settings, says, transport = {}) =>
      assert.rejects(run(settings, 'true', { transport }), unreachable(says));
    await denied(
      onlyKey('short', {}, 'Host h1\nRequiredRSASize 3072'),
      /short has 2048 bits, and RequiredRSASize asks for 3072/,
    );
    const onlyRsa = 'Host h1\nPubkeyAcceptedAlgorithms rsa-*';
    await denied(onlyKey('key', {}, onlyRsa), /key is of a type that PubkeyAcceptedAlgorithms leaves out/);
    await denied(onlyKey('key.pub', {}, onlyRsa), /Permission denied/, { env: await startAgent(context, 'key') });
  });

  test('keepalives are answered for as long as a command is silent', async () => {
    const settings = configured('ServerAliveInterval 1\nServerAliveCountMax 1');
    const logins = async () => Number(await fleet.shell('h1', 'grep -c Accepted /var/log/sshd.log'));
    await run(settings);
    const earlier = await logins();
    assert.deepEqual([await run(settings, 'sleep 3.5; echo done'), await logins()], ['done', earlier + 1]);
  });

  test('by an agent, which can be forwarded', async (context) => {
    const env = await startAgent(context, 'key');
    const listed = await run(onlyKey('key.pub', {}, 'ForwardAgent yes'), 'ssh-add -L', { transport: { env } });
    assert.ok(listed.startsWith(publicKey('key')));
    await assert.rejects(run(onlyKey('stranger'), 'true', { transport: { env } }), unreachable(/Permission denied/));
  });

  test('a refused login is tried once', async () => {
    await assert.rejects(run(fleet.connection('h2', { user: 'nobody-here' })), unreachable(/denied.*tried .*key/));
    assert.equal(await fleet.shell('h2', 'grep -c "^Invalid user nobody-here" /var/log/sshd.log'), '1\n');
  });

  test('a closed port and an unknown name are unreachable', async () => {
    await assert.rejects(run(fleet.connection('h1', { port: 2222 })), unreachable(/Connection refused/));
    await assert.rejects(run(fleet.connection('h-unknown')), unreachable(/says the jump host/));
  });

  test('through a chain of jump hosts, and through ssh -W', async () => {
    const client = 'echo "${SSH_CLIENT%% *}"';
    const chained = configured('Host h2\nHostName 10.1.1.3\nHostKeyAlias h2\nHost h1\nProxyJump bastion,h2');
    assert.equal(await run(chained, client), '10.1.1.3');
    const sshArguments = ['-o', `ProxyCommand=/nowhere/ssh -F ${fleet.sshConfig} -W %h:%p -q ops@bastion`];
    assert.equal(await run(fleet.connection('h1', { sshArguments }), client), '10.1.0.1');
  });

  test('variables go to the host if its server accepts them', async () => {
    const settings = configured('SetEnv LC_NOTE="a b" DECLINED=1');
    assert.equal(await run(settings, 'echo "$LC_NOTE ${DECLINED-declined}"'), 'a b declined');
  });

  test('logins that a busy server drops are tried again', async () => {
    await fleet.shell(
      'h2',
      'printf "MaxStartups 1\\nMaxSessions 1\\n" >>/etc/ssh/sshd_config; pkill -HUP -o -x sshd; sleep 0.3',
    );
    const { session, close } = openTarget(fleet.connection('h2'));
    const logins = [31, 32, 33, 34].map(async (timeoutSeconds) => {
      const connection = fleet.connection('h2', { timeoutSeconds, sshArguments: ['-o', `IPQoS=${timeoutSeconds}`] });
      const replies = [undefined, asRoot].map((become) =>
        session.target({ connection, become, environment: new Map() }).change(sh`id -un`),
      );
      return (await Promise.all(replies)).map(({ stdout }) => stdout.toString()).join('');
    });
    assert.deepEqual(await Promise.all(logins).finally(close), Array(4).fill('ops\nroot\n'));
  });
});

describe('become', () => {
  const asGuard = (become: BecomeSettings) => run(fleet.connection('h1', { user: 'guard' }), 'id -un', { become });
  const password = 'guard pw';

  const successes: BecomeSettings[] = [
    { ...asRoot, password },
    { ...asRoot, password, flags: '-i' },
    { method: 'sudo', user: 'app', password, flags: '-HSn' },
    { method: 'su', user: 'app', password: 'app-pw' },
    { method: 'su', user: 'app', password: 'app-pw', flags: '-' },
    { method: 'su', user: 'app', executable: 'sudo su', flags: '-' },
    { method: 'sudo', user: 'guard', executable: '/not/needed' },
  ];
  for (const become of successes) {
    test(`works with ${JSON.stringify(become)}`, async () => {
      const user = become.executable === 'sudo su' ? 'ops' : 'guard';
      assert.equal(await run(fleet.connection('h1', { user }), 'id -un', { become }), become.user);
    });
  }

  const failures: [BecomeSettings, RegExp][] = [
    [asRoot, /^Error: Missing sudo password/],
    [{ ...asRoot, password: 'wrong' }, /^Error: Incorrect sudo password/],
    [{ method: 'su', user: 'app' }, /^Error: Missing su password/],
    [{ method: 'su', user: 'app', password: 'wrong' }, /^Error: Incorrect su password/],
    [{ method: 'sudo', user: 'nobody-here', password }, /Cannot become nobody-here with sudo: .*unknown user/],
  ];
  describe('fails by name', { concurrency: true }, () => {
    for (const [become, says] of failures) {
      test(`with ${JSON.stringify(become)}`, () => assert.rejects(asGuard(become), says));
    }
  });

  test('a password that is not asked for is not sent', async () => {
    const become = { ...asRoot, password: 'touch /tmp/sent' };
    assert.equal(await run(fleet.connection('h1'), 'ls /tmp/sent; id -un', { become }), 'root');
  });

  test('requiretty is named', async () => {
    await fleet.shell('h1', 'echo "Defaults:guard requiretty" >>/etc/sudoers.d/guard');
    await assert.rejects(asGuard({ ...asRoot, password }), /sudo needs a terminal/);
  });

  test('new groups and variables reach the next task, and an account that was used can be removed', async (context) => {
    const connection = fleet.connection('h1');
    const { target: root, session, close } = openTarget(connection, { become: asRoot });
    context.after(close);
    const app = session.target({ connection, become: { method: 'sudo', user: 'app' }, environment: new Map() });
    const look = async (target = root) => (await target.read(sh`echo $(id -Gn) \${TIER-unset}`)).stdout.toString();
    assert.deepEqual([await look(), await look(app)], ['root unset\n', 'app unset\n']);
    await root.change(sh`echo 'session required pam_env.so readenv=1' >>/etc/pam.d/sudo`);
    await root.change(sh`echo TIER=live >/etc/environment; usermod -aG mail app`);
    assert.deepEqual([await look(), await look(app)], ['root live\n', 'app mail live\n']);
    assert.equal((await root.change(sh`userdel app`)).stderr.toString(), '');
  });
});

describe('files that an earlier task rewrote', () => {
  /** Runs each command as a task of its own, over one transport. */
  function tasks(context) {
    const [transport, journals] = [testTransport(), memoryBook()];
    context.after(() => transport.close());
    let count = 0;
    const target = (connection) =>
      transport
        .session(taskAccess({ journals, occurrence: `t${++count}` }))
        .target({ connection, become: undefined, environment: new Map() });
    return {
      target,
      say: async (connection, source) =>
        (await target(connection).change(Script.verbatim(source))).stdout.toString().trim(),
      end: () => transport.removeJournals([...journals.records.values()]),
    };
  }

  test('a name follows an included file to another machine, and both are tidied', async (context) => {
    const { say, end } = tasks(context);
    const settings = {
      ...configured(`Include ${inFleet('*.guest')}\nHost guest\nHostName h1\nProxyJump bastion`),
      host: 'guest',
    };
    const [first, journal] = (await say(settings, 'hostname; echo "$DROVER_TMP"')).split('\n');
    writeFileSync(inFleet('new.guest'), 'Host guest\nHostName h2');
    assert.deepEqual([first, await say(settings, 'hostname')], ['h1', 'h2']);
    writeFileSync(inFleet('new.guest'), 'Host guest\nNonsense yes');
    await assert.rejects(say(settings, 'hostname'), unreachable(/Nonsense/));
    await end();
    assert.equal(await fleet.shell('h1', `test -e ${journal} || echo gone`), 'gone\n');
  });

  test('a key that was taken out of known_hosts is no longer trusted', async (context) => {
    const { say, target, end } = tasks(context);
    const known = (...names) => knowing(names.map((name) => `${name} ${publicKey('host_key')}`));
    assert.equal(await say(known('bastion', 'h2', 'h1'), 'hostname'), 'h1');
    await end();
    await target(known('bastion')).reconnect();
    await assert.rejects(say(known('bastion'), 'hostname'), unreachable(/h1 is not a known host/));
  });
});
