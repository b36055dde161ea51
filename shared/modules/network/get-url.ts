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
import type { Script } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { nameInUrl, suggestedFileName, withScratch } from './download.ts';
import { isSuccess, type Response, send } from './http.ts';
import { adjustPermissions, examineDownload, inspectDestination, keepDownload } from './keep.ts';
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

async function expectedChecksum(args: Arguments, { target }: ModuleContext): Promise<Checksum | undefined> {
  if (!args.checksum) return undefined;
  const [, name, given = ''] = /^([^:]*):(.*)/s.exec(args.checksum) ?? [];
  if (name === undefined) throw new ModuleFailure('The checksum parameter has to be in format <algorithm>:<checksum>');
  const algorithm = checksumAlgorithms.find((known) => known === name);
  if (!algorithm) throw new NotNative(`The native get_url module does not know the checksum "${name}".`);
  let text: string | undefined = given;
  if (/^(https?|ftp|file):\/\//.test(given)) {
    const response = await send(target, { url: given, method: 'GET' }, args, { once: false });
    requireContent(response, given);
    const fileName = nameInUrl(args.url);
    text = findChecksum(decodeText(response.body), fileName);
    if (text === undefined) throw new ModuleFailure(`Unable to find a checksum for file '${fileName}' in '${given}'`);
  }
  const digest = text.replace(/\W+/g, '').toLowerCase();
  if (!/^[\da-f]+$/.test(digest)) throw new ModuleFailure('The checksum format is invalid');
  return { algorithm, digest };
}

/** `report` gathers the fields that a failure shows too. */
async function download(
  args: Arguments,
  expected: Checksum | undefined,
  known: Snapshot,
  keepIn: Script,
  report: Report,
  context: ModuleContext,
) {
  const { url } = args;
  const existing = known.at(args.dest).target;
  const isFolder = existing?.kind === 'directory';
  const force = args.force || (expected !== undefined && existing !== undefined);
  const started = context.now();
  const request = {
    url,
    method: context.checkMode ? 'HEAD' : 'GET',
    modifiedSince: isFolder ? undefined : existing?.mtime,
  };
  const response = await send(context.target, request, { ...args, force }, { keepIn, once: false });
  report.elapsed = Math.floor((context.now() - started) / 1000);
  const { status: status_code, message: msg } = response;
  if (status_code === 304) return { ...describePath(known.at(args.dest)), ...noChecksums, msg, status_code };
  requireContent(response, url);

  const dest = isFolder ? joinPath(args.dest, suggestedFileName(response)) : args.dest;
  const snapshot = isFolder ? await inspectDestination(dest, args, ['sha1'], context) : known;
  const file = await examineDownload(keepIn, ['sha1', 'md5', ...(expected ? [expected.algorithm] : [])], context);
  const checksum_dest = snapshot.at(dest).checksums.sha1 ?? null;
  Object.assign(report, { dest, src: file.path, checksum_src: file.checksums.sha1, checksum_dest });
  if (context.checkMode)
    return { ...describePath(snapshot.at(dest)), msg, changed: file.checksums.sha1 !== checksum_dest };
  const actual = expected && file.checksums[expected.algorithm];
  if (actual !== expected?.digest) {
    throw new ModuleFailure(`The checksum for ${file.path} did not match ${expected?.digest}; it was ${actual}.`);
  }
  const kept = await keepDownload(file, dest, args, snapshot, context);
  return { msg, status_code, md5sum: file.checksums.md5, ...kept };
}

type Report = { -readonly [Key in keyof PlainObject]: PlainObject[Key] };

async function requireFolder(path: string, { target }: ModuleContext): Promise<void> {
  const found = (await inspect(target, { paths: [{ path }] })).at(path).target;
  if (!found) throw new ModuleFailure(`${path} directory does not exist.`);
  if (found.kind !== 'directory') throw new ModuleFailure(`${path} is a file but should be a directory.`);
}

async function obtain(args: Arguments, report: Report, context: ModuleContext): Promise<PlainObject> {
  const { dest, tmp_dest } = args;
  const expected = await expectedChecksum(args, context);
  const snapshot = await inspectDestination(dest, args, ['sha1', ...(expected ? [expected.algorithm] : [])], context);
  if (expected && !args.force && snapshot.at(dest).checksums[expected.algorithm] === expected.digest) {
    const result = await adjustPermissions(dest, args, snapshot, context);
    return { ...result, msg: `file already exists${result.changed ? ' but file attributes changed' : ''}` };
  }
  if (tmp_dest) await requireFolder(tmp_dest, context);
  return withScratch(context, tmp_dest || undefined, (folder) =>
    download(args, expected, snapshot, folder, report, context),
  );
}

export const getUrl = defineAction({
  name: 'get_url',
  options,
  supportsCheckMode: true,
  async run(args, context) {
    const report: Report = { checksum_dest: null, checksum_src: null, dest: args.dest, elapsed: 0, url: args.url };
    try {
      const result = await obtain(args, report, context);
      return { ...report, ...result };
    } catch (error) {
      throw error instanceof ModuleFailure ? new ModuleFailure(error.message, { ...report, ...error.fields }) : error;
    }
  },
});
