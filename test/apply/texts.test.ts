import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { prepareCatalog } from '../../shared/catalog/apply/prepare.ts';
import { assemble } from '../../shared/catalog/apply/texts/concat.ts';
import { IniText } from '../../shared/catalog/apply/texts/ini.ts';
import { YumText } from '../../shared/catalog/apply/texts/yum.ts';
import { parseRubyYaml } from '../../shared/catalog/values/yaml.ts';
import { rubyYaml } from '../../shared/catalog/values/yaml-writer.ts';
import { toDict } from '../../shared/values/plain.ts';
import { compileProject } from '../catalog/support.ts';

const seeded = { seed: 17, numRuns: 300 };
const textOf = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces)).map((some) => some.join(''));
const style = {
  separator: ' = ',
  sectionPrefix: '[',
  sectionSuffix: ']',
  indentCharacter: ' ',
  indentWidth: undefined,
};

test('an ini setting reads back as it was set or removed, and leaves the others alone', () => {
  const files = textOf('[a]\n', '[b]\r\n', '\n', 'k=1\n', '  k = 2\n', 'other=3\n', '; k = 4\n', 'junk\n');
  const others = (ini: IniText) => ini.text.match(/other=3|junk|; k = 4/g);
  const property = fc.property(
    files,
    fc.constantFrom('', 'a', 'new'),
    textOf('v', '=', '$&', '#'),
    (text, section, value) => {
      const ini = new IniText(text, style);
      const before = others(ini);
      ini.set(section, 'k', value);
      assert.equal(new IniText(ini.text, style).get(section, 'k'), value);
      ini.remove(section, 'k');
      assert.deepEqual([ini.get(section, 'k'), others(ini)], [undefined, before]);
    },
  );
  fc.assert(property, seeded);
});

test("yum's file reads back as it was written", () => {
  const property = fc.property(textOf('k = 1\n', 'u=a\n  b\n', '# c\n', '\n', '[other]\n'), (text) => {
    const yum = new YumText(`[r]\n${text}`, 'r.repo');
    yum.set('r', new Map([['k', '2']]));
    const again = new YumText(yum.text, 'r.repo');
    assert.deepEqual([again.text, again.get('r', 'k')], [yum.text, '2']);
  });
  fc.assert(property, seeded);
});

test('YAML reads back as it was written, or is refused', () => {
  const text = textOf(
    'word ',
    'a',
    ' ',
    ': ',
    '#',
    '"',
    "'",
    '\\',
    '-',
    '1',
    '.',
    'no',
    '\n',
    'é',
    'many words in a row '.repeat(3),
  );
  let written = 0;
  const property = fc.property(text, text, (one, other) => {
    const value = toDict({ list: [one, { key: other }], empty: [] });
    try {
      assert.deepEqual(parseRubyYaml(rubyYaml(value)), value);
      written += 1;
    } catch (error) {
      assert.match(error.message, /cannot be written as Ruby/);
    }
  });
  fc.assert(property, seeded);
  assert.ok(written > 150);
});

for (const [assembly, contents, complaint] of [
  [{ format: 'json' }, { 1: '{"a": "hush"}', 2: '{"a": 2}' }, /different values for 'a'/],
  [{ format: 'json' }, { 1: '{' }, /fragment "1" cannot be read as json/],
  [{ format: 'plain' }, { 1: '', a: '' }, /mix numbers with text/],
]) {
  test(`concat fails with ${complaint}`, () => {
    const fragments = Object.entries(contents).map(([order, text]) => ({
      name: order,
      order,
      content: Buffer.from(text),
    }));
    assert.throws(() => assemble(fragments, { order: 'numeric', ...assembly }), complaint);
  });
}

for (const [manifest, complaint] of [
  ["tidy { '/a': matches => '*' }", /matches needs recurse/],
  ["tidy { '/a': age => '1y' }", /age => '1y'/],
  ["resources { 'user': purge => true, unless_system_user => false }", /unless_system_user must be true/],
  ["resources { 'package': purge => true }", /purging this type is not supported/],
  ["concat_file { '/a': } file { '/a': }", /already manages \/a/],
  ["concat_fragment { 'a': target => '/a' }", /one of content and source/],
  ["ini_setting { 'a': path => '/a', value => 1 }", /setting is required/],
  ["sshkey { 'a': key => 'K' }", /type is required/],
  ['yumrepo { \'a\': descr => "a\\n[b]" }', /must be indented/],
]) {
  test(`refuses ${manifest}`, async () =>
    assert.rejects(
      prepareCatalog(await compileProject(manifest), () => undefined, assert.fail),
      complaint,
    ));
}
