import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { root as repository } from '../../scripts/prepare.mjs';
import { project } from '../support/cli.ts';
import { copyOfCheckout } from './checkout.ts';

const { root, cwd, home } = project({
  'package.json': '{ "private": true }',
  'site.yml': '- hosts: all\n  gather_facts: false\n  tasks:\n    - command: echo {{ word }}\n',
});
const installed = join(cwd, 'node_modules/drover');
const read = (...path) => readFileSync(join(...path), 'utf8');
const fixture = (name) => join(repository, 'test/package/fixtures', name);

function run(command, args, options = {}) {
  const env = { PATH: process.env.PATH, HOME: home };
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: 'utf8', ...options });
  assert.equal(status, 0, `${stdout}${stderr}`);
  return { stdout, stderr };
}

const node = (...args) => run(process.execPath, args);
const tsc = (...args) => run(join(repository, 'node_modules/.bin/tsc'), ['--strict', '--module', 'node16', ...args]);

before(() => {
  const { env } = process;
  run('npm', ['pack', '--pack-destination', root], { cwd: copyOfCheckout(root), env });
  const packed = readdirSync(root).find((name) => name.endsWith('.tgz'));
  // No scripts: nothing may need compiling.
  run('npm', ['install', join(root, packed), '--ignore-scripts', '--prefer-offline', '--no-audit'], { env });
});

test('the installed CLI runs a playbook', () => {
  const drover = (...args) => run(join(cwd, 'node_modules/.bin/drover'), args).stdout;
  assert.equal(drover('--version'), `drover ${JSON.parse(read(repository, 'package.json')).version}\n`);
  const output = drover('playbook', 'site.yml', '-i', 'a,b', '-c', 'local', '-e', 'word=hello');
  assert.equal(output.match(/: ok=1 +changed=1 /g)?.length, 2);
});

test('an install brings neither the CDK nor the libraries that are bundled, but their licences', () => {
  const present = ['aws-cdk-lib', 'constructs', 'ssh2'].filter((name) => existsSync(join(cwd, 'node_modules', name)));
  assert.deepEqual(present, []);
  for (const folder of ['dist', 'dist/lambda'])
    assert.match(read(installed, folder, 'THIRD-PARTY-LICENSES.txt'), /^ssh2 [\d.]+ \(MIT\)\n\nCopyright/m);
});

test('a TypeScript program type-checks and runs, as an ES module and as CommonJS', () => {
  for (const name of ['program.mts', 'program.cts']) cpSync(fixture('program.ts'), join(cwd, name));
  tsc('program.mts', 'program.cts');
  for (const program of ['program.mjs', 'program.cjs']) {
    const { stdout, stderr } = node(program);
    assert.equal(stderr, '');
    assert.deepEqual(JSON.parse(stdout), {
      kinds: ['play', 'task', 'result', 'result', 'end'],
      verdict: 'ok',
      said: 'typed',
      refused: [true, true],
    });
  }
});

test('a separate CDK app type-checks and synthesizes with the built functions', () => {
  for (const peer of ['aws-cdk-lib', 'constructs'])
    symlinkSync(join(repository, 'node_modules', peer), join(cwd, 'node_modules', peer));
  cpSync(fixture('app.ts'), join(cwd, 'app.mts'));
  tsc('--skipLibCheck', 'app.mts');
  node('app.mjs');
  const resources = Object.values(JSON.parse(read(cwd, 'cdk.out/Mine.template.json')).Resources);
  const executor = resources.find(({ Properties }) => Properties?.Handler === 'executor.handler');
  const asset = join(cwd, 'cdk.out', `asset.${executor.Properties.Code.S3Key.replace('.zip', '')}`);
  assert.deepEqual(readdirSync(asset), readdirSync(join(installed, 'dist/lambda')));
  assert.ok(existsSync(join(asset, 'executor.cjs')));
});
