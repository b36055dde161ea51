import assert from 'node:assert/strict';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { durationInSeconds } from '../../cli/flags.ts';
import { project } from '../support/cli.ts';

const upload = ['upload', 'all', '-i', 'here,', '-c', 'local'];
const files = { 'site/index.html': 'home', 'site/bin/run': '#!/bin/sh\n', 'out/kept': '' };

for (const [source, arrives] of [
  ['site', 'out/site/bin/run'],
  ['site/', 'out/bin/run'],
  ['site/.', 'out/bin/run'],
  ['site/bin/run', 'out/run'],
]) {
  test(`--source ${source} gives ${arrives} with its mode, and then changes nothing`, async () => {
    const { drover, cwd } = project(files);
    chmodSync(join(cwd, 'site/bin/run'), 0o750);
    const args = [...upload, '--source', source, '--destination', join(cwd, 'out')];
    assert.match((await drover(args)).stdout, /changed=1 /);
    assert.equal(statSync(join(cwd, arrives)).mode & 0o777, 0o750);
    assert.match((await drover(args)).stdout, /ok=1 +changed=0 /);
  });
}

test('~ is expanded on both sides, and content is never a template', async () => {
  const { drover, home } = project({});
  await drover([...upload, '--content', '{{ 1 + 1 }} $HOME', '--destination', '~/one']);
  await drover([...upload, '--source', '~/one', '--destination', '~/two']);
  assert.equal(readFileSync(join(home, 'two'), 'utf8'), '{{ 1 + 1 }} $HOME');
});

for (const [args, complaint] of [
  [['--destination', '/x'], /exactly one of --source and --content/],
  [['--source', 'site', '--content', '', '--destination', '/x'], /exactly one of/],
  [['--content', 'a'], /needs a --destination/],
  [['--content', 'a', '--destination', '/x', '--destination', '/y'], /only once/],
  [['--source', 'nothing', '--destination', '/x'], /"nothing" does not exist/],
  [['--content', 'a', '--destination', '/x', '--mode', 'rwx'], /not a mode/],
  [['--content', 'a', '--destination', '/x', '--wait', 'soon'], /Give a duration/],
]) {
  test(`${args.join(' ')} is refused before any run`, async () => {
    const { status, stdout, stderr } = await project(files).drover([...upload, ...args]);
    assert.notEqual(status, 0);
    assert.match(stderr, complaint);
    assert.equal(stdout, '');
  });
}

test('durations', () => {
  assert.deepEqual(
    ['0', '90', '30s', '5m', '1h30m', '1.5s', '500ms'].map(durationInSeconds),
    [0, 90, 30, 300, 5400, 1.5, 0.5],
  );
});
