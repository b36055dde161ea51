import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { listFolder } from '../../../host/files/listing.ts';
import { baseName, inBatches } from '../../../host/files/names.ts';
import type { FileStatus } from '../../../host/files/status.ts';
import type { Plan } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { sh } from '../../../transport/script.ts';
import { cleanPath, type Parameters } from '../parameters.ts';
import { fromStock } from '../planning.ts';
import { type Host, type ResourceType, telling } from '../resource.ts';
import { matchesName } from './file-tree.ts';

const seconds = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const bytes = { b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };

/** A number, and a word of which the first letter counts. */
function readAmount(parameters: Parameters, name: string, units: Record<string, number>, usual: string) {
  const value = parameters.value(name);
  if (value === undefined) return undefined;
  const [, count, letter = usual] = /^(\d+)(?:([a-z])\w*)?$/i.exec(typeof value === 'string' ? value : '') ?? [];
  const unit = units[letter.toLowerCase()];
  // Ruby takes a leading zero for octal.
  if (count !== undefined && !/^0./.test(count) && unit) return Number(count) * unit;
  throw parameters.invalid(name, `text such as '2${usual}', with one of the units ${Object.keys(units).join(', ')}`);
}

/** Undefined for no limit. */
function readDepth(parameters: Parameters): number | undefined {
  const recurse = parameters.text('recurse') ?? 'false';
  if (recurse === 'true' || recurse === 'inf') return undefined;
  if (/^(\d+|false)$/.test(recurse)) return Number(recurse) || 0;
  throw parameters.invalid('recurse', 'true, false or a number of levels');
}

const mostNamed = 10;

async function planRemoval({ target }: Host, stock: readonly string[]): Promise<Plan> {
  if (stock.length === 0) return {};
  const snapshot = await inspect(target, { paths: stock.map((path) => ({ path })), skipsLinks: true });
  const paths = stock.filter((path) => snapshot.at(path).own);
  if (paths.length === 0) return {};
  const more = paths.length > mostNamed ? ` and ${paths.length - mostNamed} more` : '';
  return {
    ...telling('ensure', { message: `removed ${paths.slice(0, mostNamed).join(', ')}${more}` }),
    work: () => ({ commands: inBatches(paths.toReversed()).map((batch) => ({ script: sh`rm -rf -- ${batch}` })) }),
  };
}

export const tidy: ResourceType = (parameters, neighbours) => {
  const root = cleanPath(parameters.path('path') ?? '');
  const [age, size] = [readAmount(parameters, 'age', seconds, 'd'), readAmount(parameters, 'size', bytes, 'k')];
  const [depth, patterns] = [readDepth(parameters), parameters.texts('matches')];
  const clock = parameters.choice('type', ['atime', 'mtime', 'ctime']) ?? 'atime';
  const removesFolders = parameters.flag('rmdirs') ?? false;
  const mostFiles = parameters.number('max_files') ?? 0;
  // Puppet makes no backup of what it tidies, whatever this says.
  parameters.choice('backup', ['false']);
  if (patterns && depth === 0) throw parameters.fault('matches needs recurse.');

  function isDue(path: string, status: FileStatus, now: number): boolean {
    if (neighbours.files.has(path) || (status.kind === 'directory' && !removesFolders)) return false;
    if (patterns && !patterns.some((pattern) => matchesName(pattern, baseName(path), true))) return false;
    const isOld = age !== undefined && now - Math.floor(status[clock]) >= age;
    return isOld || (size === undefined ? age === undefined : status.size >= size);
  }

  async function findDue({ target }: Host): Promise<string[]> {
    const look = async () => (await inspect(target, { paths: [{ path: root }] })).at(root).own;
    const isEntered = depth !== 0 && (await look())?.kind === 'directory';
    const { entries, complaints } = isEntered ? await listFolder(target, root, depth) : { entries: [], complaints: [] };
    if (complaints.length > 0) throw new ModuleFailure(`Could not read all of ${root}: ${complaints[0]}`);
    if (mostFiles > 0 && entries.length > mostFiles) {
      throw new ModuleFailure(`${root} holds ${entries.length} entries, and max_files is ${mostFiles}.`);
    }
    // As for Puppet, listing a folder counts as reading it.
    const own = await look();
    const now = age === undefined ? 0 : Number((await ask(target, { now: sh`date +%s` })).now.stdout);
    const all = own ? [{ path: root, status: own }, ...entries] : [];
    return all.filter(({ path, status }) => isDue(path, status, now)).map(({ path }) => path);
  }

  return fromStock(findDue, planRemoval);
};
