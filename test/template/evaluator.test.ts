import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { defaultSettings } from '../../shared/config/load.ts';
import { lazyDict, scopeDict } from '../../shared/template/lazy-dict.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { Suspension } from '../../shared/utilities/suspend.ts';
import { pyRepr } from '../../shared/values/text.ts';
import { Vaulted } from '../../shared/values/value.ts';
import { folderWith, scopeOf, templating, variablesFrom } from './harness.ts';

test('no value shows a JavaScript property', async () => {
  const { render } = templating('{l: [1], d: {a: 1}}');
  const values = ['l', 'd', "'a'", '1', '1.0', 'none', 'range', 'range(1)', 'lookup', 'now()', 'omit', 'namespace()'];
  const more = ['cycler(1)', 'joiner()', 'l.append', "'a'.encode()", 'm', 'loop', 'now() - now()'];
  const names = ['constructor', '__proto__', 'prototype', 'toString', 'call', 'typeName', 'closure', 'members', 'size'];
  for (const value of [...values, ...more]) {
    const reads = names.flatMap((name) => [
      `(${value}).${name}`,
      `(${value})['${name}']`,
      `(${value}) | attr('${name}')`,
    ]);
    const source = `{% macro m() %}{% endmacro %}{% for _ in l %}{{ [${reads}] | select('defined') | list }}{% endfor %}`;
    assert.deepEqual(await render(source), [], value);
  }
  for (const name of ['process', 'globalThis', 'require', 'constructor', '__proto__']) {
    assert.equal(await render(`{{ ${name} is defined }}`), false);
    await assert.rejects(render(`{{ 1 | ${name} }}`), /No filter named/);
    await assert.rejects(render(`{{ lookup('${name}') }}`), /was not found/);
  }
  await assert.rejects(render("{{ '{0.constructor}'.format(l) }}"), /no attribute 'constructor'/);
});

test("a host's text is never evaluated", async () => {
  const { render, condition } = templating(
    new Map([
      ['out', '{{ 6 * 7 }}'],
      ['claim', '1 == 1'],
    ]),
  );
  for (const source of ['{{ out }}', "{{ out ~ '' }}", "{{ lookup('vars', 'out') }}", "{{ lookup('list', out) }}"]) {
    assert.equal(await render(source), '{{ 6 * 7 }}');
  }
  await assert.rejects(condition('{{ claim }}'), /untrusted/);
});

for (const [source, message] of [
  ["{{ 'x' * 10**10 }}", /limit is/],
  ['{{ [1] * 10**10 }}', /limit is/],
  ['{{ 2 ** (10**9) }}', /bits/],
  ['{{ range(10**9) | list }}', /limit is/],
  ["{{ '%9999999999d' % 1 }}", /limit is/],
  ["{{ '{:.999999999f}'.format(1.0) }}", /limit is/],
  [`{{ ${'('.repeat(200)}1${')'.repeat(200)} }}`, /nesting is deeper/],
  [`{{ ${'not '.repeat(100_000)}1 }}`, /Recursive loop/],
  ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', /Recursive loop/],
  ['{% set l = [] %}{{ l.append(l) }}{{ l }}', /Recursive loop/],
  ["{% set n = namespace(s='x') %}{% for _ in range(64) %}{% set n.s = n.s ~ n.s %}{% endfor %}", /limit is/],
  ['{{ lipsum() }}', /lipsum\(\) is not supported/],
]) {
  test(`refuses ${source.slice(0, 60)}`, () =>
    assert.rejects(
      templating().render(source),
      (error) => error instanceof DroverError && message.test(error.message),
    ));
}

