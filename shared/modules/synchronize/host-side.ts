import type { Reader } from '../../host/api.ts';
import { inspect } from '../../host/files/inspect.ts';
import { inBatches } from '../../host/files/names.ts';
import type { Inquiry, PathState, Snapshot } from '../../host/files/path-state.ts';
import { type FileStatus, identityOf } from '../../host/files/status.ts';
import { askEach } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { type Account, type AccountNames, type Entry, rsyncFailure, type Side, Status } from './api.ts';

function entryOf(status: FileStatus, isReadable: boolean): Entry {
  const { kind, mode, uid, gid, owner, group, size, mtime, links } = status;
  const identity = links > 1 || kind === 'directory' ? identityOf(status) : undefined;
  return { kind, mode, uid, gid, owner, group, size, modified: Math.floor(mtime), identity, isUnreadable: !isReadable };
}

function entryIn({ own, target, linkText, readable }: PathState): Entry | undefined {
  if (own?.kind !== 'link') return own && entryOf(own, readable);
  return { ...entryOf(own, true), linkText, target: target && entryOf(target, readable) };
}

function answers<T>(paths: readonly string[], snapshot: Snapshot, answer: (state: PathState) => T | undefined) {
  const pairs = paths.map((path) => [path, answer(snapshot.at(path))] as const);
  return new Map(pairs.filter((pair): pair is [string, T] => pair[1] !== undefined));
}

/** A pattern that matches nothing stays as it is, and so names what does not exist. An empty name ends a folder. */
const listFunction = sh`names() { for folder do
if [ -r "$folder" ] && cd "$folder" 2>/dev/null; then printf '%s\\0' . * .[!.]* ..?*; fi; printf '\\0'; done; }`;

/** The end of a transfer that is on a host, as far as it is only looked at. */
export class HostSide implements Side {
  constructor(private readonly target: Reader) {}

  private async ask<T>(
    paths: readonly string[],
    query: Omit<Inquiry['paths'][0], 'path'>,
    answer: (state: PathState) => T | undefined,
  ) {
    if (paths.length === 0) return new Map<string, T>();
    return answers(paths, await inspect(this.target, { paths: paths.map((path) => ({ path, ...query })) }), answer);
  }

  look(paths: readonly string[]) {
    return this.ask(paths, {}, entryIn);
  }

  async lookAsReceiver(paths: readonly string[], names: AccountNames): Promise<[ReadonlyMap<string, Entry>, Account]> {
    const asked = [{ path: '/', probes: { ids: sh`id -u; id -G` } }, ...paths.map((path) => ({ path }))];
    const snapshot = await inspect(this.target, { paths: asked, ...names });
    const [uid = -1, ...memberOf] = (snapshot.at('/').probes.ids?.match(/\d+/g) ?? []).map(Number);
    const { umask, users, groups } = snapshot;
    return [answers(paths, snapshot, entryIn), { uid, memberOf, umask, users, groups }];
  }

  async list(folders: readonly string[]) {
    const listed = new Map<string, string[]>();
    if (folders.length === 0) return listed;
    const scripts = inBatches(folders).map((batch) => sh`names ${batch}`);
    const outcomes = await askEach(this.target, [listFunction, ...scripts]);
    const words = outcomes.flatMap(({ stdout }) => stdout.split('\0').slice(0, -1));
    let start = 0;
    for (const folder of folders) {
      const end = words.indexOf('', start);
      if (end < 0) throw rsyncFailure(Status.partial, `The host did not list ${folder}.`);
      if (end > start) listed.set(folder, [...new Set(words.slice(start + 1, end))]);
      start = end + 1;
    }
    return listed;
  }

  read(paths: readonly string[]) {
    return this.ask(paths, { content: true }, ({ path, content, target }) => {
      // Without its rules, files would be sent or deleted that they are there to keep back.
      if (target?.kind === 'file' && !content)
        throw rsyncFailure(Status.fileSystem, `failed to open ${path}: Permission denied`);
      return content && decodeText(content);
    });
  }

  checksums(paths: readonly string[]) {
    return this.ask(paths, { checksums: ['sha1'] }, ({ checksums }) => checksums.sha1);
  }
}
