import { readSections } from '../../modules/files/support/sections.ts';
import type { Target } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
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
export async function listFolders(target: Target, folders: readonly string[], depth?: number): Promise<Listing[]> {
  if (folders.length === 0) return [];
  const limit = depth === undefined ? [] : ['-maxdepth', depth];
  // No relative name holds two slashes in a row, so they end a record whatever the name is.
  const list = (folder: string) =>
    sh`cd -P ${operand(folder)} && find . -mindepth 1 ${limit} -exec stat -c "$format/%n//" {} +`;
  const outputs = await readSections(target, [
    setStatusFormat,
    ...folders.flatMap((folder) => [sh`{ errors=$( (${list(folder)}) 2>&1 >&3); } 3>&1`, sh`printf %s "$errors"`]),
  ]);
  const text = (index: number) => decodeText(outputs[index] ?? Buffer.alloc(0));
  return folders.map((folder, index) => ({
    entries: text(2 * index + 1)
      .split('//\n')
      .flatMap((record) => {
        const fields = record.split('/');
        const status = parseStatus(fields.slice(0, statusFieldCount).join('/'));
        const name = fields.slice(statusFieldCount + 1).join('/');
        return status ? [{ name, path: joinPath(folder, name), status }] : [];
      }),
    complaints: text(2 * index + 2)
      .split('\n')
      .filter((line) => line !== '' && !vanished.test(line)),
  }));
}

export async function listFolder(target: Target, folder: string, depth?: number): Promise<Listing> {
  const [listing] = await listFolders(target, [folder], depth);
  return listing ?? { entries: [], complaints: [] };
}
