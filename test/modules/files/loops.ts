import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';

const tooLong = 'n'.repeat(300);
const outcomes = (results) => results.map(({ changed, failed }) => (failed ? 'failed' : changed));
const folders = (...names) => names.map((name) => ({ path: `$D/${name}`, state: 'directory', mode: '0750' }));
const links = (src, ...names) => names.map((name) => ({ path: `$D/${name}`, src, state: 'link' }));
const copies = (...names) => names.map((name) => ({ dest: `$D/${name}`, content: 'x', follow: true }));
const lines = (...pairs) => pairs.map(([name, line]) => ({ path: `$D/${name}`, line }));

/** Title, setup, module, items, each item's outcome, the requests, a probe and its output. */
const loops = [
  ['with nothing to do costs one read', 'mkdir -m 750 a b', 'file', folders('a', 'b'), [false, false], 'read', ':', ''],
  [
    'makes folders in one request',
    '',
    'file',
    folders('a/b', 'a/c', 'd'),
    [true, true, true],
    'read change',
    'stat -c %a a a/b a/c d',
    '750\n750\n750\n750\n',
  ],
  [
    'makes a folder once, by whatever path',
    'mkdir a; ln -s a l',
    'file',
    folders('a/x', 'l/x'),
    [true, false],
    'read change',
    'ls a',
    'x\n',
  ],
  [
    'makes a folder after the one whose set-group bit it inherits',
    '',
    'file',
    [
      { path: '$D/a', state: 'directory', mode: '2755' },
      { path: '$D/a/b', state: 'directory' },
    ],
    [true, true],
    'read change change',
    'stat -c %a a/b',
    '2755\n',
  ],
  [
    'tells whose folder could not be made',
    '',
    'file',
    folders('a/b', tooLong, 'a/c/d'),
    [true, 'failed', true],
    'read change read change read change change',
    'stat -c %a a a/b a/c a/c/d',
    '750\n750\n750\n750\n',
  ],
  [
    'removes files in one request',
    'touch a b',
    'file',
    ['a', 'none', 'b'].map((name) => ({ path: `$D/${name}`, state: 'absent' })),
    [true, false, true],
    'read change',
    'ls -A',
    '',
  ],
  [
    'makes links in one request',
    'mkdir d; touch d/a',
    'file',
    [...links('d', 'l', 'm'), { path: '$D/l/a', state: 'absent' }],
    [true, true, true],
    'read change change',
    'readlink l m; ls d',
    'd\nd\n',
  ],
  [
    'tells whose link could not be made',
    'touch a',
    'file',
    links('a', 'l', tooLong, 'm'),
    [true, 'failed', true],
    undefined,
    'readlink l m',
    'a\na\n',
  ],
  [
    'makes no link to a folder that could not be made',
    '',
    'file',
    [...folders(tooLong), ...links(`$D/${tooLong}`, 'l')],
    ['failed', 'failed'],
    undefined,
    'ls',
    '',
  ],
  [
    'makes no link in a folder that comes later',
    'touch a',
    'file',
    [...links('$D/a', 'd/l'), ...folders('d')],
    ['failed', true],
    undefined,
    'ls d',
    '',
  ],
  [
    "brings back the next item's reading with a change that shares nothing",
    'touch a; ln -s b l; ln -s b m',
    'file',
    links('a', 'l', 'm', 'l'),
    [true, true, false],
    'read change change',
    'readlink l m',
    'a\na\n',
  ],
  [
    'gives one path the time of each item in turn',
    'touch -t 202001020304.05 a',
    'file',
    ['202001020304.05', '202101020304.05'].map((time) => ({ path: '$D/a', modification_time: time })),
    [false, true],
    'read change',
    'date -r a +%Y',
    '2021\n',
  ],
  [
    'installs files in several folders in one request',
    'mkdir d; echo old >b; chmod 600 b',
    'copy',
    copies('a', 'd/a', 'b'),
    [true, true, true],
    'read change',
    'cat a d/a b; stat -c %a a b; ls -A . d',
    'xxx644\n600\n.:\na\nb\nd\n\nd:\na\n',
  ],
  [
    'installs bytes that are not text',
    'mkdir d',
    'copy',
    ['a', 'b', 'd/a'].map((name) => ({ dest: `$D/${name}`, content: 'x\0' })),
    [true, true, true],
    'read change change',
    'cat a b d/a; ls -A . d',
    'x\0x\0x\0.:\na\nb\nd\n\nd:\na\n',
  ],
  [
    'sees a link come to life',
    'ln -s a l',
    'copy',
    copies('a', 'l', 'b'),
    [true, false, true],
    'read change change',
    'readlink l',
    'a\n',
  ],
  [
    'edits one file in one request, by whatever path',
    'touch f; ln -s f l',
    'lineinfile',
    lines(['f', 'a'], ['l', 'a'], ['l', 'b'], ['f', 'c']),
    [true, false, true, true],
    'read change',
    'cat f',
    'a\nb\nc\n',
  ],
  [
    'writes an edit before the next file, though a later item edits the first again',
    'touch f g',
    'lineinfile',
    lines(['f', 'a'], ['g', 'b'], ['f', 'c'], ['f', 'd']),
    [true, true, true, true],
    'read change read change',
    'cat f g',
    'a\nc\nd\nb\n',
  ],
  [
    'lets an item fail alone',
    'touch f',
    'lineinfile',
    lines(['f', 'a'], ['missing', 'a'], ['nul\0', 'a'], ['f', 'b']),
    [true, 'failed', 'failed', true],
    undefined,
    'cat f',
    'a\nb\n',
  ],
  [
    'backs up and validates each edit',
    'touch f',
    'lineinfile',
    lines(['f', 'a'], ['f', 'bad'], ['f', 'b']).map((item) => ({
      ...item,
      backup: item.line !== 'bad',
      validate: `sh -c '! grep -q bad "$0"' %s`,
    })),
    [true, 'failed', true],
    undefined,
    'cat f; cat f.*~',
    'a\nb\na\n',
  ],
];

