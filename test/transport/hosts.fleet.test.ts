import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { after, test } from 'node:test';
import { sh } from '../../shared/transport/script.ts';
import { eventually, project } from '../support/cli.ts';
import { asRoot, startFleet } from '../support/fleet.ts';
import { openTarget } from '../support/transport.ts';

// Hosts as people have them: hardened, cramped, and with logins that do things.

const fleet = await startFleet('oddhosts', { systemd: true });
after(() => fleet.stop());

const onHost = (source: string) => fleet.shell('h1', source);

async function prepare(context, source: string, undo: string) {
  await onHost(source);
  context.after(() => onHost(undo));
}

const withBashrc = (context, line: string) =>
  prepare(
    context,
    `cp ~ops/.bashrc /root/bashrc; cat - /root/bashrc >~ops/.bashrc <<'END'\n${line}\nEND`,
    'cat /root/bashrc >~ops/.bashrc',
  );

function connect(context, become?) {
  const { target, session, close } = openTarget(fleet.connection(), { become });
  context.after(close);
  const say = async (source, options?) => String((await target.change(source, options)).stdout);
  const as = (other) => session.target({ connection: fleet.connection(), become: other, environment: new Map() });
  return { target, say, as };
}

async function play(tasks: string[], { files = {}, head = '', env = {} } = {}) {
  const text = `- hosts: h1\n  gather_facts: false\n  ${head}\n  tasks:\n${tasks.map((task) => `    - ${task}\n`).join('')}`;
  const { drover } = project({ 'p.yml': text, ...files }, { fleet });
  const { status, stdout, stderr } = await drover(['playbook', '-i', fleet.inventory, '-b', 'p.yml'], { env });
  assert.equal(status, 0, stdout + stderr);
}

test('a login that only sets constants keeps its shell through changes', async (context) => {
  await withBashrc(context, 'export TIER=live');
  for (const become of [undefined, asRoot]) {
    const { say } = connect(context, become);
    await say(sh`sleep 0.02`);
    assert.equal(await say(sh`touch /tmp/$$; echo $$`), await say(sh`echo $$`));
  }
});

test('a login that looks at the host is made anew after any change', async (context) => {
  await withBashrc(context, '[ ! -d /tmp/tools ] || umask 027');
  const { say, as } = connect(context);
  assert.equal(await say(sh`umask`), '0022\n');
  await as(asRoot).change(sh`mkdir /tmp/tools`);
  assert.equal(String((await as(asRoot).read(sh`umask`)).stdout), '0027\n');
  assert.equal(await say(sh`umask`), '0027\n');
});

test('a login file that is put back with an old time counts, also well after the last change', async (context) => {
  await withBashrc(context, '');
  const { say } = connect(context);
  await say(sh`true`);
  await onHost("sed -i '1i umask 077' ~ops/.bashrc; touch -d 2001-01-01 ~ops/.bashrc");
  assert.equal(await say(sh`umask`), '0077\n');
});

test('a login file that is put back with an old time counts', async (context) => {
  await withBashrc(context, '');
  const login = connect(context);
  await login.say(sh`sed -i '1i umask 077' .bashrc; touch -d 2001-01-01 .bashrc`);
  assert.equal(await login.say(sh`umask`), '0077\n');

  await prepare(
    context,
    'echo A=1 >/etc/app.env; echo Defaults env_file=/etc/app.env >/etc/sudoers.d/app',
    'rm /etc/sudoers.d/app',
  );
  const root = connect(context, asRoot);
  assert.equal(
    await root.say(sh`echo $A; sleep 0.02; echo A=2 >/etc/app.env; touch -d 2001-01-01 /etc/app.env`),
    '1\n',
  );
  assert.equal(await root.say(sh`echo $A`), '2\n');
});

test("what a login's background job prints reaches no reply", async (context) => {
  await withBashrc(
    context,
    '(for i in $(seq 200); do [ ! -e /tmp/speak ] || { echo news; rm /tmp/speak; }; sleep 0.05; done) &',
  );
  const { target } = connect(context);
  const script = sh`echo a; touch /tmp/speak; while [ -e /tmp/speak ]; do sleep 0.02; done; echo b`;
  assert.equal(String((await target.read(script)).stdout), 'a\nb\n');
  assert.equal(String((await target.change(script)).stdout), 'a\nb\n');
});

test('an exported TMOUT reaches commands, and does not end the shell', async (context) => {
  await withBashrc(context, 'export TMOUT=1');
  await prepare(context, 'ln -sf bash /bin/sh', 'ln -sf dash /bin/sh');
  assert.equal(await connect(context).say(sh`sleep 1.5; printenv TMOUT`), '1\n');
});

test("an account's journal and Python go with it, and the login's journal pins no mount", async (context) => {
  await prepare(context, 'useradd -m builder; mount -t tmpfs shm /dev/shm', ':');
  const bridged = 'ansible.builtin.subversion: {repo: x, checkout: false, update: false, executable: /bin/true}';
  await play([
    `{${bridged}, become: false, failed_when: false}`,
    `{${bridged}, become_user: builder, failed_when: false}`,
    'user: {name: builder, state: absent, remove: true}',
    'shell: "! find /run /dev/shm /tmp /var/tmp -nouser | grep ."',
    `shell: "! ls -A /var/lib /var/tmp | grep drover"`,
    'command: umount /dev/shm',
  ]);
});

