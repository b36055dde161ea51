import assert from 'node:assert/strict';
import { after, beforeEach, test } from 'node:test';
import { eventually, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('lockx', { hosts: 2 });
after(() => fleet.stop());

const onHost = (source, host = 'h1') => fleet.shell(host, source);
const journals = '/run/.drover-* /dev/shm/.drover-* /tmp/.drover-*';
const leftOnHost = (host = 'h1') =>
  onHost(`ls -d /run/lock/drover-* /dev/shm/drover-* /tmp/drover-* ${journals} 2>/dev/null || true`, host);
const hasBegun = () => eventually(async () => (await onHost('cat /tmp/order 2>/dev/null || true')) !== '');
const clear = `rm -rf /tmp/order /tmp/go /run/lock/drover-* /dev/shm/drover-* ${journals}`;
beforeEach(() => Promise.all(['h1', 'h2'].map((host) => onHost(clear, host))));

const play = (tasks, hosts = 'h1') =>
  `- hosts: ${hosts}\n  gather_facts: false\n  tasks:\n${tasks.map((task) => `    - ${task}\n`).join('')}`;
const untilGo = 'until [ -e /tmp/go ]; do sleep 0.1; done';
const note = (word) => `umask 0; echo ${word} >>/tmp/order`;
const files = {
  'restart.yml': play([`shell: ${note('stop')}; ${untilGo}`, `shell: ${note('start')}`]),
  'quick.yml': play(['command: "true"']),
  'delegated.yml': play(['{command: "true", delegate_to: h1}'], 'h2'),
};
const playbook = (name, ...more) => ['playbook', '-i', fleet.inventory, name, ...more];
const backends = [
  { title: 'embedded', options: {} },
  { title: 'on a stack', options: { stack: ['--hosts-per-executor', '1'] } },
];

for (const { title, options } of backends) {
  test(`a run waits for another account's, and says for which, ${title}`, async () => {
    const first = project(files, { fleet }).launch(playbook('restart.yml', '-b'));
    await hasBegun();
    const second = project(files, { fleet }).launch(playbook('restart.yml'), options);
    await eventually(() => /h1 is locked by run \S+ \(started by /.test(second.output.stdout + second.output.stderr));
    await onHost('touch /tmp/go');
    assert.deepEqual([(await first.ended).status, (await second.ended).status], [0, 0]);
    assert.equal(await onHost('cat /tmp/order'), 'stop\nstart\nstop\nstart\n');
    assert.equal(await leftOnHost(), '');
  });

  test(`the journal keeps no output of earlier tasks, ${title}`, async () => {
    const search = (word) => `shell: "! grep -rqsD skip ${word}-OUT ${journals}"`;
    const tasks = [
      'shell: printf "%s-OUT" PLAIN; printf "%s-OUT" PLAIN >&2',
      search('PLAIN'),
      '{shell: "printf %s-OUT HIDDEN", no_log: true, become: false, register: hidden}',
      search('HIDDEN'),
      '{shell: "echo again; echo too >&2", register: again}',
      `assert: {that: "[hidden.stdout, again.stdout, again.stderr] == ['HIDDEN-OUT', 'again', 'too']"}`,
    ];
    const { status, stdout } = await project({ 'p.yml': play(tasks) }, { fleet }).drover(
      playbook('p.yml', '-b'),
      options,
    );
    assert.equal(status, 0, stdout);
  });

  test(`a timeout does not count the wait for a shell, ${title}`, async () => {
    const task = '{command: sleep 1, delegate_to: h1, timeout: 4}';
    const { drover } = project({ 'p.yml': play([task], 'many'), many: '[many]\nn[1:48]\n' }, { fleet });
    const { status, stdout } = await drover(
      playbook('p.yml', '-i', 'many'),
      options.stack && { stack: ['--hosts-per-executor', '50'] },
    );
    assert.equal(status, 0, stdout);
  });
}

test('what takes no lock goes ahead, the rest fails in time, and unlock frees the host', async () => {
  const { drover, launch } = project(files, { fleet });
  const holder = launch(playbook('restart.yml', '-b'));
  await hasBegun();
  const hurried = (name, ...more) => drover(playbook(name, '--lock-timeout', '0', ...more));
  const [refused, upload, ...others] = await Promise.all([
    hurried('quick.yml'),
    drover(['upload', 'h1', '-i', fleet.inventory, '--content=x', '--destination=/tmp/x', '--lock-timeout=0']),
    hurried('quick.yml', '--no-lock'),
    hurried('quick.yml', '--check'),
    hurried('delegated.yml'),
    drover(['run', 'h1', '-i', fleet.inventory, '-a', 'true']),
  ]);
  assert.deepEqual(
    [refused, upload, ...others].map(({ status }) => status),
    [2, 2, 0, 0, 0, 0],
  );
  assert.match(refused.stdout, /h1 is locked by run/);
  const { stdout } = await drover(['unlock', 'h1:h2', '-i', fleet.inventory]);
  assert.match(stdout, /h1 .*\nRemoved the lock of run \S+ \(started by \w+\)/);
  assert.match(stdout, /h2 .*\nNot locked/);
  assert.equal((await hurried('quick.yml')).status, 0);
  await onHost('touch /tmp/go');
  assert.equal((await holder.ended).status, 0);
});

test('expired marks and planted links neither hold a run up nor lead root astray', async () => {
  // These hosts have no /run/lock.
  const mark = '/dev/shm/drover-lock,$(cut -d- -f1 /proc/sys/kernel/random/boot_id),1+old+x,a';
  await onHost(`echo kept >/tmp/victim; ln -s /tmp/victim ${mark},b,hold,0; ln -s /tmp/victim '/dev/shm/drover-lock, *'
    touch /dev/shm/drover-lock,otherboot,1+old+x,a,b,hold,99999999999`);
  const { status } = await project(files, { fleet }).drover(playbook('quick.yml', '-b', '--lock-timeout=0'));
  assert.deepEqual([status, await onHost('cat /tmp/victim')], [0, 'kept\n']);
  assert.equal(await leftOnHost(), '/dev/shm/drover-lock, *\n');
});

test('cancel removes the journal and the lock of an interrupted run', async () => {
  const { drover, launch } = project(files, { fleet });
  const run = launch(playbook('restart.yml', '-b'));
  await hasBegun();
  run.child.kill('SIGINT');
  await run.ended;
  assert.match(await leftOnHost(), /^(?=.*drover-lock).*\.drover-/s);
  await drover(['cancel']);
  assert.equal(await leftOnHost(), '');
  await onHost('touch /tmp/go');
});

for (const { title, options } of backends) {
  test(`a run that takes away its own sudo leaves nothing behind, ${title}`, async () => {
    const tasks = ['shell: echo "ops ALL=(ALL) !ALL" >/etc/sudoers.d/zz-none', 'command: "true"'];
    const { status } = await project({ 'p.yml': play(tasks) }, { fleet }).drover(playbook('p.yml', '-b'), options);
    await onHost('rm /etc/sudoers.d/zz-none');
    assert.deepEqual([status, await leftOnHost()], [2, '']);
  });
}

test('a run that takes away its own sudo and then resets the connection leaves no journal', async () => {
  const tasks = [
    'shell: echo "ops ALL=(ALL) !ALL" >/etc/sudoers.d/zz-none',
    'meta: reset_connection',
    '{command: id, become: false}',
  ];
  const { status } = await project({ 'p.yml': play(tasks) }, { fleet }).drover(playbook('p.yml', '-b'));
  await onHost('rm /etc/sudoers.d/zz-none');
  assert.equal(status, 0);
  assert.doesNotMatch(await leftOnHost(), /\.drover-/);
});
