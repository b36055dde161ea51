import { posix } from 'node:path';
import type { Codec } from '../../formats/encodings.ts';
import type { Reader } from '../../host/api.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { type Entry, type Listing, listFolder, listFolders } from '../../host/files/listing.ts';
import { baseName, folderOf } from '../../host/files/names.ts';
import { identityOf } from '../../host/files/status.ts';
import { sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { containsMatch, entryTest } from './find-filters.ts';
import { checksumOption, statusFields } from './stat.ts';
import { requireCodec } from './support/encoding.ts';

const options = {
  paths: { type: 'list', elements: 'path', required: true, aliases: ['name', 'path'] },
  patterns: { type: 'list', elements: 'str', default: [], aliases: ['pattern'] },
  excludes: { type: 'list', elements: 'str', aliases: ['exclude'] },
  contains: {},
  read_whole_file: { type: 'bool', default: false },
  file_type: { default: 'file', choices: ['any', 'directory', 'file', 'link'] },
  age: {},
  age_stamp: { default: 'mtime', choices: ['atime', 'ctime', 'mtime'] },
  size: {},
  recurse: { type: 'bool', default: false },
  hidden: { type: 'bool', default: false },
  follow: { type: 'bool', default: false },
  get_checksum: { type: 'bool', default: false },
  checksum_algorithm: checksumOption,
  use_regex: { type: 'bool', default: false },
  depth: { type: 'int' },
  mode: { type: 'raw' },
  exact_mode: { type: 'bool', default: true },
  encoding: {},
  limit: { type: 'int' },
} as const;

type Arguments = ArgumentsOf<typeof options>;

/** One folder as it was read: its other entries first, then its folders. */
interface Visit {
  readonly depth: number;
  readonly entries: readonly Entry[];
}

interface Survey {
  readonly visits: Visit[];
  readonly skipped: Map<string, string>;
}

/** Ansible counts the entries one level below the limit as examined. */
const levelsFrom = (args: Arguments, depth: number) =>
  args.recurse ? (args.depth ? args.depth - depth + 2 : undefined) : 1;

/** Reads a tree from the top down. `above` holds the folders on the way here, which a link must not lead back to. */
async function survey(
  args: Arguments,
  target: Reader,
  root: string,
  depth: number,
  above: readonly string[],
  into: Survey,
  listing?: Listing,
) {
  const { entries, complaints } = listing ?? (await listFolder(target, root, levelsFrom(args, depth)));
  const links = args.follow && args.recurse ? entries.filter(({ status }) => status.kind === 'link') : [];
  const reached = links.length > 0 ? await inspect(target, { paths: links.map(({ path }) => ({ path })) }) : undefined;
  const folderAt = ({ path, status }: Entry) =>
    [status, reached?.at(path).target].find((one) => one?.kind === 'directory');
  const children = groupBy(entries, ({ name }) => folderOf(name));

  async function visit(name: string, path: string, level: number, ancestors: readonly string[]): Promise<void> {
    const inside = children.get(name) ?? [];
    const isRefused = (line: string) => (name === '.' ? !/^find: '?\.\//.test(line) : line.includes(`./${name}`));
    if (inside.length === 0 && complaints.some(isRefused))
      into.skipped.set(path, `[Errno 13] Permission denied: '${path}'`);
    const folders = inside.filter(folderAt);
    into.visits.push({ depth: level, entries: [...inside.filter((entry) => !folderAt(entry)), ...folders] });
    if (!args.recurse || (args.depth && level > args.depth)) return;
    for (const folder of folders) {
      const identity = identityOf(folderAt(folder) ?? folder.status);
      if (folder.status.kind !== 'link') await visit(folder.name, folder.path, level + 1, [...ancestors, identity]);
      else if (!ancestors.includes(identity))
        await survey(args, target, folder.path, level + 1, [...ancestors, identity], into);
    }
  }
  await visit('.', root, depth, above);
}

const mostBytesPerRead = 16 * 1024 * 1024;

/** What a codec makes of a byte that stands for no character. */
const undecodable = /\p{Surrogate}/u;

function decodeLeniently(content: Buffer, codec: Codec): string {
  try {
    return codec.decode(content);
  } catch {
    // UTF-16 of an odd length is as undecodable as a stray byte.
    return '\udc80';
  }
}

/** Python decodes a file in blocks, so it finds a line that ends before the first block with a fault. */
function linesBeforeFault(text: string, fault: number, codec: Codec): string {
  const sound = codec.encode(text.slice(0, fault));
  const decoded = decodeLeniently(sound.subarray(0, sound.length - (sound.length % 8192)), codec);
  return decoded.slice(0, decoded.lastIndexOf('\n') + 1);
}

/** As in Ansible, the search of a path ends at a file that cannot be decoded. */
async function withContent(
  args: Arguments,
  target: Reader,
  entries: readonly Entry[],
): Promise<{ kept: readonly Entry[]; obstacle?: Entry }> {
  const { contains, read_whole_file: isWhole } = args;
  if (contains === undefined || args.file_type !== 'file') return { kept: entries };
  const codec = await requireCodec(args.encoding ?? 'utf-8');
  const kept: Entry[] = [];
  let bytes = 0;
  const loadOf = ({ status }: Entry) => {
    bytes += status.size + 4096;
    return String(Math.floor(bytes / mostBytesPerRead));
  };
  for (const load of groupBy(entries, loadOf).values()) {
    const snapshot = await inspect(target, { paths: load.map(({ path }) => ({ path, content: true })) });
    for (const entry of load) {
      const { content } = snapshot.at(entry.path);
      const text = content && decodeLeniently(content, codec);
      if (text === undefined) continue;
      const fault = text.search(undecodable);
      if (fault >= 0 && (isWhole || !containsMatch(contains, linesBeforeFault(text, fault, codec), false)))
        return { kept, obstacle: entry };
      if (fault >= 0 || containsMatch(contains, text, isWhole)) kept.push(entry);
    }
  }
  return { kept };
}

async function describe(args: Arguments, target: Reader, entries: readonly Entry[]): Promise<PlainObject[]> {
  const algorithm = args.checksum_algorithm;
  const files = args.get_checksum ? entries.filter(({ status }) => status.kind === 'file') : [];
  const queries = files.map(({ path }) => ({ path, checksums: [algorithm] }));
  const snapshot = queries.length > 0 ? await inspect(target, { paths: queries }) : undefined;
  return entries.map(({ path, status }) => ({
    path: posix.normalize(path),
    ...statusFields(status),
    gr_name: status.group ?? '',
    pw_name: status.owner ?? '',
    checksum: snapshot?.at(path).checksums[algorithm],
  }));
}

async function find(args: Arguments, { target }: PlanContext): Promise<PlainObject> {
  const { paths, limit = Number.POSITIVE_INFINITY } = args;
  const passes = entryTest(args);
  if (limit <= 0) throw new ModuleFailure(`limit cannot be ${limit} (use None for unlimited)`);
  const clock = { path: '/', probes: { now: sh`date +%s.%N` } };
  const now = args.age ? Number.parseFloat((await inspect(target, { paths: [clock] })).at('/').probes.now ?? '') : 0;
  if (Number.isNaN(now)) throw new ModuleFailure('The host\'s date does not tell the time, which "age" needs.');
  const listings = await listFolders(target, paths, levelsFrom(args, 1));
  const unentered = paths.filter((_, index) => !listings[index]?.own).map((path) => ({ path }));
  const others = unentered.length > 0 ? await inspect(target, { paths: unentered }) : undefined;

  const skipped = new Map<string, string>();
  const warnings: string[] = [];
  const skip = (path: string, reason: string) => {
    skipped.set(path, reason);
    warnings.push(`Skipped '${path}' path due to this access issue: ${reason}\n`);
  };
  let matches: Entry[] = [];
  let examined = 0;
  for (const [index, path] of paths.entries()) {
    const folder = listings[index]?.own ?? others?.at(path).target;
    if (folder?.kind !== 'directory') {
      skip(path, `'${path}' is not a directory`);
      continue;
    }
    const visits: Visit[] = [];
    await survey(args, target, path, 1, [identityOf(folder)], { visits, skipped }, listings[index]);
    const candidates = visits
      .filter(({ depth }) => !args.depth || depth <= args.depth)
      .flatMap(({ entries }) => entries.filter(({ name, status }) => passes(baseName(name), status, now)));
    const { kept, obstacle } = await withContent(args, target, candidates);
    // Ansible stops only while it has exactly `limit` matches, so a later path whose first entry matches has no limit.
    const first = visits[0]?.entries.find(({ name }) => args.hidden || !baseName(name).startsWith('.'));
    const isPast = matches.length > limit || (matches.length === limit && first !== undefined && kept[0] === first);
    if (matches.length === limit && !isPast) {
      examined += visits[0]?.entries.length ?? 0;
      continue;
    }
    matches = matches.concat(kept).slice(0, isPast ? undefined : limit);
    const last = matches.length === limit ? matches.at(-1) : obstacle;
    if (obstacle && last === obstacle) {
      const encoding = args.encoding ?? 'None (default determined by the Python built-in function "open")';
      skip(path, `Failed to read the file ${obstacle.path} due to an encoding error. current encoding: ${encoding}`);
    }
    const visited = last ? visits.slice(0, visits.findIndex(({ entries }) => entries.includes(last)) + 1) : visits;
    examined += visited.reduce((count, { entries }) => count + entries.length, 0);
  }
  const msg = matches.length >= limit ? 'Limit of matches reached' : 'All paths examined';
  return {
    files: await describe(args, target, matches),
    msg: warnings.length > 0 ? 'Not all paths examined, check warnings for details' : msg,
    matched: matches.length,
    examined,
    skipped_paths: skipped,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

export const findModule = defineModule({
  ignoresAccounts: true,
  name: 'find',
  options,
  readsAhead: false,
  onlyLooks: true,
  plan: async (args, context) => ({ result: await find(args, context) }),
});