test('the journal passes over places that are nearly full, and a large upload needs room only where it goes', async (context) => {
  const cramped = '/dev/shm /tmp /var/tmp';
  await prepare(
    context,
    `for place in ${cramped}; do mount -t tmpfs -o size=4k,mode=1777 small $place; done
     mkdir /data; mount -t tmpfs -o size=24m data /data`,
    `umount -l ${cramped} /data`,
  );
  assert.match(await connect(context).say(sh`echo $DROVER_TMP`), /^\/home\/ops\//);

  const large = randomBytes(20 * 2 ** 20);
  await prepare(context, 'mkdir /small; mount -t tmpfs -o size=1m small /small', 'umount -l /small');
  await play(['copy: {src: large, dest: /data/new/}'], {
    files: { large },
    head: 'vars: {ansible_remote_tmp: /small}',
  });
  const sum = createHash('sha1').update(large).digest('hex');
  assert.equal(await onHost('cd /data; find . -mindepth 1; sha1sum <new/large'), `./new\n./new/large\n${sum}  -\n`);
  await assert.rejects(play(['copy: {src: large, dest: /data/other}'], { files: { large } }), /No space left/);
  assert.equal(await onHost('ls -A /data'), 'new\n');
});

test("scripts, jobs, bridged modules and facts work with a noexec journal and a PATH of the task's own", async (context) => {
  await prepare(
    context,
    `mkdir -p /noexec /opt/own; mount -t tmpfs -o noexec none /noexec
     for name in cat mv stat find; do printf '#!/bin/sh\\necho own\\n' >/opt/own/$name; chmod 755 /opt/own/$name; done`,
    'umount -l /noexec',
  );
  const files = { 's.sh': '#!/bin/sh\necho $PATH' };
  const head = 'environment: {PATH: /opt/none}\n  vars: {ansible_remote_tmp: /noexec}';
  await play(
    [
      '{script: s.sh, register: script}',
      '{command: /bin/echo $PATH, register: command}',
      '{shell: echo $PATH, async: 30, poll: 1, register: job}',
      '{setup: {gather_subset: min}}',
      '{ansible.builtin.subversion: {repo: x, checkout: false, update: false, executable: /bin/echo}, register: bridged}',
      '{copy: {content: x, dest: /srv/own}, environment: {PATH: /opt/own}}',
      '{find: {paths: /srv, patterns: own}, environment: {PATH: /opt/own}, register: found}',
      `assert: {that: ["[script.stdout | trim, command.stdout, job.stdout, ansible_facts.env.PATH] | unique == ['/opt/none']", "found.files[0].size == 1"]}`,
    ],
    { files, head },
  );
});

test('under SELinux a password that was not set is a failure, and a job gets pipes', async (context) => {
  await prepare(
    context,
    'mount -t tmpfs none /sys/fs; mkdir /sys/fs/selinux; printf 1 >/sys/fs/selinux/enforce',
    'umount /sys/fs; rm -f /usr/local/sbin/chpasswd',
  );
  await play([
    'user: {name: guarded, password: "$6$a*b"}',
    `{shell: "readlink /proc/self/fd/0 /proc/self/fd/1 /proc/self/fd/2", async: 30, poll: 1, register: job, failed_when: "job.stdout.count('pipe:') != 3"}`,
    'file: {src: /bin/true, dest: /usr/local/sbin/chpasswd, state: link}',
    '{user: {name: guarded, password: other}, register: deaf, failed_when: deaf is not failed}',
  ]);
  assert.equal(await onHost('getent shadow guarded | cut -d: -f2'), '$6$a*b\n');
});

test("the host's log says what was changed and by which run, and keeps no secret", async () => {
  const { drover } = project({ 'site.pp': "file { '/srv/by-catalog': content => 'HIDDEN' }" }, { fleet });
  assert.equal((await drover(['apply', 'site.pp', '-i', fleet.inventory, '-b'])).status, 0);
  await play(['command: touch /srv/HIDDEN'], { env: { ANSIBLE_NO_TARGET_SYSLOG: 'true' } });
  await play([
    '{copy: {dest: "/srv/logged-{{ item }}", content: HIDDEN}, loop: [1, 2, 3]}',
    '{command: echo HIDDEN, no_log: true}',
    'raw: echo HIDDEN',
    'user: {name: logged, password: HIDDEN}',
    'shell: "echo https://me:HIDDEN@example.test\\n: forged \'$(touch /srv/ran)\'"',
    '{command: echo audited, vars: {ansible_syslog_facility: LOG_LOCAL3}}',
  ]);
  await eventually(async () => (await onHost('journalctl -o cat -t drover --facility=local3')).includes('audited'));
  const log = await onHost('journalctl -o cat -t drover; ls /srv/ran 2>/dev/null || true');
  for (const line of log.trimEnd().split('\n')) assert.match(line, /^run \S+ \(started by \S+\): /);
  for (const word of ['File[/srv/by-catalog]', 'logged-1', 'logged-2', 'logged-3', "user name='logged'", ': forged']) {
    assert.ok(log.includes(word), `${word} is missing from ${log}`);
  }
  assert.doesNotMatch(log, /HIDDEN/);
});
