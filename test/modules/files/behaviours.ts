import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Script, sh } from '../../../shared/transport/script.ts';

const tree =
  'mkdir -p site/css site/empty; echo a >site/a; echo b >site/css/b; chmod 750 site/css/b; ln -s a site/link';
const list = (folder) => `cd ${folder}; find . -mindepth 1 -printf '%P %y %m\\n' | LC_ALL=C sort`;

/** Each is predicted by check mode, made once, and then found done. */
const changes = [
  [
    'file makes nested folders',
    '',
    'file',
    { path: '$D/a/b', state: 'directory', mode: '0710' },
    'stat -c %a a a/b',
    '710\n710\n',
  ],
  [
    'file clears a set-group bit',
    'mkdir a; chmod 2755 a',
    'file',
    { path: '$D/a', mode: '0755' },
    'stat -c %a a',
    '755\n',
  ],
  [
    'file recurses with X',
    `${tree}; chmod 700 site/css`,
    'file',
    { path: '$D/site', recurse: true, mode: 'u=rwX,g=rX,o=' },
    list('site'),
    'a f 640\ncss d 750\ncss/b f 750\nempty d 750\nlink l 777\n',
  ],
  [
    'file removes a link, not its folder',
    'mkdir a; touch a/x; ln -s a l',
    'file',
    { path: '$D/l', state: 'absent' },
    'ls . a',
    '.:\na\n\na:\nx\n',
  ],
  [
    'file repoints a link to a folder',
    'mkdir a b; ln -s a l',
    'file',
    { path: '$D/l', src: 'b', state: 'link' },
    'readlink l; ls -A a',
    'b\n',
  ],
  ['file removes a link that leads into itself', 'ln -s a/b a', 'file', { path: '$D/a', state: 'absent' }, 'ls', ''],
  [
    'lineinfile creates what a chain of dangling links leads to',
    'mkdir d; ln -s d/l l; ln -s new d/l',
    'lineinfile',
    { path: '$D/l', line: 'a', create: true },
    'cat d/new; readlink l d/l',
    'a\nd/l\nnew\n',
  ],
  ['file makes a hard link', 'touch a', 'file', { path: '$D/h', src: '$D/a', state: 'hard' }, 'stat -c %h a', '2\n'],
  [
    'file sets a time',
    'touch a',
    'file',
    { path: '$D/a', modification_time: '202001020304.05' },
    'date -r a +%FT%T',
    '2020-01-02T03:04:05\n',
  ],
  [
    'copy keeps the old mode',
    'echo old >a; chmod 604 a',
    'copy',
    { dest: '$D/a', content: 'new' },
    'cat a; stat -c %a a; ls -A',
    'new604\na\n',
  ],
  [
    'copy writes a mapping as JSON',
    '',
    'copy',
    { dest: '$D/a', content: { a: [1, null] } },
    'cat a',
    '{"a": [1, null]}',
  ],
  ['copy replaces a link', 'echo old >a; ln -s a l', 'copy', { dest: '$D/l', content: 'new' }, 'cat a l', 'old\nnew'],
  [
    'copy follows a link',
    'echo old >a; ln -s a l',
    'copy',
    { dest: '$D/l', content: 'new', follow: true },
    'cat a; readlink l',
    'newa\n',
  ],
  [
    'copy makes the folder that a slash asks for',
    'echo a >a',
    'copy',
    { src: 'a', dest: '$D/x/y/', directory_mode: '0700' },
    list('x'),
    'y d 700\ny/a f 644\n',
  ],
  [
    'copy sends a folder',
    tree,
    'copy',
    { src: 'site/', dest: '$D/out', mode: 'preserve', local_follow: false },
    list('out'),
    'a f 644\ncss d 755\ncss/b f 750\nempty d 755\nlink l 777\n',
  ],
  [
    'copy mends a folder and keeps its modes',
    `${tree}; cp -rL site out; echo x >out/a; echo y >out/css/b; chmod 600 out/a`,
    'copy',
    { src: 'site/', dest: '$D/out' },
    'cat out/a out/css/b; stat -c %a out/a out/css/b',
    'a\nb\n600\n750\n',
  ],
  [
    'copy duplicates a folder on the host',
    tree,
    'copy',
    { src: '$D/site/', dest: '$D/out', remote_src: true },
    list('out'),
    'a f 644\ncss d 755\ncss/b f 750\nempty d 755\nlink l 777\n',
  ],
  [
    'copy keeps a set-id bit on the host',
    'mkdir a; touch a/x; chmod 4755 a/x',
    'copy',
    { src: '$D/a/', dest: '$D/b', remote_src: true },
    list('b'),
    'x f 4755\n',
  ],
  [
    'lineinfile replaces the last match',
    "printf 'a=1\\na=2\\nb' >f",
    'lineinfile',
    { path: '$D/f', regexp: '^a=', line: 'a=3' },
    'cat f',
    'a=1\na=3\nb',
  ],
  [
    'lineinfile ends the last line before it adds one',
    'printf a >f',
    'lineinfile',
    { path: '$D/f', insertafter: '^a', line: 'b' },
    'cat f',
    'a\nb\n',
  ],
  [
    'lineinfile keeps bytes that are not UTF-8',
    "printf '\\377\\000\\n' >f",
    'lineinfile',
    { path: '$D/f', line: 'b' },
    'od -An -tx1 f',
    ' ff 00 0a 62 0a\n',
  ],
  [
    'lineinfile writes Latin-1',
    'touch f',
    'lineinfile',
    { path: '$D/f', line: 'é', encoding: 'latin-1' },
    'od -An -tx1 f',
    ' e9 0a\n',
  ],
  [
    'lineinfile creates folders',
    '',
    'lineinfile',
    { path: '$D/a/f', line: 'b', create: true, mode: '0600' },
    list('a'),
    'f f 600\n',
  ],
  [
    'blockinfile replaces its block',
    "printf 'a\\n#BEGIN\\nx\\n#END\\nb\\n' >f",
    'blockinfile',
    { path: '$D/f', marker: '#{mark}', block: 'y' },
    'cat f',
    'a\n#BEGIN\ny\n#END\nb\n',
  ],
  [
    'replace stays between after and before',
    "echo 'x [ x ] x' >f",
    'replace',
    { path: '$D/f', after: '\\[', before: '\\]', regexp: 'x', replace: 'y' },
    'cat f',
    'x [ y ] x\n',
  ],
  [
    'ini_file revives a comment and drops the rest',
    "printf '[s]\\n;a=0\\na=1\\n[t]\\na=1\\n' >f",
    'community.general.ini_file',
    { path: '$D/f', section: 's', option: 'a', value: '2' },
    'cat f',
    '[s]\na = 2\n[t]\na=1\n',
  ],
  [
    'assemble joins fragments in order',
    'mkdir p; printf b >p/2; printf a >p/1; echo c >p/.3',
    'assemble',
    { src: '$D/p', dest: '$D/f', delimiter: '--', ignore_hidden: true },
    'cat f',
    'a\n--\nb',
  ],
  [
    'unarchive unpacks a zip file',
    "mkdir out; printf 'UEsDBBQAAAAAAAAAIVAHoerdAgAAAAIAAAABAAAAYWEKUEsBAhQDFAAAAAAAAAAhUAeh6t0CAAAAAgAAAAEAAAAAAAAAAAAAAKSBAAAAAGFQSwUGAAAAAAEAAQAvAAAAIQAAAAAA' | base64 -d >a.zip",
    'unarchive',
    { src: 'a.zip', dest: '$D/out', mode: '0600' },
    'cat out/a; stat -c %a out/a',
    'a\n600\n',
  ],
];

