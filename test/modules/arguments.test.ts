import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseArguments } from '../../shared/modules/arguments.ts';
import { defineModule } from '../../shared/modules/define.ts';
import { sh } from '../../shared/transport/script.ts';
import { toDict } from '../../shared/values/plain.ts';
import { localTarget } from '../support/local-target.ts';
import { moduleContext, toLiteral } from '../support/module-context.ts';

const conversions = [
  [{}, 5, '5'],
  [{}, true, 'True'],
  [{}, null, undefined],
  [{ default: 'x' }, undefined, 'x'],
  [{ type: 'bool' }, 'Yes', true],
  [{ type: 'int' }, '12', 12],
  [{ type: 'int' }, '12.0', 12],
  [{ type: 'float' }, '1e-1', 0.1],
  [{ type: 'list' }, 'a, b', ['a', ' b']],
  [{ type: 'list', elements: 'int' }, '1,2', [1, 2]],
  [{ type: 'dict' }, 'a=1, b="x y"', { a: '1', b: 'x y' }],
  [{ type: 'dict' }, "{'a': True, 'b': \"None\"}", { a: true, b: 'None' }],
  [{ type: 'json' }, { a: [1] }, '{"a": [1]}'],
  [{ type: 'bytes' }, '1.5K', 1536],
  [{ choices: ['yes', 'no', 'auto'] }, false, 'no'],
  [{ type: 'list', elements: 'dict', options: { port: { type: 'int', default: 22 } } }, [{}], [{ port: 22 }]],
];
for (const [option, given, wanted] of conversions) {
  test(`${JSON.stringify(option)} reads ${JSON.stringify(given)}`, () => {
    assert.deepEqual(toLiteral(parseArguments('m', { options: { x: option } }, toDict({ x: given })).x), wanted);
  });
}

const options = {
  a: { aliases: ['alias'] },
  b: { choices: ['x', 'y'] },
  n: { type: 'int' },
  sub: { type: 'dict', options: { need: { required: true } } },
};
const faults = [
  [{}, { z: 1 }, 'Unsupported parameters for (m) module: z. Supported parameters include: a, b, n, sub (alias).'],
  [{}, { b: 'z' }, 'value of b must be one of: x, y, got: z'],
  [
    {},
    { n: '1.5' },
    `argument 'n' is of type str and we were unable to convert to int: "'1.5'" cannot be converted to an int`,
  ],
  [{}, { b: null }, 'value of b must be one of: x, y, got: None'],
  [{}, { sub: {} }, 'missing required arguments: need found in sub'],
  [{ mutuallyExclusive: [['a', 'b']] }, { alias: 1, b: 'x' }, 'parameters are mutually exclusive: a|b'],
  [{ requiredTogether: [['a', 'b']] }, { a: 1 }, 'parameters are required together: a, b'],
  [{ requiredOneOf: [['a', 'b']] }, {}, 'one of the following is required: a, b'],
  [{ requiredIf: [['b', 'x', ['a', 'n']]] }, { b: 'x', a: 1 }, 'b is x but all of the following are missing: n'],
  [{ requiredIf: [['b', 'x', ['a', 'n'], true]] }, { b: 'x' }, 'b is x but any of the following are missing: a, n'],
  [{ requiredBy: { a: ['n'] } }, { a: 1 }, "missing parameter(s) required by 'a': n"],
];
for (const [rules, args, message] of faults) {
  test(message, () => assert.throws(() => parseArguments('m', { options, ...rules }, toDict(args)), { message }));
}

const note = defineModule({
  name: 'note',
  options: { path: { type: 'path', required: true }, text: { required: true, noLog: true } },
  async plan({ path, text }, { target }) {
    const before = (await target.read(sh`cat ${path}`)).stdout.toString();
    if (before === text) return {};
    const commands = [{ script: sh`printf %s ${text} >${path}` }, { script: sh`true` }];
    return { work: () => ({ commands }), diff: () => ({ before, after: `now ${text}` }) };
  },
});

test('check mode, the diff and changed all follow from the plan', async (t) => {
  const { target, close } = await localTarget();
  t.after(close);
  const run = async (path, modes = {}) =>
    toLiteral(await note.run(toDict({ path, text: 'hush' }), moduleContext({ target, ...modes })));
  const diff = { before: '', after: 'now ********' };
  assert.deepEqual(await run('$DROVER_TMP/note', { checkMode: true, diffMode: true }), { changed: true, diff });
  assert.deepEqual(await run('$DROVER_TMP/note'), { changed: true });
  assert.deepEqual(await run('$DROVER_TMP/note', { diffMode: true }), { changed: false });
  assert.equal((await run('/no/such/note')).failed, true);
});
