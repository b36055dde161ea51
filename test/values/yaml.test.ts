import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { dumpJson } from '../../shared/formats/json.ts';
import { parseYaml, parseYamlAll } from '../../shared/formats/yaml.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { positionOf } from '../../shared/values/positions.ts';
import { Template, Vaulted } from '../../shared/values/value.ts';

const readings = [
  ['[y, n, yes, No, ON, oFF, ~, nULL]', '["y", "n", true, false, true, "oFF", null, "nULL"]'],
  ['[010, 08, 0o10, 0x1F, 0b11, 1_000, -1:30, 1:60]', '[8, "08", "0o10", 31, 3, 1000, -90, "1:60"]'],
  ['[1., .5, -.5, 1e3, 1.0e+3, 1:30.5, -.inf]', '[1.0, 0.5, "-.5", "1e3", 1000.0, 90.5, -Infinity]'],
  ['[2024-01-02, 2024-1-2, 2024-1-2t3:04:05.5 -5]', '["2024-01-02", "2024-1-2", "2024-01-02T03:04:05.500000-05:00"]'],
  ['[!!str 1, !!int "7", !!float 1, !unsafe 12]', '["1", 7, 1.0, 12]'],
  [
    '- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {z: 3, <<: [*a, *b]}',
    '[{"x": 1, "y": 1}, {"y": 2, "z": 2}, {"y": 1, "z": 3, "x": 1}]',
  ],
  ['"<<": 1', '{"<<": 1}'],
  ['a:\n  b: [\n1,\n2\n]\n  c: |\n    x\n      y\n', '{"a": {"b": [1, 2], "c": "x\\n  y\\n"}}'],
  ['a: "one\ntwo\n\nthree"\nb: 1', '{"a": "one two\\nthree", "b": 1}'],
  ['a: "x"#note\nb:\n>\n  text\n', '{"a": "x", "b": "text\\n"}'],
  ['\ufeffa: |\r\n  x\r\n  y\r\nb: é  ', '{"a": "x\\ny\\n", "b": "\\u00e9"}'],
  ['# nothing\n', 'null'],
];
for (const [text, json] of readings) {
  test(`reads ${JSON.stringify(text)}`, () => assert.equal(dumpJson(parseYaml(text)), json));
}

const aliasBomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
const faults = [
  ['a: 1\nb: {{ x }}', /^f:2:4: .*needs quotes/s],
  ['a: {{ x }}/y', /^f:1:\d+: .*"\{\{ value \}\}"/s],
  ['a:\n\tb: 1\n\tc: 2', /Indent with spaces/],
  ['a: b: c', /holds ": "/],
  ['a: "x" y', /must end with it/],
  ['a: [1,\nb: 2\nc: 3', /^f:3:/],
  ['a: 2023-02-29', /^f:1:4: "2023-02-29" is not a valid date/],
  ['a: !!python/object:os.system x', /tag .* is unknown/],
  ['a: *.conf', /alias/],
  ['a: &a [*a]', /no complete anchor/],
  ['a: 1\n---\nb: 2', /^f:3:1: .*single document/],
  ['<<: 1', /merges only a mapping/],
  ['['.repeat(100_000), /nested more than 200/],
  [`a0: &a0 x\n${aliasBomb}`, /aliases in this file/],
];
for (const [text, message] of faults) {
  test(`refuses ${JSON.stringify(text.slice(0, 40))}`, () => {
    assert.throws(
      () => parseYaml(text, { file: 'f' }),
      (error) => message.test(error.describe()),
    );
  });
}

test('a key spans lines only after "?", or when it has no value', () => {
  for (const text of ['{\n  // note\n  "a": 1\n}', '{"a\n b": 1}']) {
    assert.throws(() => parseYaml(text), /a key must be on one line/);
  }
  for (const text of ['{a\n b}', '{? a\n b: 1}', '? a\n  b\n: 1', '? |-\n  a b\n: 1', '{a b:\n 1}']) {
    assert.deepEqual([...parseYaml(text).keys()], ['a b']);
  }
});

test('marks templates only in trusted text outside !unsafe', () => {
  const text = '- "{{ a }}"\n- !unsafe {k: ["{{ b }}"]}\n- !vault |\n  secret\n';
  const [template, unsafe, vaulted] = parseYaml(text, { file: 'f', trusted: true });
  assert.deepEqual(template, new Template('{{ a }}', { file: 'f', line: 1, column: 3 }));
  assert.deepEqual(unsafe.get('k'), ['{{ b }}']);
  assert.deepEqual(vaulted, new Vaulted('secret\n', { file: 'f', line: 3, column: 3 }));
  assert.equal(parseYaml(text)[0], '{{ a }}');
});

test('knows where entries are, and reports duplicate keys', () => {
  const seen = [];
  const root = parseYaml('a: 1\nb:\n  - x\n  - y\na: 2', {
    file: 'f',
    onDuplicateKey: (key, at) => seen.push([key, at.line]),
  });
  assert.deepEqual(positionOf(root.get('b'), 1), { file: 'f', line: 4, column: 5 });
  assert.equal(positionOf(root, 'b').line, 2);
  assert.deepEqual([root.get('a'), seen], [2n, [['a', 5]]]);
});

test('reads several documents', () => assert.deepEqual(parseYamlAll('1\n---\n---\nb'), [1n, null, 'b']));

test('any text gives a value or a message', () => {
  const piece = fc.constantFrom('|', ...'a: |\n|  |- |"|\'|[|]|{|}|,|#|>|&a |*a|!|0x_|? |<<: |\t|---'.split('|'));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      try {
        assert.notEqual(parseYaml(pieces.join('')), undefined);
      } catch (error) {
        assert.ok(error instanceof DroverError && error.at, error);
      }
    }),
    { seed: 1, numRuns: 5000 },
  );
});
