import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { project } from '../../support/cli.ts';
import { fleetTool, startFleet } from '../../support/fleet.ts';

execFileSync(fleetTool, ['stock', 'rsync']);
const fleet = await startFleet('synchronize', { hosts: 2 });
after(() => fleet.stop());

const play = (tasks: string) =>
  `- hosts: h1\n  gather_facts: false\n  vars: {from: ../app/}\n  tasks:\n${tasks.replace(/^/gm, '    ')}`;
const pushAndPull = `- synchronize: {src: "{{ from }}", dest: /srv/app, delete: true, rsync_opts: [--exclude=/notes, --exclude .env]}
  become: true
- synchronize: {src: /srv/app/, dest: pulled/, mode: pull, delete: true, rsync_path: sudo rsync,
    rsync_opts: [--exclude=node_modules]}`;
const { cwd, root, write, drover, shell } = project(
  { 'play.yml': play(pushAndPull), '.gitignore': 'pulled\n' },
  { fleet },
);

const large = randomBytes(9 * 2 ** 20);
const files = {
  'index.html': 'hi',
  'node_modules/a/a.js': 'a',
  'notes/plan': 'secret',
  '.env': 'KEY=1',
  text: 'word '.repeat(99_999),
  large,
};
for (const [name, content] of Object.entries(files)) write(`../app/${name}`, content);
const app = join(root, 'app');
symlinkSync(join(app, 'index.html'), join(app, 'link'));
chownSync(join(app, 'index.html'), 1, 2);
chmodSync(join(app, 'index.html'), 0o640);
for (const name of ['index.html', 'node_modules', '.']) utimesSync(join(app, name), 1e9, 1e9);

const stack = ['--ssh-key', join(fleet.folder, 'key')];
const listing = "find . -printf '%p %m %u:%g %Ts %l\\n' -type f -exec cksum {} + | sort";
const onHost = (host: string, folder: string) => fleet.shell(host, `cd ${folder} && ${listing}`);
const atHome = (folder: string) => execFileSync('sh', ['-c', listing], { cwd: folder, encoding: 'utf8' });
const playbook = (name: string) => ['playbook', '-i', fleet.inventory, name];

test('a stack and an embedded run leave the same files, times and owners, both ways', async () => {
  const embedded = await drover(playbook('play.yml'));
  assert.match(embedded.stdout, /ok=2 +changed=2 +unreachable=0 +failed=0/, embedded.stdout + embedded.stderr);
  const wanted = atHome(app).replace(/^.*(notes|\.env).*\n/gm, '');
  assert.equal(await onHost('h1', '/srv/app'), wanted);
  const pulled = wanted.replace(/^.*node_modules.*\n/gm, '');
  assert.equal(atHome(join(cwd, 'pulled')), pulled);

  await fleet.shell('h1', 'cd /srv/app && rm -r link node_modules index.html && mkdir -p stale/inner');
  rmSync(join(cwd, 'pulled/index.html'));
  write('pulled/stale', '');
  write(
    'secret.yml',
    play(`- {synchronize: {src: play.yml, dest: /tmp/play.yml, rsync_opts: [--backup]}, ignore_errors: true}
- {synchronize: {src: "{{ from }}", dest: /srv/app, delete: true}, become: true}`),
  );
  const [run, refused] = [playbook('play.yml').join(' '), playbook('secret.yml').join(' ')];
  const { stdout, stderr } = await shell(`drover ${run}; drover ${run}; drover ${refused}`, { stack });
  assert.match(stdout, /changed=2 +unreachable=0 +failed=0.*changed=0 +unreachable=0 +failed=0/s, stdout + stderr);
  assert.match(stderr, /will fail if it is reached.*secret.yml:5.*--backup/);
  assert.match(stdout, /FAILED.*needs rsync for the option --backup/);
  assert.match(stdout, /app\/\.env was not sent to the stack/);
  assert.equal(await onHost('h1', '/srv/app'), wanted);
  assert.equal(atHome(join(cwd, 'pulled')), pulled);
  assert.ok(readFileSync(join(cwd, 'pulled/large')).equals(large));
});

