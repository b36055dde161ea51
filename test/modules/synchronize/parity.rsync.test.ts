// `delete` destroys data, so the real rsync says what must be left. SYNC_RUNS and SYNC_SEED try more.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import fc from 'fast-check';
import { ModuleFailure } from '../../../shared/host/failure.ts';
import { ownDisk } from '../../../shared/modules/synchronize/controller-disk.ts';
import { ControllerSide } from '../../../shared/modules/synchronize/controller-side.ts';
import { parseOptions } from '../../../shared/modules/synchronize/options.ts';
import { transferFiles } from '../../../shared/modules/synchronize/own-transfer.ts';
import { localTarget } from '../../support/local-target.ts';
import { merged, plant, scenario, stateOf } from './trees.ts';

const scratch = mkdtempSync(join(tmpdir(), 'drover-synchronize-'));
const remove = (path: string) => spawnSync('sh', ['-c', 'chmod -R u+rwx "$1"; rm -rf "$1"', 'sh', path]);
after(() => remove(scratch));

/** The far end is a process on this machine, so that rsync speaks as it does to a host. */
function realRsync(words: readonly string[], src: string, dest: string, isPull: boolean) {
  const ends = isPull ? [`host:${src}`, dest] : [src, `host:${dest}`];
  const shell = `--rsh=sh -c 'shift; exec sh -c "$*"' sh`;
  const { status, stdout, stderr } = spawnSync(
    'rsync',
    ['--delay-updates', ...words, shell, '--out-format=%i %n%L', ...ends],
    {
      encoding: 'utf8',
      timeout: 30_000,
      env: { ...process.env, LC_ALL: 'C.UTF-8' },
    },
  );
  return { hasFailed: status !== 0, lines: stdout.split('\n').filter(Boolean), stderr };
}

const isChange = (line: string) => /^([<>c.][fdL].{9}|\*deleting {2}) /.test(line);

test('a push or pull leaves the files that rsync leaves, and lists the same changes', async () => {
  const { target, close } = await localTarget();
  const context = { record: (look) => look(), randomBytes };
  const agrees = fc.asyncProperty(scenario, async ({ source, start, other, from, to, base, words: more, isPull }) => {
    const folder = mkdtempSync(join(scratch, 'case-'));
    for (const name of ['source', 'theirs', 'ours']) mkdirSync(join(folder, name));
    plant(`${folder}/source/top`, source);
    for (const name of start === 'nothing' ? [] : ['theirs', 'ours'])
      plant(`${folder}/${name}/top`, start === 'same' ? merged(source, other) : other);
    const [src, words] = [`${folder}/source/${from}`, [...base.split(' '), ...more]];
    const before = stateOf(`${folder}/ours`);

    const theirs = realRsync(words, src, `${folder}/theirs/${to}`, isPull);
    const ours = await (async () => {
      const options = parseOptions(words, () => '');
      const controller = new ControllerSide(ownDisk);
      return transferFiles(
        { controller, host: target, isPull, sources: [src], dest: `${folder}/ours/${to}`, options },
        context,
      );
    })().catch((error: unknown) => (error instanceof ModuleFailure ? error : Promise.reject(error)));

    const state = stateOf(`${folder}/ours`);
    const said = `${theirs.lines.join('\n')}\n${theirs.stderr}\n${ours}`;
    assert.equal(ours instanceof Error, theirs.hasFailed, said);
    if (ours instanceof Error) {
      // After an error the two may have got unequally far. But nothing that rsync kept may be gone.
      const names = (lines: string[]) => lines.map((line) => line.replace(/ \d+ \d+:\d+ .*/s, ''));
      const kept = names(stateOf(`${folder}/theirs`)).filter((name) => names(before).includes(name));
      assert.deepEqual(
        kept.filter((name) => !names(state).includes(name)),
        [],
        said,
      );
    } else {
      // rsync gives a folder's time to the file that it has left in that folder's way.
      const settled = (lines: string[]) =>
        more.includes('--ignore-existing') ? lines.map((line) => line.replace(/(:\d+) \w+ /, '$1 ')) : lines;
      assert.deepEqual(settled(state), settled(stateOf(`${folder}/theirs`)));
      // When it deletes first, rsync also reports the folder times that its own deletions have moved.
      const changes = (lines: readonly string[]) =>
        lines.filter((line) => isChange(line) && !(base.includes('before') && line.startsWith('.d')));
      // In a dry run it also claims to delete the folders that it could not empty.
      const isDoubtful = (line: string) =>
        more.includes('--dry-run') && said.includes('cannot delete') && line.endsWith('/');
      // Two of its processes print, so deletions and other changes mingle by chance.
      const inOrder = (lines: string[]) => [
        lines.filter((line) => !line.startsWith('*')),
        lines.filter((line) => line.startsWith('*') && !isDoubtful(line)),
      ];
      assert.deepEqual(inOrder(changes(ours)), inOrder(changes(theirs.lines)));
    }
    remove(folder);
  });
  const { SYNC_RUNS = 120, SYNC_SEED = 1 } = process.env;
  await fc.assert(agrees, { seed: Number(SYNC_SEED), numRuns: Number(SYNC_RUNS), endOnFailure: true }).finally(close);
});
