import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type JournalBook, OutcomeUnknownError, type Reply, TimeoutError, UnreachableError } from '../api.ts';
import type { Request } from './link.ts';

export type RequestKind = 'read' | 'change' | 'reboot';

/** A request and what the module was told. Errors count, as a module may catch one and go on. */
export interface Step {
  readonly hash: string;
  readonly outcome: Reply | DroverError;
}

export interface Transcript {
  /** The index of the first step. */
  readonly first: number;
  readonly steps: readonly Step[];
  /** The hash of the request that follows the steps, in a claim. */
  readonly claimed?: string | undefined;
}

export function hashRequest(kind: RequestKind, { script, stdin }: Request): string {
  const hash = createHash('sha256').update(`${kind} ${script.length} ${stdin?.length ?? 0} ${script}`);
  if (stdin instanceof Uint8Array) hash.update(stdin);
  return hash.digest('base64').slice(0, 22);
}

const errorClasses = { unreachable: UnreachableError, unknown: OutcomeUnknownError, timeout: TimeoutError };
const errorKinds = ['unreachable', 'unknown', 'timeout'] as const;

type StoredStep =
  | { hash: string; rc: number; stdout: string; stderr: string }
  | { hash: string; message: string; remedy: string | undefined; kind: (typeof errorKinds)[number] | undefined };

function storeStep({ hash, outcome }: Step): StoredStep {
  if (outcome instanceof DroverError) {
    const kind = errorKinds.find((name) => outcome instanceof errorClasses[name]);
    return { hash, message: outcome.message, remedy: outcome.remedy, kind };
  }
  return { hash, rc: outcome.rc, stdout: outcome.stdout.toString('latin1'), stderr: outcome.stderr.toString('latin1') };
}

function restoreStep(stored: StoredStep): Step {
  if ('message' in stored) {
    const ErrorClass = stored.kind ? errorClasses[stored.kind] : DroverError;
    return { hash: stored.hash, outcome: new ErrorClass(stored.message, { remedy: stored.remedy }) };
  }
  const { hash, rc, stdout, stderr } = stored;
  return { hash, outcome: { rc, stdout: Buffer.from(stdout, 'latin1'), stderr: Buffer.from(stderr, 'latin1') } };
}

/** The first byte of a transcript. */
const Format = { plain: 1, deflated: 2 } as const;
const worthDeflating = 256;

export function sealTranscript(book: JournalBook, { first, steps, claimed }: Transcript): Buffer {
  const json = Buffer.from(JSON.stringify([first, steps.map(storeStep), claimed]));
  if (json.length < worthDeflating) return book.seal(Buffer.concat([Buffer.of(Format.plain), json]));
  return book.seal(Buffer.concat([Buffer.of(Format.deflated), deflateRawSync(json, { level: 1 })]));
}

export function unsealTranscript(book: JournalBook, sealed: Uint8Array): Transcript {
  try {
    const bytes = book.unseal(sealed);
    if (bytes[0] !== Format.plain && bytes[0] !== Format.deflated) throw new Error('unknown format');
    const json = bytes[0] === Format.plain ? bytes.subarray(1) : inflateRawSync(bytes.subarray(1));
    const [first, steps, claimed]: [number, StoredStep[], string | null] = JSON.parse(json.toString());
    return { first, steps: steps.map(restoreStep), claimed: claimed ?? undefined };
  } catch {
    throw outcomeUnknown('its journal entry is damaged, or was written by a newer Drover');
  }
}

export function outcomeUnknown(cause: string): OutcomeUnknownError {
  return new OutcomeUnknownError(`Outcome unknown: this task may have run, but ${cause}.`, {
    remedy: 'Check the state of the host before you run the task again.',
  });
}
