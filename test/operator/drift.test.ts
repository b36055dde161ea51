import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { drift, listRuns, runPlaybook } from '../../library/index.ts';
import { project } from '../support/cli.ts';
import { jsonOf, localProject, play, playbook } from './support.ts';

const tasks = `- name: Guard
  assert: {that: "(playbook_dir ~ '/' ~ inventory_hostname ~ '.broken') is not exists"}
- name: Config
  copy: {content: "host {{ inventory_hostname }} <b>\\n", dest: "{{ inventory_hostname }}.conf"}
  tags: config
  notify: Restart
- name: Folders
  file: {path: "{{ inventory_hostname }}-{{ item }}", state: directory}
  loop: [a, b]`;
const keywords = '  handlers: [{name: Restart, debug: {}, changed_when: true}]\n';

function fleet() {
  const made = localProject('web[1:3]', tasks, { keywords });
  const place = { cwd: made.cwd, env: { HOME: made.home, PATH: process.env.PATH } };
  const run = async (options = {}) =>
    (await runPlaybook('play.yml', { ...place, inventory: 'hosts', diff: true, ...options }).result).id;
  const open = async () =>
    (await drift(place)).differences.flatMap(({ task, since }) =>
      since.map(({ run, hosts }) => [task, run, hosts.sort().join()]),
    );
  return { ...made, place, run, open, check: (options = {}) => run({ check: true, ...options }) };
}

test('drift says which hosts differ, where, since when, and what was mended', async () => {
  const { drover, write, run, check, open, place, cwd } = fleet();
  assert.match((await drover(['drift'])).stderr, /no finished check runs/);
  await run();
  await check();
  assert.deepEqual(await drover(['drift']).then(({ status, stdout }) => [status, stdout.split('\n')[0]]), [
    0,
    'No drift found on 3 hosts',
  ]);
  write('web1.conf', 'edited\n');
  const first = await check();
  write('web2.conf', 'edited\n');
  write('play.yml', `# moved\n${play(tasks, keywords)}`);
  const second = await check();
  assert.deepEqual(await open(), [
    ['Config', first, 'web1'],
    ['Config', second, 'web2'],
  ]);
  const { status, stdout } = await drover(['drift', '--html', 'drift.html']);
  assert.equal(status, 2);
  assert.match(
    stdout,
    /^2 of 3 hosts differ\n[\s\S]*Config \(play.yml:9\) on 2 hosts\n {2}since .*: web1\n {2}since .*: web2\n[\s\S]*-edited\n\+host <host> <b>/,
  );
  const page = readFileSync(join(cwd, 'drift.html'), 'utf8');
  assert.deepEqual(
    page.match(/(?<=<tr><th scope="row"[^>]*>).*/g).map((row) => row.replace(/<.*?>/g, '')),
    ['web1·≠≠', 'web2··≠', 'web3···'],
  );
  assert.ok(!page.includes('<b>'));
  assert.deepEqual((await jsonOf(drover, ['drift', '--host', 'web2'])).hosts, {
    checked: 1,
    differing: 1,
    unchecked: 0,
  });

  const mending = await run({ limit: 'web1' });
  const { mended } = await drift(place);
  assert.deepEqual(
    mended.map(({ task, run, hosts }) => [task, run, hosts]),
    [['Config', mending, ['web1']]],
  );
  write('web1.conf', 'again\n');
  const third = await check();
  assert.deepEqual(await open(), [
    ['Config', second, 'web2'],
    ['Config', third, 'web1'],
  ]);
});

test('only a run that came to the task on that host ends a difference', async () => {
  const { drover, write, run, check, open, place, shell } = fleet();
  const first = await check({ limit: 'web1' });
  const both = [
    ['Config', first, 'web1'],
    ['Folders', first, 'web1'],
  ];
  assert.deepEqual((await drift(place)).differences[1].items, ['a', 'b']);
  await run({ limit: 'web2' });
  await check({ limit: 'web1', tags: ['config'] });
  write('other', 'web1 ansible_connection=local');
  write('empty.yml', play('- debug:'));
  await drover(['playbook', '-i', 'hosts', 'empty.yml', '-l', 'web1', '--check']);
  write('web1.broken', '');
  await run({ limit: 'web1' });
  await check({ limit: 'web1' });
  assert.deepEqual(await open(), both);
  await shell('rm web1.broken');
  await run({ inventory: 'other' });
  assert.deepEqual(await open(), both);
  await run({ limit: 'web1' });
  assert.deepEqual([await open(), (await drover(['drift'])).status], [[], 4]);

  await check({ limit: 'web3' });
  write('play.yml', play('- debug:'));
  await check();
  assert.equal((await drift(place)).verdict, 'equal');
});

