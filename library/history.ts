import type { Backend } from '../shared/backend/backend.ts';
import { driftAsData, findDrift } from '../shared/requests/drift/drift.ts';
import { chooseRun, findRuns, statusOf, withBackend } from '../shared/requests/history.ts';
import type { RunRecord } from '../shared/run/api.ts';
import { followRun } from '../shared/run/follow.ts';
import type { Drift, Place, RunEvent, RunStatus, RunSummary, StoredRun } from './api.ts';
import { eventTranslator } from './events.ts';
import { callerOf, checkDrift, checkListing, checkReading } from './options.ts';

function summaryOf(record: RunRecord, status: RunStatus): RunSummary {
  const { id, title, startedBy, startedAt, checkMode, revision, extraVariables = [], end } = record;
  const over = { endedAt: end?.time, hosts: end?.hosts };
  return { id, title, status, startedBy, startedAt, checkMode, revision, extraVariables, ...over };
}

function inHistory<T>(place: Place, work: (backend: Backend, cwd: string) => Promise<T>): Promise<T> {
  const { env, cwd } = callerOf(place, () => {});
  return withBackend({ stack: place.stack, env }, (backend) => work(backend, cwd));
}

export async function listRuns(given: unknown): Promise<RunSummary[]> {
  const options = checkListing(given);
  const found = await inHistory(options, (backend) => findRuns(backend, options));
  return found.map(({ record, status }) => summaryOf(record, status));
}

export async function drift(given: unknown): Promise<Drift> {
  const options = checkDrift(given);
  return driftAsData(await inHistory(options, (backend, cwd) => findDrift(backend, cwd, options.host)), Number);
}

export async function readRun(run: unknown, given: unknown): Promise<StoredRun> {
  const { id, options } = checkReading(run, given);
  return inHistory(options, async (backend, cwd) => {
    const record = await chooseRun(backend, id, cwd);
    const translate = eventTranslator(record.id);
    const events: RunEvent[] = [];
    for await (const stored of followRun(backend.ports, record.id, { wait: false })) {
      const event = translate(stored);
      if (event) events.push(event);
    }
    const last = events.at(-1);
    const result = last?.kind === 'end' ? last.result : undefined;
    return { ...summaryOf(record, await statusOf(backend, record)), events, result };
  });
}