/** Each fails with this message, and leaves everything as it was. */
const refusals = [
  [
    'a failed validation',
    'echo old >a',
    'copy',
    { dest: '$D/a', content: 'new', validate: 'grep -q old %s' },
    /^failed to validate$/,
  ],
  [
    'a validation without %s',
    'echo old >a',
    'lineinfile',
    { path: '$D/a', line: 'x', validate: 'true' },
    /must contain %s/,
  ],
  [
    'to validate for an unknown owner',
    '',
    'copy',
    { dest: '$D/a', content: 'new', owner: 'no-such-user', validate: 'true %s' },
    /failed to look up user no-such-user/,
  ],
  [
    'an unknown group',
    'touch a',
    'file',
    { path: '$D/a', group: 'no-such-group' },
    /failed to look up group no-such-group/,
  ],
  ['a bad mode', '', 'copy', { dest: '$D/a', content: 'new', mode: 'u=q' }, /octal or symbolic/],
  ['a missing folder', '', 'copy', { dest: '$D/no/a', content: 'new' }, /Destination directory .* does not exist/],
  ['a wrong checksum', '', 'copy', { dest: '$D/a', content: 'new', checksum: 'abc' }, /expected checksum/],
  [
    'a link over a full folder',
    'mkdir a; touch a/x',
    'file',
    { path: '$D/a', src: 'x', state: 'link', force: true },
    /not empty/,
  ],
  ['a bad pattern', 'touch a', 'replace', { path: '$D/a', regexp: '(' }, /Unable to process replace/],
  ['a path through a file', 'touch a', 'stat', { path: '$D/a/b' }, /^Not a directory$/],
  ['a file that is no archive', 'echo text >a', 'unarchive', { src: 'a', dest: '$D' }, /Failed to find handler/],
  ['a fetch that leaves its folder', 'touch a', 'fetch', { src: '/../..$D/a', dest: 'out' }, /directory traversal/],
];