test('any source gives a value or a diagnostic', async () => {
  const pieces =
    "{{ }} {% %} {# #} - ( ) [ ] { } : , . | ~ * ** = if else endif for in endfor set is not raw l d 'a' 1 1.5 ' macro";
  const { render } = templating('{l: [1], d: {a: 1}}');
  const source = fc.tuple(
    fc.constantFrom('{{', '{%'),
    fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 8 }),
  );
  const property = fc.asyncProperty(source, async ([start, words]) => {
    await render(`${start} ${words.join(' ')} }}`).catch((error) => assert.ok(error instanceof DroverError, error));
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('changes never reach stored variables', async () => {
  const variables = variablesFrom('{l: [[1]], d: {a: {b: 1}}}');
  const source = '{{ l[0].append(2) }}{{ d.a.clear() }}{{ d.update(z=1) }}{{ [l, d] }}';
  assert.equal(pyRepr(await templating(variables).render(source)), "[[[1, 2]], {'a': {}, 'z': 1}]");
  assert.equal(pyRepr(variables), "{'l': [[1]], 'd': {'a': {'b': 1}}}");
});

test("another host's variables are evaluated in its scope, and only those that are used are read", async () => {
  const reads = [];
  const hostScope = (host) => {
    const own = variablesFrom(`{name: ${host}, url: "//{{ name }}", broken: "{{ 1 / 0 }}"}`);
    return { ...scopeOf(own), get: (name) => reads.push(`${host}.${name}`) && own.get(name) };
  };
  const hostvars = lazyDict(
    () => ['a', 'b', 'c'],
    (host) => scopeDict(hostScope(host)),
  );
  const { render } = templating(
    new Map([
      ['hostvars', hostvars],
      ['name', 'me'],
    ]),
  );
  assert.equal(await render("{% for host in hostvars if host != 'c' %}{{ hostvars[host].url }}{% endfor %}"), '//a//b');
  assert.deepEqual(reads, ['a.url', 'a.name', 'b.url', 'b.name']);
});

test('waiting repeats no command, clock reading, random draw or warning', async () => {
  const counts = { now: 0, randomBytes: 0, warn: 0, record: 0 };
  const counted = (name, answer) => (argument) => {
    counts[name]++;
    return answer(argument);
  };
  let hasArrived = false;
  const late = () => {
    if (hasArrived) return 'late';
    hasArrived = true;
    throw new Suspension(Promise.resolve());
  };
  const { render } = templating(
    lazyDict(
      () => ['late'],
      (name) => (name === 'late' ? late() : undefined),
    ),
    {
      now: counted('now', () => 0),
      randomBytes: counted('randomBytes', Buffer.alloc),
      warn: counted('warn', () => {}),
      record: counted('record', (work) => work()),
    },
  );
  const parts = "now(true).year, 9 | random, lookup('pipe', 'exit 1', errors='warn'), late, lookup('pipe', 'echo a')";
  assert.deepEqual(await render(`{{ [${parts}] }}`), [1970n, 0n, null, 'late', 'a']);
  assert.deepEqual(counts, { now: 1, randomBytes: 1, warn: 1, record: 2 });
});

test('a command that changes a file does not change what was read before it', async () => {
  const folder = folderWith({ kept: 'old' });
  const { render } = templating(`folder: ${folder}`, { searchPath: [folder] });
  const look = `(folder ~ '/new') is exists, lookup('file', 'new', errors='ignore'), q('fileglob', 'n*') | length, lookup('file', 'kept')`;
  const change = `lookup('pipe', 'echo new | tee kept new') if (folder ~ '/new') is not exists else 'skipped'`;
  assert.equal(
    pyRepr(await render(`{{ [${look}, ${change}, lookup('pipe', 'echo last'), ${look}] }}`)),
    "[False, None, 0, 'old', 'new', 'last', True, 'new', 1, 'new']",
  );
});

test('a vaulted value is decrypted to literal text', async () => {
  const { render } = templating(new Map([['secret', [new Vaulted('envelope')]]]), { decrypt: () => '{{ 1 }}' });
  assert.equal(await render('<{{ secret[0] }}>'), '<{{ 1 }}>');
});

test('broken conditionals can be allowed', async () => {
  const { condition } = templating('{l: [1], s: ""}', {
    settings: { ...defaultSettings, allowBrokenConditionals: true },
  });
  assert.deepEqual(await Promise.all(['l', 's', ''].map(condition)), [true, false, true]);
});

const folder = folderWith({
  'templates/base.j2': '<{% block a %}A{% endblock %}|{% block b %}B{{ top }}{% endblock %}>\n',
  'templates/child.j2': "{% extends 'base.j2' %}lost{% set top = 1 %}{% block a %}a{{ super() }}{% endblock %}\n",
  'templates/macros.j2': "{% macro show() %}{{ name | default('hidden') }}{% endmacro %}",
  'templates/imports.j2':
    "{% import 'macros.j2' as m %}{% from 'macros.j2' import show with context %}{{ m.show() }} {{ show() }}",
  'templates/item.j2': '[{{ item }}]\n',
  'templates/includes.j2':
    "{% for item in 'ab' %}{% include ['no.j2', 'item.j2'] %}{% endfor %}{% include 'no' ignore missing %}",
  'templates/crlf.j2': '# {{ ansible_managed }}\r\n{% if true %}\r\nx\r\n{% endif %}\r\n',
  'templates/plain.j2': 'a\r\nb\r\n',
  'templates/undefined.j2': '#jinja2: trim_blocks: False\nok\n  {{ nope }}\n',
  'templates/syntax.j2': 'ok\n{% endfor %}\n',
});
const renderFile = (name, options) =>
  templating('name: web', { searchPath: [folder] }).compute((evaluation) =>
    evaluation.renderFile(join(folder, 'templates', name), options),
  );

for (const [name, expected, options] of [
  ['child.j2', '<aA|B1>\n'],
  ['imports.j2', 'hidden web'],
  ['includes.j2', '[a][b]'],
  ['crlf.j2', '# Ansible managed\nx\n'],
  ['crlf.j2', '# Ansible managed\r\nx\r\n', { newline_sequence: '\r\n' }],
  ['plain.j2', 'a\r\nb\r\n'],
]) {
  test(`renders ${name} ${JSON.stringify(options ?? {})}`, async () =>
    assert.equal(await renderFile(name, options), expected));
}

test('errors in a file name their line', async () => {
  await assert.rejects(renderFile('undefined.j2'), (error) =>
    /undefined.j2:3:3: 'nope' is undefined/.test(error.describe()),
  );
  await assert.rejects(renderFile('syntax.j2'), (error) =>
    /syntax.j2:2:\d+: .*unknown tag 'endfor'/.test(error.describe()),
  );
});
