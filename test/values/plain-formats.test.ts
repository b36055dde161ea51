import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { dumpJson, parseJson } from '../../shared/formats/json.ts';
import { parseKeyValues } from '../../shared/formats/key-value.ts';
import { decodeText, encodeText } from '../../shared/utilities/bytes.ts';
import { globFiles, matchesGlob } from '../../shared/utilities/glob.ts';
import { quoteWord, splitWords } from '../../shared/utilities/words.ts';
import { mergeDicts } from '../../shared/values/merge.ts';
import { toDict } from '../../shared/values/plain.ts';
import { folderWith, plain } from '../inventory/support.ts';

const seeded = { seed: 1, numRuns: 500 };

test('JSON keeps what Python keeps', () => {
  const text = '{"2": 1.0, "1": [12345678901234567890, 1e+22, NaN, -Infinity], "\\u00e9\\ud83d\\ude00\\u007f": {}}';
  assert.equal(dumpJson(parseJson(text)), text);
});

test('JSON is laid out as Python does', () => {
  const value = toDict({ b: [1, []], a: 'é' });
  assert.equal(
    dumpJson(value, { indent: 1, sortKeys: true, ensureAscii: false }),
    '{\n "a": "é",\n "b": [\n  1,\n  []\n ]\n}',
  );
  assert.equal(
    dumpJson(
      new Map([
        [1n, null],
        [true, 0.5],
      ]),
      { separators: [',', ':'] },
    ),
    '{"1":null,"true":0.5}',
  );
});

for (const [text, message] of [
  ['', 'Expecting value: line 1 column 1 (char 0)'],
  ['{"a" 1}', "Expecting ':' delimiter: line 1 column 6 (char 5)"],
  ['1\n2', 'Extra data: line 2 column 1 (char 2)'],
  ['"a', 'Unterminated string starting at: line 1 column 1 (char 0)'],
  ['['.repeat(9999), /Nested more than 200/],
]) {
  test(`JSON refuses ${JSON.stringify(text.slice(0, 9))}`, () => assert.throws(() => parseJson(text), { message }));
}

test('JSON agrees with the built-in parser', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: 'binary' }), (text) =>
      assert.deepEqual(plain(parseJson(text)), JSON.parse(text)),
    ),
    seeded,
  );
});

test('any bytes survive as text', () => {
  assert.equal(decodeText(Buffer.of(0x61, 0xe9, 0xc3, 0xa9)), 'a\udce9é');
  assert.deepEqual(encodeText('\u{1f480}'), Buffer.from('\u{1f480}'));
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => encodeText(decodeText(bytes)).equals(bytes)),
    seeded,
  );
});

test('words are split as a shell would', () => {
  assert.deepEqual(splitWords(String.raw`a\ b "c\"\d"'' '' e#f`), ['a b', 'c"\\d', '', 'e#f']);
  assert.deepEqual(splitWords('a "#" b#c d', { comments: true }), ['a', '#', 'b']);
  assert.throws(() => splitWords('"a'), /No closing quotation/);
  const words = fc.array(fc.string({ unit: 'binary-ascii' }));
  fc.assert(
    fc.property(words, (each) => assert.deepEqual(splitWords(each.map(quoteWord).join(' ')), each)),
    seeded,
  );
});

for (const [text, freeForm, expected] of [
  ['a=1 b="x y" c={{ d | e("f g") }}', false, { a: '1', b: 'x y', c: '{{ d | e("f g") }}' }],
  [String.raw`a='x\ny' b\=c word`, false, { a: 'x\ny', _raw_params: 'b=c word' }],
  ['X=1 echo  "a b"\nls chdir=/tmp', true, { chdir: '/tmp', _raw_params: 'X=1 echo  "a b"\nls' }],
  ['echo \\\nmore', true, { _raw_params: 'echo more' }],
]) {
  test(`arguments ${JSON.stringify(text)}`, () =>
    assert.deepEqual(plain(parseKeyValues(text, { freeForm })), expected));
}

test('an open quote in arguments is refused', () => assert.throws(() => parseKeyValues('a="b'), /unbalanced/));

for (const [pattern, text, expected] of [
  ['a*.c?m', 'a/b.com', true],
  ['[!a-c]x', 'bx', false],
  ['[]a]', ']', true],
  ['[!]', '[!]', true],
  ['[z-a]', 'z', false],
  ['a.b[', 'a.b[', true],
  [`${'*a'.repeat(30)}b`, 'a'.repeat(200), false],
]) {
  test(`the pattern ${pattern} gives ${expected}`, () => assert.equal(matchesGlob(pattern, text), expected));
}

test('wildcards find files, but no hidden ones', () => {
  const folder = folderWith({ 'a/x.yml': '', 'a/.y.yml': '', 'b/x.yml': '', c: '' });
  assert.deepEqual(globFiles(`${folder}/*/*.yml`), [`${folder}/a/x.yml`, `${folder}/b/x.yml`]);
});

for (const [listMerge, list] of Object.entries({
  replace: [2, 3],
  keep: [1, 2],
  append: [1, 2, 2, 3],
  prepend_rp: [2, 3, 1],
})) {
  test(`dicts merge with ${listMerge}`, () => {
    const merged = mergeDicts(toDict({ d: { list: [1, 2], a: 1 } }), toDict({ d: { list: [2, 3] } }), {
      recursive: true,
      listMerge,
    });
    assert.deepEqual(plain(merged), { d: { list, a: 1 } });
  });
}
