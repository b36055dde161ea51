import assert from 'node:assert/strict';
import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { remoteFuseAt, requireLocalDisk } from '../../shared/backend/embedded/disk.ts';
import { droverBin } from '../support/cli.ts';
import { localPlay } from './support.ts';

const wordy = () =>
  localPlay(Array.from({ length: 30 }, () => ({ shell: 'head -c 20000 /dev/urandom | base64', register: 'kept' })));
const noCrash = /^ +at |^Node\.js v/m;

test('a full disk stops the run with a message, and resume finishes it', async () => {
  const play = wordy();
  const script = `mkdir state; mount -t tmpfs -o size=600k tmpfs state; export DROVER_HOME=$PWD/state
    "$@" ${play.args.join(' ')}
    cat /dev/zero >state/filler 2>/dev/null; "$@" runs
    mount -o remount,size=20m state; "$@" resume`;
  const command = ['unshare', '--mount', 'sh', '-c', script, 'sh', process.execPath, droverBin];
  const { status, stderr } = await play.run(command).ended;
  assert.equal(stderr.match(/The disk that holds the store .* is full\.\n.*drover resume/g)?.length, 2, stderr);
  assert.doesNotMatch(stderr, noCrash);
  assert.equal(status, 0);
});

test('a write that the system refuses, as over a quota, gets a message', async () => {
  const play = wordy();
  const { stderr } = await play.shell(`ulimit -f 300; drover ${play.args.join(' ')}`);
  assert.match(stderr, /The store in .* cannot be written.*\n.*drover resume/);
  assert.doesNotMatch(stderr, noCrash);
});

test('a store that is cut short is named as damaged', async () => {
  const play = wordy();
  const options = { env: { DROVER_HOME: play.home } };
  await play.drover(play.args, options);
  const file = join(play.home, 'store/data.mdb');
  for (const length of [Math.floor(statSync(file).size / 2), 8192, 100]) {
    truncateSync(file, length);
    const { status, stderr } = await play.drover(['runs'], options);
    assert.match(stderr, /The store in .* is damaged/);
    assert.equal(status, 1);
  }
});

test('network file systems are told from local ones', () => {
  assert.throws(() => requireLocalDisk('/home', 0x6969), /on a network file system \(NFS\)/);
  const mounts = 'a / fuse.fuse-overlayfs rw\nb /my\\040share fuse.sshfs rw\n';
  assert.equal(remoteFuseAt('/my share/store', mounts), 'sshfs');
  assert.equal(remoteFuseAt('/my shares', mounts), undefined);
});