const tangle = `umask 022; mkdir d s; chmod 2755 s; echo a >f; echo b >d/f; ln f h
ln -s f l; ln -s d ld; ln -s n ln; ln -s ../ld d/up`;
const path = fc
  .constantFrom(
    ...'f f h l d d/f ld/f d/up/f n n/ ln n/a n/b n/a/b d/n ld/n d/../n s/n s/n/a m f/x'.split(' '),
    tooLong,
  )
  .map((name) => `$D/${name}`);
const mode = fc.constantFrom('0750', '0644', '2770', 'g=u,u=rwx', 'o+x');
const line = fc.constantFrom('a', 'b', 'c');
const itemOf = (always, sometimes) => fc.record({ ...always, ...sometimes }, { requiredKeys: Object.keys(always) });
const items = {
  file: fc.oneof(
    itemOf({ path, state: fc.constantFrom('directory', 'directory', 'absent', 'file') }, { mode }),
    itemOf({ path, src: path, state: fc.constant('link') }, { force: fc.boolean(), follow: fc.boolean() }),
  ),
  copy: itemOf(
    { dest: path.filter((name) => !name.endsWith('/')), content: line },
    { mode, follow: fc.boolean(), force: fc.boolean() },
  ),
  lineinfile: itemOf({ path, line, state: fc.constantFrom('present', 'absent') }, { mode, create: fc.boolean() }),
  'community.general.ini_file': itemOf({ path, option: line, value: line }, { mode, follow: fc.boolean() }),
};

/** What is the same for two sandboxes. A folder's size may count what later items made in it. */
const comparable = ({ folder, shell }, results) => ({
  results: JSON.stringify(results.map((result) => (result.state === 'directory' ? { ...result, size: 0 } : result)))
    .replaceAll(folder, '$D')
    .replace(/\.drover-\w+/g, '.drover'),
  disk: shell("find . -mindepth 1 -printf '%p %y %m %n %l\\n' | sort; grep -r '' . | sort").replaceAll(folder, '$D'),
});

export function testLoops(sandbox) {
  for (const [title, setup, module, args, expected, requests, probe, output] of loops) {
    test(`a loop ${title}`, async () => {
      const { loop, shell, calls } = sandbox(`umask 022; ${setup}`);
      assert.deepEqual(outcomes(await loop(module, args)), expected);
      if (requests) assert.equal(calls.join(' '), requests);
      assert.equal(shell(probe), output);
    });
  }

  test('a loop that is given the same answers makes the same requests, also after a failure', async () => {
    const { loop, target } = sandbox();
    const args = copies('a', tooLong, 'b', 'a');
    const exchanges = [];
    const answering = (answer) => ({ target: { ...target, read: answer('read'), change: answer('change') } });
    const recording = answering((kind) => async (script, options) => {
      exchanges.push({ request: [kind, script.text], reply: await target[kind](script, options) });
      return exchanges.at(-1).reply;
    });
    const replaying = answering((kind) => async (script) => {
      assert.deepEqual([kind, script.text], exchanges[0].request);
      return exchanges.shift().reply;
    });
    const results = await loop('copy', args, recording);
    assert.deepEqual(outcomes(results), [true, 'failed', true, false]);
    assert.deepEqual(await loop('copy', args, replaying), results);
    assert.deepEqual(exchanges, []);
  });

  test('a loop of stat gives each item what it asked for', async () => {
    const { loop } = sandbox('touch a');
    const results = await loop('stat', [{ path: '$D/a', get_mime: false }, { path: '$D/a' }]);
    assert.deepEqual(
      results.map(({ stat }) => 'mimetype' in stat),
      [false, true],
    );
  });

  for (const [module, item] of Object.entries(items)) {
    test(`a loop of ${module} does what its items do one by one`, async () => {
      const property = fc.asyncProperty(fc.array(item, { minLength: 2, maxLength: 5 }), async (args) => {
        const [looped, single] = [sandbox(tangle), sandbox(tangle)];
        const expected = [];
        for (const one of args) expected.push(await single.run(module, one, { diffMode: true }));
        const results = await looped.loop(module, args, { diffMode: true });
        assert.deepEqual(comparable(looped, results), comparable(single, expected));
      });
      await fc.assert(property, { seed: 9, numRuns: 15 });
    });
  }
}
