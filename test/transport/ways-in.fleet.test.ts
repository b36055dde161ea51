import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { eventually, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('waysin', { hosts: 3 });
after(() => fleet.stop());
const inFleet = (name) => join(fleet.folder, name);
const keygen = (...words) => execFileSync('ssh-keygen', ['-q', ...words], { cwd: fleet.folder });
const textOf = (name) => readFileSync(inFleet(name), 'utf8').trim();

test('the built program reaches a host with ChaCha20, whose code it starts late', async () => {
  const { drover } = project({}, { fleet });
  const cipher = ['--ssh-extra-args', '-o Ciphers=chacha20-poly1305@openssh.com'];
  const { status, stdout } = await drover(['run', 'h3', '-i', fleet.inventory, '-a', 'hostname', '-vvvv', ...cipher]);
  assert.equal(status, 0, stdout);
  assert.doesNotMatch(stdout, /system's ssh/);
});

describe("the system's ssh", async () => {
  for (const name of ['ca', 'member']) keygen('-t', 'ed25519', '-N', '', '-f', name);
  keygen('-s', 'ca', '-I', 'member', '-n', 'ops', 'member.pub');
  keygen('-s', 'ca', '-I', 'h2', '-n', 'h2', '-h', 'host_key.pub');
  const reload = 'pkill -HUP -o -x sshd; sleep 0.2';
  await fleet.shell(
    'h1',
    `echo '${textOf('ca.pub')}' >/etc/ssh/ca.pub
     sed -i '1i TrustedUserCAKeys /etc/ssh/ca.pub\\nAuthorizedKeysFile none' /etc/ssh/sshd_config; ${reload}`,
  );
  await fleet.shell(
    'h2',
    `echo '${textOf('host_key-cert.pub')}' >/etc/ssh/cert.pub
     sed -i '1i HostCertificate /etc/ssh/cert.pub' /etc/ssh/sshd_config; ${reload}`,
  );
  const { drover, cwd, write } = project({}, { fleet });
  const whoAmI = (host, more, options?) =>
    drover(['run', host, '-i', fleet.inventory, '-b', '-a', 'id -un', ...more], options);
  const logins = async (host) => Number(await fleet.shell(host, 'grep -c Accepted /var/log/sshd.log; true'));

  test('logs in once by a certificate beside the key, for all accounts and tasks', async () => {
    write('play.yml', '- hosts: h1\n  tasks:\n    - command: "true"\n    - {command: "true", become: true}\n');
    const before = await logins('h1');
    const { status, stdout } = await drover([
      'playbook',
      '-i',
      fleet.inventory,
      'play.yml',
      '--private-key',
      inFleet('member'),
    ]);
    assert.equal(status, 0, stdout);
    assert.equal((await logins('h1')) - before, 1);
    await eventually(async () => (await fleet.shell('h1', 'pgrep -u ops; true')) === '');
  });

  test('is tried after a refusal if the agent holds a certificate', async (context) => {
    const socket = join(cwd, 'agent');
    const agent = spawn('ssh-agent', ['-D', '-a', socket]);
    context.after(() => agent.kill());
    await once(agent.stdout, 'data');
    const env = { SSH_AUTH_SOCK: socket };
    execFileSync('ssh-add', ['-q', inFleet('member')], { env: { ...process.env, ...env } });
    write('config', `Host h1\nIdentitiesOnly no\nHost *\nInclude ${inFleet('ssh_config')}`);
    assert.match((await whoAmI('h1', ['-e', "ansible_ssh_common_args='-F config'"], { env })).stdout, /^root$/m);
  });

  test("checks a host's certificate, and refuses one of another authority", async () => {
    write('config', `Host h2\nUserKnownHostsFile authorities\nHost *\nInclude ${inFleet('ssh_config')}`);
    for (const [signer, says] of [
      ['ca.pub', /^root$/m],
      ['member.pub', /UNREACHABLE[\s\S]*Host key verification failed/],
    ]) {
      write('authorities', `@cert-authority h* ${textOf(signer)}\n`);
      assert.match((await whoAmI('h2', ['-e', "ansible_ssh_common_args='-F config'"])).stdout, says);
    }
  });
});

describe('chroot', () => {
  const root = inFleet('disks/h3/root');
  const leftovers = () => ['run', 'run/lock', 'tmp', 'root'].flatMap((folder) => readdirSync(join(root, folder)));

  test('runs tasks in the folder, and leaves no process or file there between them', async () => {
    const { drover } = project(
      {
        hosts: `image ansible_connection=chroot ansible_host=${root}\n`,
        'play.yml': `- hosts: image
  gather_facts: false
  tasks:
    - user: {name: baked}
    - copy: {content: "{{ item }}", dest: "/srv/{{ item }}", owner: baked}
      loop: [a, b]
    - {command: id -un, become: true, become_method: su, become_user: baked, register: who}
    - delegate_to: localhost
      shell: ls -l /proc/[0-9]*/root 2>/dev/null | grep -c ${root}; find ${root}/run ${root}/tmp ${root}/dev -name '*drover*'
      register: left
    - assert: {that: ["who.stdout == 'baked'", "left.stdout == '0'"], fail_msg: "{{ left.stdout }}"}
    - shell: cat /srv/a /srv/b >/srv/both
`,
      },
      { fleet },
    );
    const before = leftovers();
    const { status, stdout } = await drover(['playbook', '-i', 'hosts', 'play.yml']);
    assert.equal(status, 0, stdout);
    assert.equal(await fleet.shell('h3', 'cat /srv/both; stat -c " %U" /srv/a'), 'ab baked\n');
    assert.deepEqual(leftovers(), before);
  });
});
