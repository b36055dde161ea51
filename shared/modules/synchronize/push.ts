// Makes the changes on a host. What is new first gathers in a private folder beside its place, as with rsync's
// `--delay-updates`, so that it lands on the right file system and no reader meets half a file.

import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { HostTarget } from '../../host/api.ts';
import { has } from '../../host/commands.ts';
import { folderOf, inBatches, operand } from '../../host/files/names.ts';
import { ownershipCommands } from '../../host/files/permissions.ts';
import { type TarMember, tarArchive } from '../../host/files/tar.ts';
import { timeCommands, type WantedTime } from '../../host/files/times.ts';
import { perform } from '../../host/perform.ts';
import type { Command } from '../../host/plan.ts';
import { ask } from '../../host/reading.ts';
import type { ByteSource } from '../../transport/api.ts';
import { boundFor } from '../../transport/scratch.ts';
import { Script, sh } from '../../transport/script.ts';
import { groupBy, inLoads } from '../../utilities/groups.ts';
import { bytesIn } from '../files/support/content.ts';
import { type Addition, type Adjustment, type Changes, type Removal, rsyncFailure, Status } from './api.ts';
import { nameIn } from './folders.ts';

export interface PushChoices {
  readonly contentOf: (file: Addition) => Buffer | ByteSource;
  readonly compresses: boolean;
  /** Makes the names of the private folders unique. */
  readonly nonce: string;
}

const mostBytesAtOnce = 8 * 2 ** 20;
const smallestWorthCompressing = 32 * 1024;
const tarOverhead = 1024;

const onAll = (command: Script, names: readonly string[], after: Script = sh``): Script[] =>
  inBatches(names).map((batch) => sh`${command} ${batch.map(operand)} ${after}`);

function touching(touched: readonly Adjustment[], time: WantedTime, ofLinks: boolean): Script[] {
  const names = touched.flatMap(({ name, kind }) => ((kind === 'link') === ofLinks ? name : []));
  return timeCommands(names, { mtime: time, atime: time }, ofLinks).map(({ script }) => script);
}

/** A folder must be listed before what is in it. Times are set first, as a folder's new mode may lock us out of it. */
function adjusting(all: readonly Adjustment[]): Script[] {
  const times = [...groupBy(all, ({ modified }) => modified)];
  const owned = all.map(({ name, kind, uid, gid, mode }) => ({
    path: name,
    uid,
    gid,
    mode: kind === 'link' ? undefined : mode,
  }));
  return [
    ...[false, true].flatMap((ofLinks) => times.flatMap(([time, group]) => touching(group, time, ofLinks))),
    ...ownershipCommands(owned).map(({ script }) => script),
  ];
}

/** Never recursive: what has appeared since the comparison stays. */
function removing(removals: readonly Removal[]): Script[] {
  const names = (areFolders: boolean) =>
    removals.flatMap(({ name, kind }) => ((kind === 'directory') === areFolders ? name : []));
  return [...onAll(sh`rm -f`, names(false)), ...onAll(sh`rmdir`, names(true))];
}

interface Staged extends Addition {
  /** Its place in the end. `name` is where it waits. */
  readonly finalName: string;
  /** The private folder that it is moved out of. Undefined if it moves with a new folder. */
  readonly stage: string | undefined;
}

function stageAll(additions: readonly Addition[], nonce: string): Staged[] {
  const newFolders = new Map<string, string>();
  return additions.map((addition) => {
    const parent = folderOf(addition.name);
    const stage = newFolders.has(parent) ? undefined : nameIn(parent, `.~tmp~${nonce}`);
    const name = `${stage ?? newFolders.get(parent)}/${addition.name.split('/').at(-1)}`;
    if (addition.kind === 'directory') newFolders.set(addition.name, name);
    return { ...addition, name, finalName: addition.name, stage };
  });
}

async function compressed(archive: ByteSource): Promise<Buffer | undefined> {
  if (archive.length < smallestWorthCompressing || archive.length > 2 * mostBytesAtOnce) return undefined;
  const packed = await promisify(gzip)(await bytesIn({ data: archive }), { level: 1 });
  return packed.length < archive.length * 0.9 ? packed : undefined;
}

