import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { OutcomeUnknownError, type TaskAccess } from '../../shared/transport/api.ts';
import { sh } from '../../shared/transport/script.ts';
import { Interruption } from '../../shared/utilities/diagnostic.ts';
import { asRoot, type Fleet, startFleet } from '../support/fleet.ts';
import { memoryBook, openTarget, taskAccess, testTransport } from '../support/transport.ts';

let fleet: Fleet;
before(async () => {
  fleet = await startFleet('survival', { python: false });
});
after(() => fleet.stop());

function executor(context, access: Partial<TaskAccess> = {}) {
  const transport = testTransport();
  context.after(() => transport.close());
  const journals = memoryBook();
  const session = transport.session(taskAccess({ journals, ...access }));
  const target = session.target({ connection: fleet.connection(), become: asRoot, environment: new Map() });
  return { target, journals, transport };
}

/** Appends a line, and then waits to be let go. */
const heldCommand = (file: string) =>
  sh`echo once >>${file}; until [ -e ${file}.go ]; do sleep 0.05; done; cat ${file}`;
const started = (file: string) => fleet.shell('h1', `until [ -e ${file} ]; do sleep 0.05; done`);

test("a command outlives a restart of the bastion's sshd and runs once", async (context) => {
  const { target } = executor(context);
  const reply = target.change(heldCommand('/root/cut'));
  await started('/root/cut');
  // The bastion lives as long as its listening sshd, so that moves to another port and back.
  await fleet.shell(
    'bastion',
    `listener=$(pgrep -o -x sshd); echo 'Port 2222' >/etc/ssh/sshd_config.d/away.conf; kill -HUP $listener
     pgrep -x sshd | grep -vx $listener | xargs kill -KILL
     sleep 1; rm /etc/ssh/sshd_config.d/away.conf; kill -HUP $listener`,
  );
  await fleet.shell('h1', 'touch /root/cut.go');
  assert.equal((await reply).stdout.toString(), 'once\n');
  assert.equal((await target.change(sh`cat /root/cut`)).stdout.toString(), 'once\n');
});

test('a successor gets the earlier answers, attaches, and fences its predecessor', async (context) => {
  const stop = new AbortController();
  const first = executor(context, { signal: stop.signal });
  const look = sh`test -e /root/handed`;
  assert.equal((await first.target.read(look)).rc, 1);
  const interrupted = assert.rejects(first.target.change(heldCommand('/root/handed')), /deadline/);
  await started('/root/handed');
  stop.abort(new Interruption('deadline'));
  await interrupted;

  const second = executor(context, { journals: memoryBook(first.journals.durable), recovering: true, epoch: 2 });
  assert.equal((await second.target.read(look)).rc, 1);
  const reply = second.target.change(heldCommand('/root/handed'));
  await fleet.shell('h1', 'sleep 0.2; touch /root/handed.go');
  assert.equal((await reply).stdout.toString(), 'once\n');
  assert.equal((await second.target.read(look)).rc, 0);

  const zombie = executor(context, { journals: first.journals, occurrence: 't2' });
  await assert.rejects(zombie.target.change(sh`echo twice >>/root/handed`), Interruption);
  assert.equal(await fleet.shell('h1', 'cat /root/handed'), 'once\n');
});

test('a successor collects each earlier reply from the shared logs', async (context) => {
  const scripts = [sh`echo one; echo 1 >&2`, sh`true`, sh`printf 't\\0o'; exit 3`, sh`seq 9000 >&2; echo last`];
  const replies = async ({ target }) => {
    const all = [];
    for (const script of scripts) all.push(await target.change(script));
    return all;
  };
  const first = executor(context);
  const expected = await replies(first);
  const second = executor(context, { journals: memoryBook(first.journals.durable), recovering: true, epoch: 2 });
  assert.deepEqual(await replies(second), expected);
});

const goneCollectors = 'for try in $(seq 50); do pgrep -x cat >/dev/null || exit 0; sleep 0.1; done; echo left';

test('no collector outlives a shell that ends or is killed', async (context) => {
  const [ended, killed] = [executor(context), executor(context)];
  await ended.target.change(sh`true`);
  await ended.transport.close();
  const { stdout } = await killed.target.change(sh`exec sh -c 'echo $PPID'`);
  assert.equal(await fleet.shell('h1', `kill -KILL ${String(stdout).trim()}; ${goneCollectors}`), '');
});

test('output that does not fit on the disk is never passed off as whole', async (context) => {
  await fleet.shell('h1', 'mkdir /small; mount -t tmpfs -o size=256k small /small');
  const { target, close } = openTarget(fleet.connection('h1', { remoteTmp: '/small' }), { become: asRoot });
  context.after(close);
  await assert.rejects(target.change(sh`seq 200000`), /disk is full/);
});

test('a missing place for the journal is created by the login account alone', async () => {
  const placeFor = async (become) => {
    const { target, close } = openTarget(fleet.connection('h1', { remoteTmp: '/tmp/.ansible/tmp' }), { become });
    const { stdout } = await target.read(sh`cd "$DROVER_TMP/../.."; stat -c '%U %n' "$PWD"`).finally(close);
    return String(stdout).trim();
  };
  assert.deepEqual(
    [await placeFor(asRoot), await placeFor(undefined), await placeFor(asRoot)],
    ['root /tmp', 'ops /tmp/.ansible/tmp', 'ops /tmp/.ansible/tmp'],
  );
});