test('a task stays the same when variables change its name, and namesakes stay apart', async () => {
  const { write, run, check, open, place, shell } = fleet();
  const copy = (name, file) => `- name: ${name}\n  copy: {content: x, dest: "{{ inventory_hostname }}.${file}"}\n`;
  const copies =
    copy('For {{ inventory_hostname }}', 'own') + copy('Same', 'one') + copy('Same', 'two') + copy('', 'x');
  write('play.yml', play(copies));
  await run();
  await shell('rm web2.own web1.one web3.x');
  const first = await check();
  await shell('mv web1.two web1.one');
  await check({ limit: 'web2' });
  write('play.yml', `# moved\n${play(copies)}`);
  await check({ limit: 'web2' });
  const latest = await check();
  assert.deepEqual(await open(), [
    ['For web1', first, 'web2'],
    ['copy', first, 'web3'],
    ['Same', latest, 'web1'],
  ]);
  await run({ limit: 'web2,web3' });
  assert.deepEqual([await open(), (await drift(place)).mended[0].hosts], [[['Same', latest, 'web1']], ['web2']]);
});

test('a real run mends nothing with a task that is always in check mode', async () => {
  const { write, run, check, open } = fleet();
  const tasks = [{ name: 'Audit', copy: { content: 'x', dest: '{{ playbook_dir }}/audited' }, check_mode: true }];
  write('play.yml', JSON.stringify([{ hosts: 'web1', gather_facts: false, tasks }]));
  const first = await check();
  await run();
  assert.deepEqual(await open(), [['Audit', first, 'web1']]);
});

test('drift reads a manifest, and a stack whose hosts are split', async () => {
  const { shell, cwd, write } = localProject(
    'web[1:3]',
    '- {name: Odd, debug: {}, changed_when: "inventory_hostname != \'web2\'"}',
  );
  write('site.pp', `file { '${cwd}/made': content => "new\\n" }`);
  const script = `{ drover ${playbook.join(' ')} --check; drover apply site.pp -i hosts -l web2 --noop; } >&2; drover drift --json`;
  const { stdout, stderr } = await shell(script, { stack: ['--hosts-per-executor', '1'] });
  const [odd, catalog] = JSON.parse(stdout).differences;
  assert.deepEqual(
    [odd.file, odd.hosts.sort(), catalog.hosts],
    [join(cwd, 'play.yml'), ['web1', 'web3'], ['web2']],
    stderr,
  );
  assert.match(catalog.items.join(), /File\[.*made\]/);
});

test("the history names the project's commit and the extra variables, but not their values", async () => {
  const { drover, shell, write, cwd, home } = project({ 'play.yml': '- {hosts: localhost, gather_facts: false}' });
  const latest = async (...more) => {
    await drover(['playbook', 'play.yml', ...more]);
    return (await listRuns({ cwd, env: { HOME: home } }))[0];
  };
  assert.equal((await latest()).revision, undefined);
  const made = await shell(
    'git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm first; git rev-parse HEAD',
  );
  const commit = made.stdout.trim();
  assert.deepEqual((await latest()).revision, { commit, modified: false, untracked: false });
  write('play.yml', '- {hosts: localhost, gather_facts: no}');
  write('more.yml', 'region: FAKE-west');
  const { revision, extraVariables } = await latest('-e', 'token=FAKE-a FAKE-b', '-e', '@more.yml');
  assert.deepEqual([revision, extraVariables], [{ commit, modified: true, untracked: true }, ['token', 'region']]);
  const { stdout } = await shell('drover show; drover runs; drover report --html r.html; cat r.html');
  assert.match(
    stdout,
    new RegExp(
      `Commit ${commit.slice(0, 12)} \\(modified\\)\nExtra variables: token, region\n[^]*${commit.slice(0, 7)}\\+`,
    ),
  );
  assert.doesNotMatch(stdout, /FAKE/);
});