const awkwardNames = [
  '-',
  '-rf',
  'a b ',
  'line\nbreak',
  'end\n',
  `it's "x"`,
  '*',
  '`id`;$(id)',
  'back\\slash %s',
  '日本',
  'n'.repeat(200),
];

export function testFileModules(sandbox) {
  for (const [title, setup, module, args, probe, expected] of changes) {
    test(title, async () => {
      const { run, shell, state } = sandbox(`umask 022; ${setup}`);
      const before = state();
      const predicted = await run(module, args, { checkMode: true, diffMode: true });
      assert.equal(predicted.changed, true, predicted.msg);
      assert.equal(state(), before);
      const made = await run(module, args);
      assert.equal(made.changed, true, made.msg);
      assert.equal(shell(probe), expected);
      const again = await run(module, args);
      assert.deepEqual([again.changed, again.failed], [false, undefined], again.msg);
    });
  }

  for (const [title, setup, module, args, message] of refusals) {
    test(`${module} refuses ${title}`, async () => {
      const { run, state } = sandbox(setup);
      const before = state();
      const result = await run(module, args);
      assert.equal(result.failed, true);
      assert.match(result.msg, message);
      assert.equal(state(), before);
    });
  }

  test('any name is only a name', async () => {
    const { run, shell, folder } = sandbox('mkdir in');
    for (const name of awkwardNames) writeFileSync(join(folder, 'in', name), name);
    assert.equal((await run('copy', { src: 'in/', dest: '$D/out' })).changed, true);
    assert.equal((await run('copy', { src: 'in/', dest: '$D/out' })).changed, false);
    shell('diff -r in out');
    const found = await run('find', { paths: '$D/out', get_checksum: true });
    assert.deepEqual(
      found.files.map(({ path }) => path).sort(),
      awkwardNames.map((name) => join(folder, 'out', name)).sort(),
    );
    for (const { path, checksum } of found.files) {
      assert.equal((await run('stat', { path })).stat.checksum, checksum);
      assert.equal((await run('lineinfile', { path, line: 'more', backup: true })).changed, true);
      assert.match(readFileSync(path, 'utf8'), /\nmore\n$/);
    }
  });

  test('any bytes go there and back', async () => {
    const { run, folder } = sandbox();
    const bytes = Buffer.from(Array.from({ length: 700_000 }, (_, index) => (index * 7) % 256));
    writeFileSync(join(folder, 'source'), bytes);
    await run('copy', { src: 'source', dest: '$D/copy' });
    assert.equal((await run('slurp', { src: '$D/copy' })).content, bytes.toString('base64'));
    assert.equal((await run('fetch', { src: '$D/copy', dest: 'back', flat: true })).changed, true);
    assert.deepEqual(readFileSync(join(folder, 'back')), bytes);
    assert.equal((await run('fetch', { src: '$D/copy', dest: 'back', flat: true })).changed, false);
  });

  test('stat describes a link and its target', async () => {
    const { run, folder } = sandbox('printf abc >a; chmod 640 a; touch -d @1600000000 a; ln -s a l');
    const link = (await run('stat', { path: '$D/l' })).stat;
    assert.deepEqual(
      [link.islnk, link.lnk_target, link.lnk_source, link.checksum],
      [true, 'a', join(folder, 'a'), undefined],
    );
    const { mode, size, mtime, checksum } = (
      await run('stat', { path: '$D/l', follow: true, checksum_algorithm: 'md5' })
    ).stat;
    assert.deepEqual([mode, size, mtime, checksum], ['0640', 3, 1_600_000_000, '900150983cd24fb0d6963f7d28e17f72']);
  });

  test('find selects by name, depth, age, size and content', async () => {
    const { run, folder } = sandbox(
      'mkdir -p d/e; echo ERROR >a.log; seq 999 >d/b.log; touch -d @1 d/e/c.txt .h; ln -s .. d/up',
    );
    const selections = [
      [{}, ['a.log']],
      [{ hidden: true }, ['.h', 'a.log']],
      [{ recurse: true, depth: 2 }, ['a.log', 'd/b.log']],
      [{ recurse: true, follow: true, patterns: '*.txt' }, ['d/e/c.txt']],
      [{ recurse: true, age: '1w' }, ['d/e/c.txt']],
      [{ recurse: true, size: '1k' }, ['d/b.log']],
      [{ recurse: true, contains: 'ERR' }, ['a.log']],
      [{ recurse: true, file_type: 'link' }, ['d/up']],
    ];
    for (const [args, names] of selections) {
      const { files } = await run('find', { paths: '$D', ...args });
      assert.deepEqual(files.map(({ path }) => path.slice(folder.length + 1)).sort(), names, JSON.stringify(args));
    }
    const odd = await run('find', { paths: ['', ...['a.log', 'none', 'd/e'].map((name) => join(folder, name))] });
    assert.deepEqual([odd.matched, Object.keys(odd.skipped_paths).length], [1, 3]);
  });

  test('unarchive unpacks a tarball once, and repairs it', async () => {
    const { run, shell } = sandbox(`${tree}; tar czf a.tgz site; mkdir out`);
    const unpack = () => run('unarchive', { src: 'a.tgz', dest: '$D/out', list_files: true });
    assert.ok((await unpack()).files.includes('site/css/b'));
    assert.equal((await unpack()).changed, false);
    shell('echo damaged >out/site/a');
    assert.equal((await unpack()).changed, true);
    shell('diff -r site out/site');
  });

  test('tempfile makes a private file', async () => {
    const { run } = sandbox();
    const { path, mode } = await run('tempfile', { path: '$D', suffix: '.x' });
    assert.match(path, /\/ansible\.\w{8}\.x$/);
    assert.equal(mode, '0600');
  });

  for (const [module, args, field = 'backup_file'] of [
    ['copy', { content: 'new' }],
    ['copy', { src: '$D/parts/one', remote_src: true }],
    ['assemble', { src: '$D/parts' }],
    ['replace', { regexp: 'old', replace: 'new' }],
    ['lineinfile', { line: 'new' }, 'backup'],
  ]) {
    test(`${module} with ${Object.keys(args)} names its backup`, async () => {
      const { run, folder } = sandbox('printf old >a; mkdir parts; printf new >parts/one');
      const result = await run(module, { dest: '$D/a', backup: true, ...args });
      assert.equal(readFileSync(result[field].replace('$D', folder), 'utf8'), 'old');
    });
  }

  test('backups made within one second are all kept', async () => {
    const { run, shell } = sandbox('printf 0 >a');
    for (const content of ['1', '2', '3']) await run('copy', { dest: '$D/a', content, backup: true });
    assert.equal([...shell('cat a.*~')].sort().join(''), '012');
  });

  for (const [title, setup, mode] of [
    ['a new file', '', '0640'],
    ['a private file', 'echo old >a; chmod 640 a', undefined],
    ['a public file that becomes private', 'echo old >a; chmod 644 a', '0640'],
  ]) {
    test(`the content for ${title} is never open to others`, async () => {
      const { run, shell, target, folder } = sandbox(setup);
      // Each program looks, before it runs, for a staged file or folder that others may read or enter.
      const look = sh`find ${folder} -name '.drover-*' \\( -perm -004 -o -perm -001 \\) >>${folder}/seen`;
      const spies = ['cp', 'chmod', 'mv'].map(
        (name) => sh`${Script.verbatim(name)}() { ${look}; command ${name} "$@"; }`,
      );
      const change = (script, options) => target.change(Script.lines([...spies, script]), options);
      await run('copy', { dest: '$D/a', content: 'secret', mode }, { target: { ...target, change } });
      assert.equal(shell('cat seen a; stat -c %a a; ls -A'), 'secret640\na\nseen\n');
    });
  }

  test('a file that will be public is never open to writers whom a default access list names', async () => {
    const { run, shell, target, folder } = sandbox('setfacl -dm o::rw .');
    const spy = sh`chmod() { find ${folder} -name '.drover-*' -perm -002 >>${folder}/seen; command chmod "$@"; }`;
    const change = (script, options) => target.change(Script.lines([spy, script]), options);
    await run('copy', { dest: '$D/a', content: 'new', mode: '0644' }, { target: { ...target, change } });
    assert.equal(shell('cat seen a; stat -c %a a'), 'new644\n');
  });

  test('new content waits in a folder that only we can enter', async () => {
    const { run, shell } = sandbox(`echo old >a; echo '/usr/bin/stat -c %a "$(dirname "$1")" >"$0.seen"' >look`);
    await run('copy', { dest: '$D/a', content: 'secret', mode: '0600', validate: 'sh $D/look %s' });
    assert.equal(shell('cat look.seen'), '700\n');
  });
}
