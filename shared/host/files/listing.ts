import { sh } from '../../transport/script.ts';
import type { Reader } from '../api.ts';
import { option } from '../commands.ts';
import { ModuleFailure } from '../failure.ts';
import { isolated } from '../frames.ts';
import type { Outcome } from '../outcome.ts';
import { askEach } from '../reading.ts';
import { joinPath, operand } from './names.ts';
import { requireStandIns, standInFunction } from './stand-ins.ts';
import { type FileStatus, parseStatus, setStatusFormat, statusFieldCount, statusInPython } from './status.ts';

export interface Entry {
  /** Relative to the folder that was listed. */
  readonly name: string;
  readonly path: string;
  readonly status: FileStatus;
}

export interface Listing {
  /** Of the folder itself, if it could be entered. */
  readonly own?: FileStatus | undefined;
  /** Each folder comes before what it holds. */
  readonly entries: Entry[];
  /** What the host said about the parts that could not be read. */
  readonly complaints: string[];
}

/** In a busy folder, a file may go between being named and being looked at. */
const vanished = /^(stat|find): .*: No such file or directory$/;

const walkInPython = `${statusInPython}def walk(path, depth):
 try:
  sys.stdout.buffer.write(status(path) + b"/" + os.fsencode(path) + b"//\\n")
  if depth and os.path.isdir(path) and not os.path.islink(path):
   for entry in os.listdir(path): walk(path + "/" + entry, depth - 1)
 except OSError as error: sys.stderr.buffer.write(os.fsencode("find: %s: %s\\n" % (path, error.strerror)))
walk(".", int(sys.argv[1]))`;

/** Undefined if the lister did not work: one that does tells of the folder itself. */
function parseListing(folder: string, { stdout, stderr }: Outcome): Listing | undefined {
  requireStandIns(stderr);
  const [wasEntered, records] = [stdout !== '', stdout.slice(1).split('//\n')];
  const [own, ...entries] = records.flatMap((record) => {
    const fields = record.split('/');
    const status = parseStatus(fields.slice(0, statusFieldCount).join('/'));
    const name = fields.slice(statusFieldCount + 1).join('/');
    return status ? [{ name, path: joinPath(folder, name), status }] : [];
  });
  if (wasEntered && own?.name !== '') return undefined;
  return {
    own: own?.status,
    entries,
    complaints: stderr.split('\n').filter((line) => line !== '' && !vanished.test(line)),
  };
}

/** Lists what is under each folder, in one round trip. Links below the top are not followed. */
export async function listFolders(target: Reader, folders: readonly string[], depth?: number): Promise<Listing[]> {
  if (folders.length === 0) return [];
  // No relative name holds two slashes in a row, so they end a record whatever the name is.
  const listers = [
    [setStatusFormat, sh`find . ${option('-maxdepth', depth)} -exec stat -c "$format/%n//" {} +`],
    [standInFunction, sh`stand_in 'find or stat' ${walkInPython} ${depth ?? -1}`],
  ] as const;
  for (const [prelude, list] of listers) {
    // With an empty name, `cd` would succeed and stay where it is.
    const scripts = folders.map((folder) =>
      isolated(sh`cd -P ${operand(folder) || '/dev/null'} && printf + && ${list}`),
    );
    const [, ...outcomes] = await askEach(target, [prelude, ...scripts]);
    const listings = outcomes.flatMap((outcome, index) => parseListing(folders[index] ?? '', outcome) ?? []);
    if (listings.length === folders.length) return listings;
  }
  throw new ModuleFailure(`Could not list ${folders[0]}: neither the host's find and stat nor its Python work.`);
}

export async function listFolder(target: Reader, folder: string, depth?: number): Promise<Listing> {
  const [listing] = await listFolders(target, [folder], depth);
  return listing ?? { entries: [], complaints: [] };
}
