import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { symlinkSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { readArchive, writeArchive } from '../../shared/backend/stack/archive.ts';
import { bundleLimits } from '../../shared/backend/stack/collector.ts';
import { travellingEnvironment } from '../../shared/backend/stack/environment.ts';
import { collectBundle } from '../../shared/backend/stack/pack.ts';
import { holdsPrivateKey } from '../../shared/backend/stack/secret-files.ts';
import { emptyPlay, programIn, temporaryHome } from './project.ts';

const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const pem = privateKey.export({ type: 'pkcs8', format: 'pem' });

async function pack(root, options) {
  const { entries } = await collectBundle(programIn(root, options));
  const named = (kind) =>
    entries
      .filter((entry) => entry.kind === kind && entry.path.startsWith(root))
      .map(({ path }) => relative(root, path))
      .sort();
  return { entries, files: named('file'), leftOut: named('leftOut') };
}

const contents = [
  ['a PEM key', pem, true],
  ['a key with CRLF', pem.replaceAll('\n', '\r\n'), true],
  [
    'an encrypted key',
    privateKey.export({ type: 'sec1', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'x' }),
    true,
  ],
  ['a key in YAML', `key: |\n${pem.replace(/^/gm, '  ')}`, true],
  ['a key in JSON', JSON.stringify({ pem }), true],
  ['a PuTTY key', 'PuTTY-User-Key-File-3: ssh-ed25519\n', true],
  ['a public key', publicKey.export({ type: 'spki', format: 'pem' }), false],
  ['a template of a key', pem.replace(/\n[^-]+/, '\n{{ key }}\n'), false],
];
for (const [title, text, expected] of contents) {
  test(`${title} ${expected ? 'stays at home' : 'is packed'}`, () =>
    assert.equal(holdsPrivateKey(Buffer.from(text)), expected));
}

test('the hash follows the content and nothing else', async (t) => {
  const root = temporaryHome(t, { 'project/play.yml': emptyPlay, 'project/a': 'one' });
  const archive = async () => writeArchive(await collectBundle(programIn(root)));
  const first = await archive();
  utimesSync(join(root, 'project/a'), 1, 1);
  assert.deepEqual(await archive(), first);
  writeFileSync(join(root, 'project/a'), 'two');
  assert.notEqual((await archive()).name, first.name);
  const { entries } = readArchive(first.bytes, first.name);
  assert.equal(String(entries.find(({ path }) => path.endsWith('/project/a')).content), 'one');
  assert.throws(() => readArchive(gzipSync(gunzipSync(first.bytes).subarray(1)), first.name), /damaged/);
});

test('keys, passwords, .git and ignored files are left out', async (t) => {
  const root = temporaryHome(t, {
    'project/play.yml': emptyPlay,
    'project/notes.txt': pem,
    'project/word': 'open sesame\n',
    'project/ask.sh': '#!/bin/sh\necho open sesame\n',
    'project/.git/config': '',
    'project/.droverignore': '\ufeff*.iso\r\n/build/\r\n',
    'project/files/disk.iso': '',
    'project/build/a': '',
    key: pem,
  });
  symlinkSync('../key', join(root, 'project/link'));
  const { files, leftOut } = await pack(root, {
    settings: { vaultIdentityList: ['dev@ask.sh'] },
    vaultSecrets: [{ id: 'dev', password: Buffer.from('open sesame') }],
  });
  assert.deepEqual(files, ['project/.droverignore', 'project/play.yml']);
  const inProject = ['.git', 'ask.sh', 'build', 'files/disk.iso', 'notes.txt', 'word'];
  assert.deepEqual(leftOut, ['key', ...inProject.map((name) => `project/${name}`)]);
});

test('an embedded store in the project is left out, however its place is written', async (t) => {
  const root = temporaryHome(t, { 'project/play.yml': emptyPlay, 'project/state/drover/store/data.mdb': '' });
  for (const place of [{ DROVER_HOME: `${root}/project/state/drover/` }, { XDG_STATE_HOME: `${root}/project/state` }])
    assert.deepEqual((await pack(root, { env: { HOME: root, ...place } })).leftOut, ['project/state/drover/store']);
});

test('what the run needs from outside the project comes too, and no more', async (t) => {
  const needed = {
    'project/play.yml': `
- hosts: all
  vars: {key: "{{ lookup('file', '~/.ssh/id.pub') }}"}
  vars_files: [../common/vars.yml]
  roles: [web, acme.tools.base]
  tasks:
    - copy: {src: ROOT/artifacts/app.tar, dest: /srv}
`,
    '.ssh/id.pub': '',
    'artifacts/app.tar': '',
    'common/vars.yml': 'a: 1',
    'roles/web/tasks/main.yml': '[]',
    'collections/ansible_collections/acme/tools/roles/base/tasks/main.yml': '[]',
    'inventory/hosts': "[all:vars]\nansible_ssh_common_args='-F ROOT/ssh/config'\n",
    'inventory/group_vars/all.yml': '',
    'ssh/config': 'Include ROOT/ssh/*.conf\nIdentityFile ROOT/ssh/key\n',
    'ssh/more.conf': 'UserKnownHostsFile ~/ssh/known ROOT/ssh/known2\n',
    'ssh/known': '',
    'ssh/known2': '',
  };
  const root = temporaryHome(t, {
    ...needed,
    'ssh/key': pem,
    'inventory/other': '',
    '.aws/credentials': '',
    'collections/ansible_collections/acme/unused/roles/base/tasks/main.yml': '[]',
  });
  const settings = {
    inventory: [join(root, 'inventory/hosts'), 'h1,h2'],
    rolesPath: [join(root, 'roles')],
    collectionsPath: [join(root, 'collections')],
  };
  assert.deepEqual((await pack(root, { settings })).files, Object.keys(needed).sort());
});

test('a module behind a templated include is packed', async (t) => {
  const root = temporaryHome(t, {
    'project/play.yml': '- hosts: all\n  tasks:\n    - include_tasks: "{{ family }}.yml"\n',
    'project/debian.yml': '- acme.tools.used: {}\n',
    'collections/ansible_collections/acme/tools/plugins/modules/used.py': '#!/bin/sh\n',
    'collections/ansible_collections/acme/tools/plugins/modules/unused.py': '#!/bin/sh\n',
  });
  const { entries } = await pack(root, { settings: { collectionsPath: [join(root, 'collections')] } });
  const modules = entries.map(({ path }) => path).filter((path) => path.endsWith('.py'));
  assert.deepEqual(modules, ['/.drover/ansible/ansible_collections/acme/tools/plugins/modules/used.py']);
});

const synchronizing = (task: string) => ({ 'project/play.yml': `- {hosts: all, tasks: [${task}]}` });
for (const [title, files, expected] of [
  ['a task', synchronizing('{ansible.posix.synchronize: {src: a, dest: b}}'), true],
  ...[
    '- synchronize: src=a dest=b',
    '- {name: x, synchronize: {src: a, dest: b}}',
    '- local_action: "synchronize src=a dest=b"',
    '- action: {module: "ansible.posix.synchronize", src: a, dest: b}',
  ].map((task) => [task, { ...synchronizing('{include_tasks: "{{ x }}"}'), 'project/other.yml': task }, true]),
  [
    'a role whose name ends in vars',
    {
      ...synchronizing('{include_role: {name: env_vars}}'),
      'project/roles/env_vars/tasks/main.yml': '- include_tasks: "{{ os }}.yml"',
      'project/roles/env_vars/tasks/Debian.yml': '- synchronize: src=a dest=b',
    },
    true,
  ],
  ['a templated action', synchronizing(`{action: {module: "{{ 'synchronize' if fast else 'copy' }}"}}`), true],
  ['a templated include of others', synchronizing('{include_tasks: "{{ x }}"}'), false],
  ['no task', synchronizing('{ping: {}}'), false],
]) {
  test(`files' owners and times travel only for synchronize: ${title}`, async (t) => {
    const { originals } = await collectBundle(programIn(temporaryHome(t, files)));
    assert.equal(originals !== undefined, expected);
  });
}

test('from the home folder, a playbook takes no hidden files and an ad hoc task only its source', async (t) => {
  const root = temporaryHome(t, { 'play.yml': emptyPlay, motd: '', '.aws/credentials': '' });
  const playbook = await pack(root, { cwd: root, source: { playbooks: [join(root, 'play.yml')] } });
  assert.deepEqual(playbook.files, ['motd', 'play.yml']);
  const adHoc = await pack(root, {
    cwd: root,
    source: { adHoc: { pattern: 'all', module: 'copy', args: 'src=motd dest=/etc' } },
  });
  assert.deepEqual(adHoc.files, ['motd']);
});

test('a project over the limit is refused', async (t) => {
  const root = temporaryHome(t, { 'project/play.yml': emptyPlay, 'project/large': '' });
  truncateSync(join(root, 'project/large'), bundleLimits.bytes + 1);
  await assert.rejects(pack(root), { message: /project\/large it passes 200 MiB/, remedy: /\.droverignore/ });
});

for (const task of [
  '{fetch: {src: /a, dest: /srv/b}}',
  '{synchronize: {src: /a, dest: /srv/b, mode: pull}}',
  '{copy: {content: a, dest: /srv/b}, delegate_to: localhost}',
  '{copy: {content: a, dest: /srv/b}, delegate_to: "::1"}',
]) {
  test(`${task} is refused before the run`, async (t) => {
    const root = temporaryHome(t, { 'project/play.yml': `- hosts: all\n  tasks:\n    - ${task}\n` });
    await assert.rejects(pack(root), (error) => /play.yml:3:\d+: .* cannot keep \/srv\/b/.test(error.describe()));
  });
}

test('AWS credentials do not travel', () => {
  const kept = { STAGE: 'qa', AWS_REGION: 'eu-west-1' };
  const credentials = {
    AWS_SECRET_ACCESS_KEY: 's',
    AWS_SESSION_TOKEN: 't',
    AWS_CONTAINER_AUTHORIZATION_TOKEN: 'c',
    AWS_PROFILE: 'p',
  };
  assert.deepEqual(travellingEnvironment({ ...kept, ...credentials }), kept);
});

test('a pause that asks is refused for a user at a terminal, and a timed one is not', async (t) => {
  const pack = (args, isAtTerminal) => {
    const root = temporaryHome(t, { 'project/play.yml': `- hosts: all\n  tasks:\n    - pause: ${args}\n` });
    return collectBundle(programIn(root), undefined, { refusesPrompts: isAtTerminal });
  };
  for (const args of ['', 'prompt=Sure?']) await assert.rejects(pack(args, true), /cannot wait for your answer/);
  assert.ok(await pack('{prompt: Wait, seconds: 1}', true));
  assert.ok(await pack('prompt=Sure?', false));
});
