import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { runModule } from '../../library/index.ts';
import { droverBin, eventually, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';
import { jsonOf, localProject, play, playbook } from './support.ts';

const fleet = await startFleet('live', { hosts: 1 });
after(() => fleet.stop());

const onFleet = ['playbook', '--no-lock', '-i', fleet.inventory, 'play.yml'];
const linesOf = (text) => text.match(/(?<=^\w+ \| ).*/gm) ?? [];
/** The command goes on only once the test has seen what it printed. */
const until = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;

describe('live output', { concurrency: 4 }, () => {
  test('comes while the command runs, once, escaped and masked, and is not kept', async () => {
    const tasks = `- shell: echo FAKE-hidden; sleep 0.8
  no_log: true
- shell: echo quick
- shell: |
    printf 'one {{ item }}\\n\\033[2J\\n{{ token }}\\nhal'; echo oops >&2; ${until('/tmp/go{{ item }}')}; printf 'f\\nlast'
  loop: [1, 2]
  become: true`;
    const { launch, shell, drover } = project(
      { 'play.yml': play(tasks), pass: 'x', 'v.yml': 'token: FAKE-vaulted' },
      { fleet },
    );
    await drover(['vault', 'encrypt', 'v.yml', '--vault-password-file', 'pass']);
    const { output, ended } = launch([...onFleet, '--live', '-e', '@v.yml', '--vault-password-file', 'pass']);
    for (const item of [1, 2]) {
      await eventually(() => linesOf(output.stdout).filter((line) => line === 'oops').length === item);
      await fleet.shell('h1', `touch /tmp/go${item}`);
    }
    const { status, stdout } = await ended;
    const expected = [1, 2].flatMap((item) => [`one ${item}`, '\\u001b[2J', '********', 'oops', 'half', 'last']);
    assert.deepEqual([status, linesOf(stdout)], [0, expected]);
    assert.doesNotMatch((await shell('drover watch --live --json; drover show --json')).stdout, /oops|"output"/);
  });

  test('of an async command comes between its polls, and of no other job', async () => {
    const job = 'async: 60\n  poll: 1';
    const tasks = `- shell: echo FAKE-hidden; sleep 0.8\n  no_log: true\n  ${job}
- wait_for: {timeout: 1}\n  ${job}
- shell: echo first; echo oops >&2; ${until('/tmp/polled')}; echo last\n  become: true\n  ${job}`;
    const { output, ended } = project({ 'play.yml': play(tasks) }, { fleet }).launch([...onFleet, '--live']);
    await eventually(() => linesOf(output.stdout).includes('oops'));
    await fleet.shell('h1', 'touch /tmp/polled');
    const { status, stdout } = await ended;
    assert.deepEqual([status, linesOf(stdout)], [0, ['first', 'oops', 'last']]);
  });

  test('of a package manager and of a manifest shows nothing but their own lines', async () => {
    const manifest = `package { 'slow': ensure => installed }
exec { 'said': command => '/bin/echo said; /bin/sleep 1', environment => 'TOKEN=FAKE-c' }
exec { 'unlogged': command => '/bin/echo FAKE-a; /bin/sleep 1', logoutput => false }
exec { 'sensitive': command => Sensitive('/bin/echo FAKE-b; /bin/sleep 1') }`;
    await fleet.shell(
      'h1',
      `mkdir -p /srv/repo/slow/DEBIAN; cd /srv/repo
      printf 'Package: slow\\nVersion: 1\\nArchitecture: all\\nMaintainer: nobody\\nDescription: slow\\n' >slow/DEBIAN/control
      printf '#!/bin/sh\\necho configuring; ${until('/tmp/installed')}\\n' >slow/DEBIAN/postinst; chmod 755 slow/DEBIAN/postinst
      dpkg-deb -b slow; { cat slow/DEBIAN/control; echo "Filename: ./slow.deb"; echo "Size: $(wc -c <slow.deb)"; echo "SHA256: $(sha256sum <slow.deb | cut -c-64)"; } >Packages
      rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list; apt-get -q update`,
    );
    const { launch } = project({ 'site.pp': manifest }, { fleet });
    const { output, ended } = launch(['apply', 'site.pp', '--no-lock', '-i', fleet.inventory, '-b', '--live', '-vvv']);
    await eventually(() => linesOf(output.stdout).includes('configuring'));
    await fleet.shell('h1', 'touch /tmp/installed');
    const { status, stdout } = await ended;
    assert.equal(status, 0, stdout);
    assert.match(
      linesOf(stdout).join('\n'),
      /^Reading package lists[\s\S]*Setting up slow \(1\) ...\nconfiguring\n(debconf.*\n)?said$/,
    );
    assert.match(
      stdout,
      /^<h1> EXEC apt-get .*install -- slow=1\n[\s\S]*^<h1> EXEC \/bin\/echo said; \/bin\/sleep 1$/m,
    );
    assert.doesNotMatch(linesOf(stdout).join(), /FAKE|\\u001/);
    assert.doesNotMatch(stdout, /^<.*FAKE/m);
  });

  test('can be asked for by a later watcher, and is not shown unasked', async () => {
    const { launch, write, drover } = localProject('web1', `- shell: echo early; ${until('go')}`);
    const run = launch(playbook);
    await eventually(() => run.output.stdout.includes('TASK'));
    const watch = launch(['watch', '--live', '--json']);
    await eventually(() => watch.output.stdout.includes('"stream": "stdout", "lines": ["early"]'));
    write('go', '');
    assert.deepEqual(linesOf((await run.ended).stdout), []);
    assert.equal((await watch.ended).status, 0);
    assert.equal((await jsonOf(drover, ['show'])).status, 'ok');
  });

  test("on a terminal, the progress line has the slowest host's last line", async () => {
    const { run, write } = localProject(
      'web[1:2]',
      `- shell: echo first; echo at work; ${until('go')}\n  when: inventory_hostname == 'web2'`,
    );
    const command = `stty cols 120; "${process.execPath}" "${droverBin}" ${playbook.join(' ')}`;
    const { output, ended } = run(['script', '-qec', command, '/dev/null'], { env: { TERM: 'xterm' } });
    await eventually(() => output.stdout.includes('0 failed | web2: at work'));
    write('go', '');
    assert.doesNotMatch((await ended).stdout, /web2 \| /);
  });

  test('of a chatty command is thinned, with a note, and the result stays whole', async () => {
    const { cwd, home, write } = localProject('web1', '- ping:');
    const args = `seq 200000; ${until('go')}`;
    const run = runModule('all', {
      cwd,
      env: { HOME: home, PATH: process.env.PATH },
      inventory: 'hosts',
      module: 'shell',
      args,
      live: true,
    });
    const events = [];
    for await (const event of run) {
      if (event.kind !== 'output') continue;
      events.push(event);
      if (event.lines.at(-1) === '200000') write('go', '');
    }
    assert.ok(events.some(({ thinned }) => thinned === 'lines'));
    for (const { lines } of events)
      assert.deepEqual(
        lines,
        lines.map((_, index) => String(Number(lines[0]) + index)),
      );
    assert.ok(events.every(({ lines }) => lines.length <= 2000));
    assert.equal((await run.result).contacted.web1.result.stdout_lines.length, 200000);
  });
});

for (const stack of [undefined, ['--ssh-key', join(fleet.folder, 'key')]]) {
  test(`-vvv shows the route, the login and what ran${stack ? ', on a stack' : ''}`, async () => {
    const tasks = `- shell: echo shown
  become: true
  environment: {TOKEN: FAKE-a}
- {shell: echo FAKE-b, no_log: true}`;
    const { shell } = project({ 'play.yml': play(tasks) }, { fleet });
    const { stdout, stderr } = await shell(`drover ${onFleet.join(' ')} -vvv && drover watch >&2`, { stack });
    for (const line of [
      /^<.+> CONNECT to ops@\S+ port 22 through the jump host \w+@\S+ port 22/m,
      /^<.+> HOST KEY ssh-ed25519 SHA256:/m,
      /^<.+> LOGIN as ops by publickey: .*tried .*\n<.+> LOGGED IN as ops/m,
      /^<h1> ON \S+, as root by sudo: ansible.legacy.command/m,
      /^<h1> EXEC echo shown\n(?:^<.+> [A-Z]+ .*\n)*^<h1> CHANGE ended with status 0/m,
      /^<h1> ON \S+: \(hidden by no_log\)/m,
    ])
      assert.match(stdout, line);
    assert.doesNotMatch(stdout, /FAKE/);
    assert.match(stderr, /PLAY RECAP/);
    assert.doesNotMatch(stderr, /^</m);
  });
}
