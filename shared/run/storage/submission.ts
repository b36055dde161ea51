import { randomUUID } from 'node:crypto';
import { defaultSettings } from '../../config/load.ts';
import type { RunRequest } from '../api.ts';
import { packPart, type StoredRecord } from './records.ts';
import type { RunStore } from './run-store.ts';
import { RunKey } from './seal.ts';

const [keyNamePart, requestPart] = [0, 1];

/** Stores the request under a new key. Of several submissions with one id, the first stands. */
export async function submit(run: RunStore, request: RunRequest, key = new RunKey()): Promise<void> {
  // The key is a blob, not an item, so that no backup of the table can bring it back.
  const keyName = `keys/${run.id}-${randomUUID()}`;
  await run.ports.blobs.put(keyName, key.bytes);
  const isFirst = await run.create(run.key('submission'), [packPart(keyName), packPart(request, key)]);
  if (!isFirst) await run.ports.blobs.delete(keyName);
}

export interface Submission {
  readonly key: RunKey;
  readonly request: RunRequest;
}

async function keyOf(run: RunStore, submission: StoredRecord): Promise<RunKey | undefined> {
  const bytes = await run.ports.blobs.get(await submission.read<string>(keyNamePart));
  return bytes && new RunKey(bytes);
}

export async function readKey(run: RunStore): Promise<RunKey | undefined> {
  const record = await run.get(run.key('submission'));
  return record && keyOf(run, record);
}

/** Undefined if the run is over, or was never submitted. */
export async function readSubmission(run: RunStore): Promise<Submission | undefined> {
  const record = await run.get(run.key('submission'));
  const key = record && (await keyOf(run, record));
  if (!key) return undefined;
  const request = await record.read<RunRequest>(requestPart, key);
  // The release that stored the request may have known fewer settings.
  const settings = { ...defaultSettings, ...request.program.settings };
  return { key, request: { ...request, program: { ...request.program, settings } } };
}

export async function destroyKey(run: RunStore): Promise<void> {
  const record = await run.get(run.key('submission'));
  if (record) await run.ports.blobs.delete(await record.read<string>(keyNamePart));
}
