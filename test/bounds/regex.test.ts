import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { harmlessLength } from '../../shared/values/regex-cost.ts';
import { translatePattern } from '../../shared/values/regex-syntax.ts';
import { eventually } from '../support/cli.ts';
import { localPlay } from './support.ts';

const text = `${'a'.repeat(45)}!`;
const runaway = { debug: { msg: `{{ '${text}' is match('(a+)+$') }}` } };
const unwatchedUpTo = (pattern) => harmlessLength(translatePattern(pattern, {}).source, 'u');

test('patterns that can run away are watched, and usual ones on a line are not', () => {
  for (const pattern of ['(a+)+$', '(a|aa)+$', '(a*)*b', '(\\w+\\s?)+$', '(a|a?)+$', '(?=(a+)+$)', '(é+)+$'])
    assert.ok(unwatchedUpTo(pattern) < 0, pattern);
  for (const pattern of ['.*.*.*.*.*.*x', '(.*,){12}x', `${'a?'.repeat(30)}${'a'.repeat(30)}`])
    assert.ok(unwatchedUpTo(pattern) < 20, pattern);
  for (const pattern of ['^\\s*#?\\s*Port\\s+.*$', '^(\\d+\\.)+\\d+$', '(.*)=(.*)', '\\bweb\\d+\\b', '^(a|b)*c'])
    assert.ok(unwatchedUpTo(pattern) > 200, pattern);
});

describe('a runaway regular expression', { concurrency: true }, () => {
  for (const [name, stack] of Object.entries({ embedded: undefined, 'on a stack': [] })) {
    test(`ends at the task's timeout in a template and in a module, ${name}`, async () => {
      const failing = { timeout: 1, ignore_errors: true };
      const play = localPlay(
        [
          { ...runaway, ...failing, register: 'template' },
          { replace: { path: '{{ playbook_dir }}/text', regexp: '(a+)+$' }, ...failing, register: 'module' },
          { assert: { that: ['template.timedout.period == 1', 'module.timedout.period == 1'] } },
        ],
        { files: { text } },
      );
      const { status, stdout, stderr } = await play.drover(play.args, { stack });
      assert.equal(status, 0, stdout + stderr);
    });
  }

  test('is refused by name in a host pattern', async () => {
    const play = localPlay([]);
    const { stderr } = await play.drover([
      'playbook',
      '-i',
      `${text},`,
      '--limit',
      '~(a+)+$',
      '--list-hosts',
      'play.yml',
    ]);
    assert.match(stderr, /Matching the regular expression '\(a\+\)\+\$' was stopped, as it takes too long/);
  });

  test('lets a signal through, however many hosts meet it', async () => {
    const play = localPlay([{ ...runaway, timeout: 1 }], { hosts: 1000 });
    const { child, output, ended } = play.launch(play.args);
    await eventually(() => output.stdout.includes('TASK'));
    child.kill('SIGTERM');
    assert.equal((await ended).status, 99);
  });
});
