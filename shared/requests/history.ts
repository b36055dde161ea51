import type { Backend, BackendChoice } from '../backend/backend.ts';
import { openBackend } from '../backend/open.ts';
import { realPath } from '../backend/stack/paths.ts';
import { type listOptions, type RunStatus, usualCount } from '../config/history-options.ts';
import type { OptionValues } from '../config/run-options.ts';
import type { HostStats, RunRecord } from '../run/api.ts';
import { listRuns, readHostStats, readRun } from '../run/history.ts';
import { DroverError } from '../utilities/diagnostic.ts';

export async function withBackend<T>(choice: BackendChoice, work: (backend: Backend) => Promise<T>): Promise<T> {
  const backend = await openBackend(choice);
  try {
    return await work(backend);
  } finally {
    await backend.close();
  }
}

export async function statusOf(backend: Backend, record: RunRecord): Promise<RunStatus> {
  return record.end?.verdict ?? ((await backend.isInterrupted(record)) ? 'interrupted' : 'running');
}

export const starterOf = ({ startedBy: { kind, name } }: RunRecord): string =>
  kind === 'user' ? name : `${kind} ${name}`;

/** Any other subfolder may be a project of its own, as `staging` is. */
const projectPart = /\/(roles|group_vars|host_vars)(\/.*)?$|\/(tasks|handlers|vars|templates|files)$/;

/** Tells the runs of the project in `cwd` from others. */
export function isOfProject(cwd: string): (record: RunRecord) => boolean {
  const here = realPath(cwd);
  const places = [here, here.replace(projectPart, '')];
  return ({ invocation, folders = invocation ? [invocation.cwd] : [] }) =>
    folders.some((folder) => places.includes(realPath(folder)));
}

export const otherBackendHint = ({ stack }: Backend): string => (stack ? '' : ' For the runs of a stack, add --stack.');

/** The run with this id, or else the latest of the project in `cwd`. */
export async function chooseRun(backend: Backend, id: string | undefined, cwd = process.cwd()): Promise<RunRecord> {
  const [{ ports }, elsewhere] = [backend, otherBackendHint(backend)];
  if (id !== undefined) {
    const record = await readRun(ports, id);
    if (record) return record;
    throw new DroverError(`There is no run ${id}.`, { remedy: `"drover runs" lists them.${elsewhere}` });
  }
  const isOwn = isOfProject(cwd);
  for await (const record of listRuns(ports)) if (isOwn(record)) return record;
  throw new DroverError(`There are no runs yet of the project in ${realPath(cwd)}.`, {
    remedy: `Go to the folder that the run was started in, or give an id from "drover runs".${elsewhere}`,
  });
}

export type RunFilter = OptionValues<typeof listOptions>;

export interface Listed {
  readonly record: RunRecord;
  readonly status: RunStatus;
  /** Of the host that was asked for. */
  readonly recap?: HostStats | undefined;
}

/** How many runs are looked at side by side, as each may cost a request. */
const groupSize = 25;

async function admit(backend: Backend, record: RunRecord, filter: RunFilter): Promise<Listed | undefined> {
  const { kind, name } = record.startedBy;
  if (filter.trigger !== undefined && filter.trigger !== kind && filter.trigger !== name) return undefined;
  const status = await statusOf(backend, record);
  if (filter.status !== undefined && filter.status !== status) return undefined;
  if (filter.host === undefined) return { record, status };
  const recap = await readHostStats(backend.ports, record.id, filter.host);
  return recap && { record, status, recap };
}

export async function findRuns(backend: Backend, filter: RunFilter): Promise<Listed[]> {
  const wanted = (filter.count ?? usualCount) || Number.POSITIVE_INFINITY;
  const found: Listed[] = [];
  const group: RunRecord[] = [];
  async function takeGroup(): Promise<void> {
    const admitted = await Promise.all(group.splice(0).map((record) => admit(backend, record, filter)));
    found.push(...admitted.filter((listed) => listed !== undefined));
  }
  for await (const record of listRuns(backend.ports)) {
    if (group.push(record) === groupSize) await takeGroup();
    if (found.length >= wanted) break;
  }
  await takeGroup();
  return found.slice(0, wanted);
}