test('a cat that complains only when it ends serves one command at a time', async (context) => {
  const late = '#!/bin/sh\nexec 3>&1; said=$(/bin/cat "$@" 2>&1 >&3); [ -z "$said" ] || echo "$said" >&2';
  await fleet.shell('h1', `echo '${late}' >/usr/local/bin/cat; chmod 755 /usr/local/bin/cat`);
  context.after(() => fleet.shell('h1', 'rm /usr/local/bin/cat'));
  const first = executor(context);
  const talk = async ({ target }) => [
    String((await target.change(sh`echo one`)).stdout),
    String((await target.change(sh`echo two >&2`)).stderr),
  ];
  assert.deepEqual(await talk(first), ['one\n', 'two\n']);
  const second = executor(context, { journals: memoryBook(first.journals.durable), recovering: true, epoch: 2 });
  assert.deepEqual(await talk(second), ['one\n', 'two\n']);
});

test("only a request that ignores accounts keeps root's shell after a change to them", async (context) => {
  const { target } = executor(context);
  const shellId = async (ignoresAccounts: boolean) =>
    String((await target.read(sh`echo $$`, { ignoresAccounts })).stdout);
  const before = await shellId(true);
  await target.change(sh`sleep 0.02; useradd newcomer; touch /etc/security/limits.conf; sleep 0.02`);
  assert.equal(await shellId(true), before);
  const after = await shellId(false);
  assert.notEqual(after, before);
  await target.change(sh`sleep 0.02; sed -i 1s/:root:/:boss:/ /etc/passwd`);
  assert.notEqual(await shellId(true), after);
});

for (const [title, become] of [
  ['the login account', undefined],
  ['sudo -i', { ...asRoot, flags: '-i' }],
]) {
  test(`a change to the profile reaches the next task of ${title}`, async (context) => {
    const { target, close } = openTarget(fleet.connection(), { become });
    context.after(close);
    const look = async () => String((await target.read(sh`echo \${TIER-unset}`)).stdout);
    assert.equal(await look(), 'unset\n');
    await target.change(sh`sed -i '1i export TIER=live' ~/.bashrc`);
    assert.equal(await look(), 'live\n');
    await target.change(sh`sed -i 1d ~/.bashrc`);
    assert.equal(await look(), 'unset\n');
  });
}

test('a umask in profile.d passes through a plain sudo where bashrc reads that folder', async (context) => {
  await fleet.shell('h1', "sed -i '1i [ ! -e /etc/profile.d/mask.sh ] || . /etc/profile.d/mask.sh' ~ops/.bashrc");
  context.after(() => fleet.shell('h1', 'sed -i 1d ~ops/.bashrc; rm /etc/profile.d/mask.sh'));
  const { target } = executor(context);
  assert.equal(String((await target.change(sh`umask; echo umask 027 >/etc/profile.d/mask.sh`)).stdout), '0022\n');
  assert.equal(String((await target.read(sh`umask`)).stdout), '0027\n');
});

test('a ping needs no journal, and hides no later change to the login', async (context) => {
  const { target, journals } = executor(context);
  await target.ping();
  assert.equal(journals.records.size, 0);
  await fleet.shell('h1', 'groupadd late; usermod -aG late root');
  assert.equal(String((await target.read(sh`id -Gn`)).stdout), 'root late\n');
});

test('a command whose shell was killed has an unknown outcome, and the next one runs', async (context) => {
  const { target } = executor(context);
  await assert.rejects(target.change(sh`sh -c 'kill -KILL $(ps -o ppid= $PPID)'; true`), OutcomeUnknownError);
  assert.equal((await target.change(sh`exit 4`)).rc, 4);
});

test('journals hold no script, stale ones are cleared, and ours is removed', async (context) => {
  await fleet.shell(
    'h1',
    'rm -rf /run/.drover-* /dev/shm/.drover-* /tmp/.drover-*; cd /var/lib; for age in 07 09; do mkdir .drover-00000000000000$age; touch -d "$age days ago" .drover-*$age; done',
  );
  const { target, journals, transport } = executor(context);
  await target.read(sh`echo secret-answer; cat >/dev/null`, { stdin: Buffer.from('secret-input') });
  await target.change(sh`: secret-script`);
  assert.equal(
    await fleet.shell('h1', 'grep -rD skip secret /run/.drover-* /dev/shm/.drover-* /tmp/.drover-*; true'),
    '',
  );
  await transport.removeJournals([...journals.records.values()]);
  assert.equal(
    await fleet.shell('h1', 'ls -A /var/lib /run /dev/shm /tmp | grep ^.drover-'),
    '.drover-0000000000000007\n',
  );
});

test('a reboot makes a running command unknown, and is what a reboot waits for', async (context) => {
  const [plain, rebooting] = [executor(context), executor(context)];
  const unknown = assert.rejects(plain.target.change(heldCommand('/root/lost')), /Outcome unknown.*rebooted/);
  const rebooted = rebooting.target.reboot(sh`touch /root/asked`, { timeoutSeconds: 60 });
  await Promise.all([started('/root/lost'), started('/root/asked')]);
  await fleet.reset();
  await unknown;
  assert.equal((await rebooted).rc, 0);

  const successor = executor(context, { journals: memoryBook(plain.journals.durable), recovering: true, epoch: 2 });
  await assert.rejects(successor.target.change(heldCommand('/root/lost')), OutcomeUnknownError);
  assert.equal((await plain.target.change(sh`ls /root`)).stdout.toString(), '');
});
