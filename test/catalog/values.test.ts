import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { parseJson } from '../../shared/formats/json.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { toValue } from '../../shared/values/plain.ts';
import { compileProject, parameterOf, valueFrom } from './support.ts';

// Each expression is followed by the value that Puppet 7.23 with stdlib 8.5 gives, or by "error".
for (const file of ['expressions.txt', 'corners.txt']) {
  const recorded = readFileSync(new URL(`fixtures/${file}`, import.meta.url), 'utf8');
  for (const [expression = '', json = ''] of recorded.split('\n\n').map((entry) => entry.split('\n'))) {
    test(expression, async () => {
      const value = valueFrom(`[with() || { ${expression} }]`);
      if (json === 'error') await assert.rejects(value, DroverError);
      else assert.deepEqual(await value, [parseJson(json)]);
    });
  }
}

const yamlValues = [
  ['[1:30, 01:30, -1:30, 1:30:15, 22:22]', [5400n, 5400n, -1800n, 5415n, 80520n]],
  ['[1:30.5, -.5, 1.e+3, 09.5, .iNf]', [5430, -0.5, 1000, 9.5, Infinity]],
  ['80,443', 80443n],
  ['[1_000, 010, 0x1F, 0b11, +1]', [1000n, 8n, 31n, 3n, 1n]],
  ['[1:2:3:4, 80:80, 1__0, 1.5_0, 08, 1e3, y]', ['1:2:3:4', '80:80', '1__0', '1.5_0', '08', '1e3', 'y']],
  ['[yEs, oN, OFF, nULL]', [true, true, false, null]],
  ['2024-13-45\nunused: ::1', '2024-13-45'],
  ['{ a: x, <<: { a: y, b: y }, b: z }', toValue({ a: 'y', b: 'z' })],
  ['\n  :name: x', toValue({ name: 'x' })],
] as const;
for (const [yaml, expected] of yamlValues) {
  test(`Hiera reads ${yaml.trim()}`, async () => {
    const catalog = await compileProject({
      'site.pp': "notify { x: message => lookup('a') }",
      'hiera.yaml': '\ufeffversion: 5\r\n',
      'data/common.yaml': `\ufeffa: ${yaml}\r\n`,
    });
    assert.deepEqual(parameterOf(catalog, 'x', 'message'), expected);
  });
}

for (const expression of [
  'type([1].reverse_each)',
  'get([1], \'a\') |$e| { "${e}" }',
  "get([1], 'a') |$e| { type($e) }",
]) {
  test(`refuses ${expression}`, () => assert.rejects(valueFrom(expression), /an (Iterator|Error) is not supported/));
}
