import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { sh } from '../../shared/transport/script.ts';
import { localTarget } from '../support/local-target.ts';
import { runModule } from '../support/module-context.ts';

const folder = mkdtempSync(join(tmpdir(), 'drover-command-'));
const jobs = join(folder, 'jobs');
let local;
before(async () => {
  local = await localTarget({ environment: new Map(Object.entries({ COLOUR: 'dark blue', HOME: folder })) });
  writeFileSync(join(folder, 'a b.done'), '');
  writeFileSync(join(folder, 'bare'), 'echo ran\n', { mode: 0o755 });
  writeFileSync(join(folder, 'marked'), '#!/bin/sh\necho ran\n', { mode: 0o755 });
  symlinkSync('/bin/sh', join(folder, 'sh'));
  writeFileSync(join(folder, 'show.sh'), '#!/bin/sh\nprintf "[%s]" "$@" "$PWD"\necho\necho err >&2\nexit ${1:+0}\n');
});
after(async () => {
  await local.close();
  rmSync(folder, { recursive: true });
});

const run = (name, args, options = {}) =>
  runModule(name, args, { target: local.target, folder, variables: { ansible_async_dir: jobs }, ...options });
const pick = (result, wanted) => Object.fromEntries(Object.keys(wanted).map((key) => [key, result[key]]));

const cases = [
  ['knows quotes but no operators', 'command', { cmd: `printf [%s] "a b" * | ''` }, { stdout: '[a b][*][|][]' }],
  [
    'expands the environment',
    'command',
    { cmd: 'echo $COLOUR ${COLOUR}ish ~/x' },
    { stdout: `dark blue dark blueish ${folder}/x` },
  ],
  [
    'leaves other names alone',
    'command',
    { cmd: 'echo $NOPE ${NOPE} $IFS $PPID ~nobody-here' },
    { stdout: '$NOPE ${NOPE} $IFS $PPID ~nobody-here' },
  ],
  [
    'runs no substitution',
    'command',
    { argv: ['echo', '$(id) `id` ${A:-$(id)}', 7] },
    { stdout: '$(id) `id` ${A:-$(id)} 7' },
  ],
  ['can keep variables', 'command', { cmd: 'echo $COLOUR', expand_argument_vars: false }, { stdout: '$COLOUR' }],
  [
    'reports a missing program',
    'command',
    { cmd: "no-such a 'b c'" },
    { rc: 2, cmd: "no-such a 'b c'", failed: true, changed: false, stderr: '' },
  ],
  ['runs no text without #!', 'command', { cmd: '~/bare' }, { rc: 8, failed: true, changed: false, stdout: '' }],
  ['runs a script by its path', 'command', { cmd: './marked', chdir: folder }, { rc: 0, stdout: 'ran' }],
  ['runs a binary by its path', 'command', { cmd: '~/sh -c "cat"', stdin: 'in' }, { rc: 0, stdout: 'in' }],
  ['runs no shell builtin', 'command', { cmd: 'exit 0' }, { rc: 2 }],
  ['reports a file it may not run', 'command', { cmd: '/etc/passwd' }, { rc: 13, msg: 'Error executing command.' }],
  [
    'reports an open quote',
    'command',
    { cmd: 'echo "a' },
    { failed: true, msg: 'Task failed: Module failed: No closing quotation' },
  ],
  ['adds a newline to stdin', 'command', { cmd: 'wc -c', stdin: 'abc' }, { stdout: '4' }],
  ['can leave stdin as it is', 'command', { cmd: 'wc -c', stdin: 'abc', stdin_add_newline: 'no' }, { stdout: '3' }],
  ['changes folder', 'command', { cmd: 'pwd', chdir: '~' }, { stdout: folder }],
  [
    'stops at a missing folder',
    'command',
    { cmd: 'pwd', chdir: '/no/such' },
    { failed: true, rc: null, changed: false },
  ],
  [
    'honours a glob in creates',
    'command',
    { cmd: 'false', chdir: folder, creates: 'a *.done' },
    { changed: false, rc: 0, stdout: 'skipped, since a *.done exists' },
  ],
  ['runs when creates matches nothing', 'command', { cmd: 'true', creates: '~/*.none' }, { changed: true }],
  [
    'honours removes',
    'command',
    { cmd: 'false', removes: '~/none' },
    { msg: `Did not run command since '${folder}/none' does not exist` },
  ],
  [
    'keeps both streams',
    'shell',
    { cmd: 'printf "a\\r\\nb\\n\\n"; echo e >&2; exit 3' },
    { rc: 3, failed: true, changed: true, stdout: 'a\r\nb', stdout_lines: ['a', 'b'], stderr: 'e' },
  ],
  [
    'can keep line ends',
    'shell',
    { cmd: 'echo a; echo', strip_empty_ends: false },
    { stdout: 'a\n\n', stdout_lines: ['a', ''] },
  ],
  ['gives a signal as a negative status', 'shell', { cmd: 'echo e >&2; kill -TERM $$' }, { rc: -15, stderr: 'e' }],
  ['tells a high status from a signal', 'shell', { cmd: 'exit 143' }, { rc: 143 }],
  ['keeps status 127', 'shell', { cmd: 'exit 127' }, { rc: 127, changed: true }],
  ['quotes argv', 'shell', { argv: ['echo', 'a  $b'] }, { stdout: 'a  $b' }],
  ['takes another shell', 'shell', { cmd: 'echo $0', executable: '/bin/bash' }, { stdout: '/bin/bash' }],
  ['refuses output that is not UTF-8', 'shell', { cmd: "printf '\\377'" }, { failed: true, stdout: undefined }],
  ['accepts astral characters', 'shell', { cmd: 'echo 💀' }, { stdout: '💀' }],
  ['leaves output whole', 'raw', { _raw_params: 'echo a; exit 2' }, { rc: 2, failed: true, stdout: 'a\n' }],
  [
    'passes its line to the shell',
    'script',
    { cmd: 'show.sh "a  b" $COLOUR', chdir: '/' },
    { stdout: '[a  b][dark][blue][/]\n', changed: true },
  ],
  ['honours creates', 'script', { cmd: 'show.sh', creates: '/etc' }, { skipped: true, changed: false }],
  ['honours removes', 'script', { cmd: 'show.sh', removes: '/no/such' }, { skipped: true }],
  ['answers', 'ping', { data: 'hi' }, { ping: 'hi', changed: false }],
];
for (const [title, name, args, wanted] of cases) {
  test(`${name} ${title}`, async () => assert.deepEqual(pick(await run(name, args), wanted), wanted));
}