/** What the archive cannot give. A change of owner clears the set-id bits, so those come after it. */
const stillNeeded = (each: Staged): Adjustment =>
  each.kind === 'file' ? { ...each, modified: undefined, mode: each.mode > 0o777 ? each.mode : undefined } : each;

/** One request for each few megabytes, of which the last puts everything in place. */
export async function push(target: HostTarget, changes: Changes, choices: PushChoices): Promise<void> {
  const { root, makesRoot, unlocked, obstacles, removals, adjustments } = changes;
  const staged = stageAll(changes.additions, choices.nonce);
  const moves = groupBy(staged, ({ stage }) => stage);
  const stages = [...moves.keys()];
  const [files, folders] = [
    staged.filter(({ kind }) => kind !== 'directory'),
    staged.filter(({ kind }) => kind === 'directory'),
  ];
  const bytes = files.reduce((sum, { size }) => sum + size + tarOverhead, 0);
  const mayCompress = choices.compresses && bytes >= smallestWorthCompressing;
  const compresses = mayCompress && (await ask(target, { gzip: has('gzip') })).gzip.rc === 0;

  const first = [
    ...onAll(sh`chmod u+rwx`, unlocked),
    ...onAll(sh`(umask 077; mkdir`, stages, sh`)`),
    ...onAll(
      sh`mkdir`,
      folders.map(({ name }) => name),
    ),
  ];
  // A folder can be moved only while its owner may write in it.
  const isLate = ({ kind, mode, stage }: Staged) =>
    kind === 'directory' && stage !== undefined && (mode & 0o700) !== 0o700;
  const timeless = files.filter(({ modified }) => modified === undefined);
  const last = [
    ...touching(timeless, 'now', true),
    ...adjusting(staged.map((each) => (isLate(each) ? { ...each, mode: 0o700 } : stillNeeded(each)))),
    ...removing(obstacles),
    ...[...moves].flatMap(([stage, moved]) =>
      onAll(
        sh`mv -f`,
        moved.map(({ name }) => name),
        sh`${operand(folderOf(stage))}/`,
      ),
    ),
    ...onAll(sh`rmdir`, stages),
    ...removing(removals),
    ...adjusting([
      ...adjustments,
      ...staged.filter(isLate).map(({ finalName, kind, mode }) => ({ name: finalName, kind, mode })),
    ]),
  ];
  const tidy = Script.lines([...onAll(sh`chmod -R u+rwx`, stages), ...onAll(sh`rm -rf`, stages), sh`:`]);
  const making = makesRoot
    ? [sh`mkdir ${makesRoot === 'alone' ? [] : '-p'} ${root} || [ -d ${root} ] || exit ${Status.fileSystem}`]
    : [];

  const untar = sh`tar ${files.some(({ modified }) => modified !== undefined) ? '-xpof' : '-xpomf'} -`;
  // The folder is made even if nothing is sent.
  const loads = files.length > 0 ? inLoads(files, ({ size }) => size + tarOverhead, mostBytesAtOnce) : [[]];
  const enter = sh`cd ${root} || exit ${Status.selection}
give_up() { { ${tidy}\n} 2>/dev/null; exit ${Status.partial}; }; trap give_up EXIT`;
  const failure: Command['failure'] = ({ rc, stderr }) =>
    rsyncFailure(rc, stderr.replaceAll(`.~tmp~${choices.nonce}/`, ''));
  for (const [index, load] of loads.entries()) {
    const members = load.map(
      (file): TarMember => ({
        ...file,
        mode: file.mode & 0o777,
        data: file.kind === 'file' ? choices.contentOf(file) : Buffer.alloc(0),
      }),
    );
    const archive = members.length > 0 ? tarArchive(members) : undefined;
    const packed = archive && compresses ? await compressed(archive) : undefined;
    const unpack = archive ? [packed ? sh`gzip -dc | ${untar}` : untar] : [];
    const scripts = [
      ...(index === 0 ? [...making, enter, ...first] : [enter]),
      ...unpack,
      ...(index === loads.length - 1 ? last : []),
      sh`trap - EXIT`,
    ];
    const stdin = archive && boundFor(root, packed ?? archive);
    await perform(target, { commands: scripts.map((script) => ({ script, failure })), stdin });
  }
}
