import { sh } from '../../transport/script.ts';
import type { Reader } from '../api.ts';
import { isolated } from '../frames.ts';
import { askEach } from '../reading.ts';
import { joinPath, operand } from './names.ts';
import { type FileStatus, parseStatus, setStatusFormat, statusFieldCount } from './status.ts';

export interface Entry {
  /** Relative to the folder that was listed. */
  readonly name: string;
  readonly path: string;
  readonly status: FileStatus;
}

export interface Listing {
  /** Each folder comes before what it holds. */
  readonly entries: Entry[];
  /** What the host said about the parts that could not be read. */
  readonly complaints: string[];
}

/** In a busy folder, a file may go between being named and being looked at. */
const vanished = /^(stat|find): .*: No such file or directory$/;

/** Lists what is under each folder, in one round trip. Links below the top are not followed. */
export async function listFolders(target: Reader, folders: readonly string[], depth?: number): Promise<Listing[]> {
  if (folders.length === 0) return [];
  const limit = depth === undefined ? [] : ['-maxdepth', depth];
  // No relative name holds two slashes in a row, so they end a record whatever the name is.
  const list = (folder: string) =>
    sh`cd -P ${operand(folder)} && find . -mindepth 1 ${limit} -exec stat -c "$format/%n//" {} +`;
  const [, ...outcomes] = await askEach(target, [setStatusFormat, ...folders.map((folder) => isolated(list(folder)))]);
  return folders.map((folder, index) => ({
    entries: (outcomes[index]?.stdout ?? '').split('//\n').flatMap((record) => {
      const fields = record.split('/');
      const status = parseStatus(fields.slice(0, statusFieldCount).join('/'));
      const name = fields.slice(statusFieldCount + 1).join('/');
      return status ? [{ name, path: joinPath(folder, name), status }] : [];
    }),
    complaints: (outcomes[index]?.stderr ?? '').split('\n').filter((line) => line !== '' && !vanished.test(line)),
  }));
}

export async function listFolder(target: Reader, folder: string, depth?: number): Promise<Listing> {
  const [listing] = await listFolders(target, [folder], depth);
  return listing ?? { entries: [], complaints: [] };
}