const checkCases = [
  ['shell', { cmd: 'touch ~/never' }, { skipped: true, changed: false }],
  ['shell', { cmd: 'touch ~/never', creates: '~/never' }, { skipped: undefined, changed: true }],
  [
    'shell',
    { cmd: 'touch ~/never', creates: '/etc' },
    { changed: false, msg: "Would not run command since '/etc' exists" },
  ],
  ['raw', { _raw_params: 'touch ~/never' }, { skipped: true }],
  ['script', { cmd: 'show.sh > ~/never', creates: '~/never' }, { changed: true }],
];
for (const [name, args, wanted] of checkCases) {
  test(`${name} ${JSON.stringify(args)} runs nothing in check mode`, async () => {
    assert.deepEqual(pick(await run(name, args, { checkMode: true }), wanted), wanted);
    assert.equal(existsSync(join(folder, 'never')), false);
  });
}

test('raw over SSH answers as a terminal would', async () => {
  const target = { isLocal: false, change: (script) => local.target.change(script) };
  assert.equal((await run('raw', { _raw_params: 'echo a; echo b >&2' }, { target })).stdout, 'a\r\nb\r\n');
  for (const without of [{ settings: { sshUseTty: false } }, { variables: { ansible_ssh_use_tty: 'no' } }]) {
    const { stdout, stderr } = await run('raw', { _raw_params: 'echo a; echo b >&2' }, { target, ...without });
    assert.deepEqual([stdout, stderr], ['a\n', 'b\n']);
  }
});

test('any argument without a known variable arrives as written', async () => {
  const word = fc
    .string({ unit: fc.constantFrom(...'az \'"\\`${}()*~/\n;é') })
    .filter((text) => !/^~(\/|$)/.test(text));
  const arrives = fc.asyncProperty(word, async (text) => {
    assert.equal((await run('command', { argv: ['printf', '[%s]', text] })).stdout, `[${text}]`);
  });
  await fc.assert(arrives, { seed: 1, numRuns: 150 });
});

async function until(condition) {
  for (let tries = 0; tries < 400; tries++) {
    const result = await condition();
    if (result) return result;
    await setTimeout(50);
  }
  assert.fail('It never happened.');
}

test('a job outlives its run, and is collected and cleaned up', async () => {
  const other = await localTarget();
  const args = { cmd: `until [ -e ${folder}/go ]; do sleep 0.05; done; cat; echo e >&2; exit 4`, stdin: 'late' };
  const { ansible_job_id: jid, finished } = await run('shell', args, { target: other.target, asyncSeconds: 30 });
  await other.close();
  assert.deepEqual([finished, (await run('async_status', { jid })).finished], [false, false]);
  writeFileSync(join(folder, 'go'), '');
  await until(async () => (await run('async_status', { jid })).finished);
  const wanted = { rc: 4, stdout: 'late', stderr: 'e', failed: true, changed: true, cmd: args.cmd };
  assert.deepEqual(pick(await run('async_status', { jid }), wanted), wanted);
  await run('async_status', { jid, mode: 'cleanup' });
  await until(() => readdirSync(jobs).length === 0);
  assert.equal((await run('async_status', { jid })).msg, 'could not find job');
});

test('a job and its children are killed at its limit, which leaves a short one time to start', async () => {
  const file = join(folder, 'child');
  await run('shell', { cmd: `sleep 2; sleep 60 & echo $! >${file}; wait` }, { asyncSeconds: 1 });
  const pid = await until(() => existsSync(file) && readFileSync(file, 'utf8').trim());
  await until(async () => /^Z?$/.test((await run('shell', { cmd: `cut -d' ' -f3 /proc/${pid}/stat` })).stdout));
});

test('a signal gives a negative status where the shell is bash', async () => {
  const inBash = (script) => sh`exec bash --posix -c ${`true | (${script.text})`}`;
  const target = { ...local.target, change: (script, options) => local.target.change(inBash(script), options) };
  const statuses = [];
  for (const [name, cmd] of [
    ['shell', 'kill -TERM $$'],
    ['shell', 'exit 143'],
    ['shell', 'exit 127'],
    ['command', `sh -c 'kill -KILL $$'`],
    ['command', 'true'],
  ]) {
    statuses.push((await run(name, { cmd }, { target })).rc);
  }
  assert.deepEqual(statuses, [-15, 143, 127, -9, 0]);
});
