import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { joinPath } from '../../host/files/names.ts';
import {
  type ChecksumAlgorithm,
  checksumAlgorithms,
  describePath,
  type Snapshot,
} from '../../host/files/path-state.ts';
import { permissionOptions } from '../../host/files/permissions.ts';
import { type Plan, type Report, rewordingFailure } from '../../host/plan.ts';
import type { Script } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { nameInUrl, suggestedFileName, withScratch } from './download.ts';
import { isSuccess, type Response, send } from './http.ts';
import { type Download, examineDownload, inspectDestination, planKeeping, planPermissions } from './keep.ts';
import { clientOptions } from './options.ts';

const options = {
  ...clientOptions,
  ...permissionOptions,
  dest: { type: 'path', required: true },
  backup: { type: 'bool', default: false },
  checksum: { default: '' },
  tmp_dest: { type: 'path' },
} as const;

type Arguments = ArgumentsOf<typeof options>;

interface Checksum {
  readonly algorithm: ChecksumAlgorithm;
  readonly digest: string;
}

/** Reads a lone checksum, or the lines that GNU and BSD tools print. */
export function findChecksum(listing: string, fileName: string): string | undefined {
  const lines = listing.trim().split(/\s*\n\s*/);
  if (lines.length === 1 && /^\S+$/.test(lines[0] ?? '')) return lines[0];
  for (const line of lines) {
    const bsd = /^[\w-]+ ?\((?<name>.*)\) ?= (?<digest>\S+)$/.exec(line);
    const { name, digest } = (bsd ?? /^(?<digest>\S+)\s+\*?(?<name>.*)$/.exec(line))?.groups ?? {};
    if (name?.replace(/^\.?\//, '') === fileName) return digest;
  }
  return undefined;
}

const noChecksums = { checksum_dest: undefined, checksum_src: undefined };

function requireContent(response: Response, url: string): void {
  if (isSuccess(response)) return;
  const { status, message } = response;
  const fields = { url, ...noChecksums };
  if (status === -1) throw new ModuleFailure(message, fields);
  throw new ModuleFailure('Request failed', { ...fields, status_code: status, response: message });
}

async function expectedChecksum(args: Arguments, { target }: PlanContext): Promise<Checksum | undefined> {
  if (!args.checksum) return undefined;
  const [, name, given = ''] = /^([^:]*):(.*)/s.exec(args.checksum) ?? [];
  if (name === undefined) throw new ModuleFailure('The checksum parameter has to be in format <algorithm>:<checksum>');
  const algorithm = checksumAlgorithms.find((known) => known === name);
  if (!algorithm) throw new NotNative(`The native get_url module does not know the checksum "${name}".`);
  let text: string | undefined = given;
  if (/^(https?|ftp|file):\/\//.test(given)) {
    const response = await send(target.read, { url: given, method: 'GET' }, args);
    requireContent(response, given);
    const fileName = nameInUrl(args.url);
    text = findChecksum(decodeText(response.body), fileName);
    if (text === undefined) throw new ModuleFailure(`Unable to find a checksum for file '${fileName}' in '${given}'`);
  }
  const digest = text.replace(/\W+/g, '').toLowerCase();
  if (!/^[\da-f]+$/.test(digest)) throw new ModuleFailure('The checksum format is invalid');
  return { algorithm, digest };
}

/** The fields that are known so far, which a failure shows too. */
type Progress = { -readonly [Key in keyof PlainObject]: PlainObject[Key] };

interface Arrival {
  readonly response: Response;
  readonly file: Download;
  readonly dest: string;
  readonly snapshot: Snapshot;
}

function planDownload(
  args: Arguments,
  expected: Checksum | undefined,
  known: Snapshot,
  keepIn: Script,
  progress: Progress,
  context: PlanContext,
): Plan {
  const { url } = args;
  const existing = known.at(args.dest).target;
  const isFolder = existing?.kind === 'directory';
  const force = args.force || (expected !== undefined && existing !== undefined);

  async function download(method: string, conclude: (arrival: Arrival) => Report): Promise<Report> {
    const started = context.now();
    const request = { url, method, modifiedSince: isFolder ? undefined : existing?.mtime };
    const response = await send(context.target.read, request, { ...args, force }, { keepIn });
    progress.elapsed = Math.floor((context.now() - started) / 1000);
    const { status: status_code, message: msg } = response;
    if (status_code === 304) {
      return { result: { ...progress, ...describePath(known.at(args.dest)), ...noChecksums, msg, status_code } };
    }
    requireContent(response, url);
    const dest = isFolder ? joinPath(args.dest, suggestedFileName(response)) : args.dest;
    const snapshot = isFolder ? await inspectDestination(dest, args, ['sha1'], context) : known;
    const file = await examineDownload(keepIn, ['sha1', 'md5', ...(expected ? [expected.algorithm] : [])], context);
    const checksum_dest = snapshot.at(dest).checksums.sha1 ?? null;
    Object.assign(progress, { dest, src: file.path, checksum_src: file.checksums.sha1, checksum_dest });
    return conclude({ response, file, dest, snapshot });
  }

  function keep({ response, file, dest, snapshot }: Arrival): Report {
    const actual = expected && file.checksums[expected.algorithm];
    if (actual !== expected?.digest) {
      throw new ModuleFailure(`The checksum for ${file.path} did not match ${expected?.digest}; it was ${actual}.`);
    }
    return {
      result: { ...progress, msg: response.message, status_code: response.status, md5sum: file.checksums.md5 },
      next: () => planKeeping(file, dest, args, snapshot),
    };
  }

  const compare = ({ response, file, dest, snapshot }: Arrival): Report => ({
    changed: file.checksums.sha1 !== snapshot.at(dest).checksums.sha1,
    result: { ...progress, ...describePath(snapshot.at(dest)), msg: response.message },
  });

  // As in Ansible, a preview asks only for the headers.
  return { done: () => download('GET', keep), preview: () => download('HEAD', compare) };
}

async function requireFolder(path: string, { target }: PlanContext): Promise<void> {
  const found = (await inspect(target, { paths: [{ path }] })).at(path).target;
  if (!found) throw new ModuleFailure(`${path} directory does not exist.`);
  if (found.kind !== 'directory') throw new ModuleFailure(`${path} is a file but should be a directory.`);
}

async function planObtaining(args: Arguments, progress: Progress, context: PlanContext): Promise<Plan> {
  const { dest, tmp_dest } = args;
  const expected = await expectedChecksum(args, context);
  const snapshot = await inspectDestination(dest, args, ['sha1', ...(expected ? [expected.algorithm] : [])], context);
  if (expected && !args.force && snapshot.at(dest).checksums[expected.algorithm] === expected.digest) {
    const adjusting = planPermissions(dest, args, snapshot);
    const msg = `file already exists${adjusting.work ? ' but file attributes changed' : ''}`;
    return { ...adjusting, result: { ...progress, ...adjusting.result, msg } };
  }
  if (tmp_dest) await requireFolder(tmp_dest, context);
  return withScratch(context, tmp_dest || undefined, (folder) =>
    planDownload(args, expected, snapshot, folder, progress, context),
  );
}

export const getUrl = defineModule({
  name: 'get_url',
  writesFile: true,
  options,
  readsAhead: false,
  plan(args, context) {
    const progress: Progress = { checksum_dest: null, checksum_src: null, dest: args.dest, elapsed: 0, url: args.url };
    return rewordingFailure(
      () => planObtaining(args, progress, context),
      ({ message, fields }) => new ModuleFailure(message, { ...progress, ...fields }),
    );
  },
});