test('of a folder outside the project, a stack gets what the task sends and nothing else', async () => {
  const { sent } = JSON.parse((await drover(['check', 'play.yml', '--stack', 'Any', '--json'])).stdout);
  const names = sent.flatMap(({ path }) => (path.startsWith(app) ? path.slice(app.length + 1) : []));
  assert.deepEqual(names, ['index.html', 'large', 'node_modules/a/a.js', 'text']);
});

test('a delegate, an account without root, paths of the login, and an option for the real rsync', async () => {
  write('files/site/page', 'one');
  write('files/site/locked/inner', 'one');
  chmodSync(join(cwd, 'files/site/locked'), 0o555);
  copyFileSync(join(fleet.folder, 'key'), join(cwd, 'files/key'));
  await Promise.all(['h1', 'h2'].map((host) => fleet.shell(host, 'apt-get update -qq && apt-get install -qqy rsync')));
  const address = (await fleet.shell('bastion', 'getent hosts h1')).split(' ')[0];
  await fleet.shell('h2', `echo '${address} h1' >>/etc/hosts; mkdir /srv/origin; echo far >/srv/origin/file`);
  write(
    'more.yml',
    play(`- copy: {src: key, dest: key, mode: "0600"}
  delegate_to: h2
- {synchronize: {src: /srv/origin/, dest: /srv/copy, private_key: key}, delegate_to: h2, become: true, register: far}
- {synchronize: {src: /srv/copy/, dest: /tmp/twin}, delegate_to: "{{ inventory_hostname }}"}
- {synchronize: {src: site, dest: "~/a/b/", rsync_path: mkdir -p a/b && rsync}, delegate_to: localhost}
- {copy: {content: three, dest: "{{ playbook_dir }}/files/site/locked/inner"}, delegate_to: localhost}
- {synchronize: {src: site, dest: a/b/}, register: again}
- synchronize: {src: "a/b/site/p*", dest: got/, mode: pull}
- {synchronize: {src: key, dest: /srv/copy/file, rsync_opts: [--backup, --suffix=.old]}, become: true}
- {synchronize: {src: gone/, dest: a, delete: true}, register: missing, ignore_errors: true}
- assert:
    that:
      - "'<f+++++++++ file' in far.stdout_lines"
      - again.stdout_lines | select('search', '<f') | map('split') | map('last') | list == ['site/locked/inner']
      - missing.rc == 23`),
  );
  const { status, stdout, stderr } = await drover(playbook('more.yml'));
  assert.equal(status, 0, stdout + stderr);
  const seen = await fleet.shell(
    'h1',
    "cd ~ops/a/b/site; cat /tmp/twin/file /srv/copy/file.old locked/inner; stat -c ' %U %a' /srv/copy locked",
  );
  assert.equal(seen, 'far\nfar\nthree root 755\n ops 555\n');
  assert.ok(statSync(join(cwd, 'got/page')).isFile() && !existsSync(join(cwd, 'got/locked')));
});

test("a host behind a container's program gets the files, and the controller keeps its own", async () => {
  const [disk, dest] = [join(fleet.folder, 'disks/h2/root'), join(root, 'both')];
  write('../both/own', '');
  write('files/baked/page', 'one');
  write('image', `h1 ansible_connection=chroot ansible_host=${disk}\n`);
  write('bake.yml', play(`- synchronize: {src: baked/, dest: ${dest}, delete: true, rsync_opts: [--mkpath]}`));
  const { status, stdout } = await drover(['playbook', '-i', 'image', 'bake.yml']);
  assert.equal(status, 0, stdout);
  assert.deepEqual([readdirSync(join(disk, dest)), readdirSync(dest)], [['page'], ['own']]);
});
