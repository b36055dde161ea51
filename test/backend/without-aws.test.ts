import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root as repository } from '../../scripts/prepare.mjs';
import { droverBin, project } from '../support/cli.ts';

const signatureMark = 'AWS4-HMAC-SHA256';

test('embedded commands and the library work in a build whose AWS SDK is removed', async () => {
  const { root, shell } = project({
    hosts: 'a ansible_connection=local\n',
    'site.yml': '- {hosts: all, gather_subset: min, tasks: [ping: ]}',
    'site.pp': 'notify { "hello": }',
    'drover.yml': 'schedules: {daily: {schedule: rate(1 day), playbook: site.yml, inventory: hosts}}',
  });
  const build = join(root, 'build');
  for (const name of ['drover.cjs', 'library.cjs', 'lib'])
    cpSync(join(dirname(droverBin), name), join(build, name), { recursive: true });
  for (const name of readdirSync(join(build, 'lib'))) {
    const chunk = join(build, 'lib', name);
    if (readFileSync(chunk, 'utf8').includes(signatureMark)) rmSync(chunk);
  }
  const script = `set -e
    drover() { "${process.execPath}" ../build/drover.cjs "$@"; }
    drover playbook site.yml; drover run a -m ping; drover apply site.pp; drover trigger daily
    drover upload a --content a --destination a; drover check site.yml; drover inventory --list
    drover facts a; drover runs; drover show
    "${process.execPath}" -e "require('../build/library.cjs').runPlaybook('site.yml').result.then(() => {})"
    ! drover runs --stack Nowhere`;
  const env = {
    ANSIBLE_INVENTORY: 'hosts',
    NODE_PATH: join(repository, 'node_modules'),
    AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const { status, stdout, stderr } = await shell(script, { env });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stderr, /no such file|Cannot find module/, 'a stack needs what was removed');
});

test('a system whose glibc is too old for the store is told so', async () => {
  const old = `process.dlopen = () => { throw new Error("/lib64/libc.so.6: version \`GLIBC_2.34' not found"); };`;
  const { drover } = project({ 'old.cjs': old });
  for (const words of [['runs'], ['run', 'localhost', '-m', 'ping']]) {
    const { status, stderr } = await drover(words, { env: { NODE_OPTIONS: '--require ./old.cjs' } });
    assert.equal(status, 1, stderr);
    assert.match(stderr, /too old for Drover's store, which needs glibc 2\.34/);
  }
});
