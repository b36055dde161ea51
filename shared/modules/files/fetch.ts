import { createWriteStream, mkdirSync, openSync, rmSync, statSync, type WriteStream } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { finished } from 'node:stream/promises';
import { ModuleFailure, requireSuccess } from '../../host/failure.ts';
import { absenceProbe, inspect } from '../../host/files/inspect.ts';
import { baseName, operand } from '../../host/files/names.ts';
import type { PathState } from '../../host/files/path-state.ts';
import { reasonIn } from '../../host/system-errors.ts';
import type { Target } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
import { downloadPlaces } from '../../utilities/descriptors.ts';
import { replaceByDraft } from '../../utilities/draft.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { checksumsOfFile } from './support/content.ts';

const options = {
  src: { type: 'path' },
  dest: {},
  flat: { type: 'bool', default: false },
  fail_on_missing: { type: 'bool', default: true },
  validate_checksum: { type: 'bool', default: true },
} as const;

type Arguments = ArgumentsOf<typeof options> & { readonly src: string; readonly dest: string };

function inside(folder: string, name: string): string {
  const path = join(folder, name);
  if (path.startsWith(join(folder, sep)) && path !== join(folder, sep)) return path;
  throw new ModuleFailure(`Detected directory traversal, expected to be contained in '${folder}' but got '${path}'`);
}

/** `src` and the host's name may both come from a host, so neither can lead out of its folder. */
function destinationFor({ src, dest, flat }: Arguments, context: ModuleContext): string {
  const base = context.files.forWriting(dest);
  if (!flat) return context.files.forWriting(inside(inside(base, context.host), src));
  if (dest.endsWith('/')) return context.files.forWriting(inside(base, baseName(src)));
  if (!statSync(base, { throwIfNoEntry: false })?.isDirectory()) return base;
  throw new ModuleFailure(
    'dest is an existing directory, use a trailing slash if you want to fetch src into that directory',
  );
}

function obstacleIn({ target, readable, probes }: PathState): string | undefined {
  if (!target && reasonIn(probes.absence ?? '') !== 'Permission denied')
    return 'the remote file does not exist, not transferring, ignored';
  if (target?.kind === 'directory') return 'remote file is a directory, fetch cannot work on directories';
  if (!readable) return 'the remote file is not readable, not transferring, ignored';
  return target?.kind === 'file' ? undefined : 'the remote file is not a regular file, not transferring, ignored';
}

async function receive(target: Target, src: string, path: string, mode: number): Promise<void> {
  let sink: WriteStream | undefined;
  let written: Promise<unknown> = Promise.resolve();
  try {
    const reply = await target.download(sh`cat ${operand(src)}`, () => {
      sink?.destroy();
      // A new file for each try, so that a late write of the last one cannot land in it.
      rmSync(path, { force: true });
      sink = createWriteStream(path, { fd: openSync(path, 'wx', mode) });
      written = finished(sink).catch((error: unknown) => error);
      return sink;
    });
    requireSuccess({ ...reply, stdout: Buffer.alloc(0) }, `Could not read ${src}`);
    if (!sink?.writableEnded) sink?.end();
    const error = await written;
    if (error) throw error;
  } finally {
    sink?.destroy();
  }
}

/** Puts a host's file in place on the controller, whole or not at all. `examine` gets it first, and may refuse it. */
export function download<T>(
  target: Target,
  { src, dest, mode }: { readonly src: string; readonly dest: string; readonly mode: number },
  examine: (path: string) => Promise<T>,
): Promise<T> {
  return replaceByDraft(dest, async (partial) => {
    await downloadPlaces().run(() => receive(target, src, partial, mode));
    return examine(partial);
  });
}

async function fetchFile(args: Arguments, source: PathState, context: ModuleContext): Promise<PlainObject> {
  const dest = destinationFor(args, context);
  const names = { file: args.src, dest };
  const old = statSync(dest, { throwIfNoEntry: false });
  if (old?.isDirectory())
    throw new ModuleFailure(`calculated dest '${dest}' is an existing directory, use another path`);
  const remote = source.checksums.sha1;
  // A replay must not take the file that this very task wrote for one that was there.
  const present = await context.record(async () => old && checksumsOfFile(dest));
  if (present && present.sha1 === remote) return { ...names, md5sum: present.md5, checksum: present.sha1 };

  mkdirSync(dirname(dest), { recursive: true });
  const mode = (old?.mode ?? (source.target?.mode ?? 0) | 0o600) & 0o777;
  return download(context.target, { src: args.src, dest, mode }, async (partial) => {
    const { sha1, md5 } = await checksumsOfFile(partial);
    const result = { ...names, md5sum: md5, remote_md5sum: null, checksum: sha1, remote_checksum: remote };
    if (args.validate_checksum && sha1 !== remote) throw new ModuleFailure('checksum mismatch', result);
    return { changed: true, ...result };
  });
}

export const fetch = defineAction({
  loginPaths: () => ['src'],
  ignoresAccounts: true,
  name: 'fetch',
  downloads: () => true,
  needsController: true,
  options,
  skippedWith: { msg: 'check mode not (yet) supported for this module' },
  async run(args, context) {
    const { src, dest } = args;
    if (src === undefined || dest === undefined) throw new ModuleFailure('src and dest are required');
    const query = { path: src, checksums: ['sha1'], probes: { absence: absenceProbe } } as const;
    const source = (await inspect(context.target, { paths: [query] })).at(src);
    const obstacle = obstacleIn(source);
    if (obstacle && args.fail_on_missing) throw new ModuleFailure(obstacle);
    if (obstacle) return { msg: obstacle, file: src };
    try {
      return await fetchFile({ ...args, src, dest }, source, context);
    } catch (error) {
      if (error instanceof Error && 'syscall' in error)
        throw new ModuleFailure(`Failed to fetch the file: ${error.message}`);
      throw error;
    }
  },
});
