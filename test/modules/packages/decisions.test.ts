import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseArguments } from '../../../shared/modules/arguments.ts';
import { operandFor, parseWish } from '../../../shared/modules/packages/apt-plan.ts';
import { editSources, suggestedName } from '../../../shared/modules/packages/apt-sources.ts';
import { parseEntries } from '../../../shared/modules/packages/apt-state.ts';
import { dnfOptions } from '../../../shared/modules/packages/dnf-options.ts';
import { announcedChanges, decideDnf } from '../../../shared/modules/packages/dnf-plan.ts';
import { parseRpms } from '../../../shared/modules/packages/rpm.ts';
import { compareDebianVersions, compareRpmVersions } from '../../../shared/modules/packages/versions.ts';
import { toDict } from '../../../shared/values/plain.ts';

test('Debian versions are ordered as dpkg orders them', () => {
  const version = fc.stringMatching(/^([01]:)?[01][01a~.+]{0,3}(-[01a~]{1,2})?$/);
  const agrees = fc.property(version, version, (left, right) => {
    const relation = ['lt', 'eq', 'gt'][Math.sign(compareDebianVersions(left, right)) + 1];
    return spawnSync('dpkg', ['--compare-versions', left, relation, right]).status === 0;
  });
  fc.assert(agrees, { seed: 1, numRuns: 150 });
});

test('rpm versions are ordered', () => {
  const ascending = ['1.0~rc1', '1.0', '1.0^git1', '1.0a', '1.0.1', '1.2-1', '1.2-2.el9', '1.10', '1:0.1'];
  assert.deepEqual(ascending.toReversed().sort(compareRpmVersions), ascending);
  assert.equal(compareRpmVersions('1.02', '1.2-7'), 0);
});

const entries = parseEntries(
  [
    'dpkg\tamd64\t1\tinstalled',
    'old\tall\t1.0\tinstalled',
    'gone\tamd64\t1.0\tconfig-files',
    'lib\ti386\t1.0\tinstalled',
    'half\tamd64\t2.0\thalf-configured',
  ].join('\n'),
  'Package: old\nArchitecture: amd64\nAuto-Installed: 1\n',
);
const offered = { candidate: '2.0', versions: ['2.0', '1.1', '1.0'], providers: [] };
const offers = new Map(['old', 'gone', 'lib', 'half', 'new'].map((name) => [name, offered]));
offers.set('virtual', { candidate: undefined, versions: [], providers: ['old'] });

test('apt knows which packages came as dependencies', () => {
  assert.deepEqual([entries.get('old').automatic, entries.get('dpkg').automatic], [true, false]);
});

for (const [text, goal, expected] of [
  ['old', {}, undefined],
  ['old:amd64', {}, undefined],
  ['lib:i386', {}, undefined],
  ['lib', {}, 'lib=2.0'],
  ['half', {}, 'half=2.0'],
  ['virtual', {}, undefined],
  ['old=1*', {}, undefined],
  ['old>=1.1', {}, 'old=2.0'],
  ['old', { state: 'latest' }, 'old=2.0'],
  ['old=1*', { state: 'latest' }, 'old=1.1'],
  ['new', { state: 'latest', only_upgrade: true }, undefined],
  ['old', { state: 'absent' }, 'old'],
  ['old=2.0', { state: 'absent' }, undefined],
  ['gone', { state: 'absent' }, undefined],
  ['gone', { state: 'absent', purge: true }, 'gone'],
  ['unknown', { state: 'absent' }, undefined],
  ['unknown', {}, /No package matching 'unknown' is available/],
  ['old=9', {}, /no available installation candidate for old=9/],
  ['a=1=2', {}, /invalid package spec/],
]) {
  test(`apt: ${text} ${JSON.stringify(goal)} gives ${expected}`, () => {
    const decide = () => operandFor(parseWish(text), { state: 'present', ...goal }, entries, offers);
    if (expected instanceof RegExp) assert.throws(decide, expected);
    else assert.equal(decide(), expected);
  });
}

const installed = parseRpms('alpha\t(none)\t2.0\t1\tnoarch\nshell\t3\t5.1\t4.el9\tx86_64\n');

for (const [text, given, verbs] of [
  ['alpha', {}, []],
  ['shell-5.1-4.el9.x86_64', {}, []],
  ['shell >= 5', {}, []],
  ['alpha > 2.0', {}, ['install']],
  ['alpha = 1.0', {}, ['install']],
  ['alpha-1.0', {}, []],
  ['alpha-1.0', { allow_downgrade: true }, ['install']],
  ['alpha-1-tools', {}, ['install']],
  ['alpha-3.0', {}, ['install']],
  ['alpha', { state: 'latest' }, ['upgrade']],
  ['beta', { state: 'latest' }, ['install']],
  ['beta', { state: 'latest', update_only: true }, []],
  ['*', { state: 'latest' }, ['upgrade']],
  ['al*', { state: 'removed' }, ['remove']],
  ['beta', { state: 'absent' }, []],
  ['alpha', { state: 'absent', autoremove: true }, ['remove', 'autoremove']],
  ['alpha', { update_cache: true }, ['makecache']],
]) {
  test(`dnf: ${text} ${JSON.stringify(given)} runs [${verbs}]`, () => {
    const args = parseArguments('dnf', { options: dnfOptions }, toDict(given));
    const { transactions } = decideDnf([{ text, operand: text }], installed, args);
    assert.deepEqual(
      transactions.map(({ verb }) => verb),
      verbs,
    );
  });
}

test("dnf's table is read also where a row is wrapped", () => {
  const table =
    'Installing:\n a-long-name\n      x86_64  2:1.0-1  base  5 k\nUpgrading:\n alpha  noarch  3.0-1  base  1.2 M\n\n';
  assert.deepEqual(announcedChanges(table, installed), [
    'Installed: a-long-name-2:1.0-1.x86_64',
    'Installed: alpha-3.0-1.noarch',
    'Removed: alpha-2.0-1.noarch',
  ]);
});

for (const [title, before, isWanted, after] of [
  ['adds to a file without a last newline', '# note', true, '# note\ndeb file:/x a b\n'],
  ['sees through spacing and CRLF', 'deb  file:/x\ta b\r\n', true, undefined],
  ['enables a commented line', '#deb file:/x a b # why\n', true, 'deb file:/x a b # why\n'],
  ['removes every copy', 'deb file:/x a b\ndeb file:/x a b\n', false, ''],
  ['leaves a commented line', '# deb file:/x a b\n', false, undefined],
]) {
  test(`apt_repository ${title}`, () => {
    assert.equal(editSources(new Map([['list', before]]), 'deb file:/x a b', isWanted, 'list').get('list'), after);
  });
}

test("a source's file name holds no credentials", () => {
  assert.equal(suggestedName('deb [arch=amd64] https://me:secret@example.test/a-b stable main'), 'example_test_a_b');
});
