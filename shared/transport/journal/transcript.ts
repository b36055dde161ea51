import { createHash } from 'node:crypto';
import { packText, unpackText } from '../../formats/packed-text.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type JournalBook, OutcomeUnknownError, type Reply, TimeoutError, UnreachableError } from '../api.ts';
import type { Request } from './link.ts';

export type RequestKind = 'read' | 'change' | 'reboot';

/** A request and what the module was told. Errors count, as a module may catch one and go on. */
export interface Exchange {
  readonly hash: string;
  readonly outcome: Reply | DroverError;
}

export interface Transcript {
  /** The index of the first exchange. */
  readonly first: number;
  readonly exchanges: readonly Exchange[];
  /** The hash of the request that follows the exchanges, in a claim. */
  readonly claimed?: string | undefined;
}

export function hashRequest(kind: RequestKind, { script, stdin }: Request): string {
  const hash = createHash('sha256').update(`${kind} ${script.length} ${stdin?.length ?? 0} ${script}`);
  if (stdin instanceof Uint8Array) hash.update(stdin);
  return hash.digest('base64').slice(0, 22);
}

const errorClasses = { unreachable: UnreachableError, unknown: OutcomeUnknownError, timeout: TimeoutError };
const errorKinds = ['unreachable', 'unknown', 'timeout'] as const;

type StoredExchange =
  | { hash: string; rc: number; stdout: string; stderr: string }
  | { hash: string; message: string; remedy: string | undefined; kind: (typeof errorKinds)[number] | undefined };

const pieceBytes = 64 * 1024;

/** The JSON of a `StoredExchange`. It comes in pieces, since the output may be the whole of a large file. */
function* storeExchange({ hash, outcome }: Exchange): Generator<string> {
  if (outcome instanceof DroverError) {
    const kind = errorKinds.find((name) => outcome instanceof errorClasses[name]);
    yield JSON.stringify({ hash, message: outcome.message, remedy: outcome.remedy, kind } satisfies StoredExchange);
    return;
  }
  const { rc, stdout, stderr } = outcome;
  yield `{"hash":${JSON.stringify(hash)},"rc":${JSON.stringify(rc)},"stdout":"`;
  for (let start = 0; start < stdout.length; start += pieceBytes) {
    yield JSON.stringify(stdout.toString('latin1', start, start + pieceBytes)).slice(1, -1);
  }
  yield `","stderr":${JSON.stringify(stderr.toString('latin1'))}}`;
}

function* storeTranscript({ first, exchanges, claimed }: Transcript): Generator<string> {
  yield `[${first},[`;
  for (const [index, exchange] of exchanges.entries()) {
    if (index > 0) yield ',';
    yield* storeExchange(exchange);
  }
  yield `],${JSON.stringify(claimed ?? null)}]`;
}

function restoreExchange(stored: StoredExchange): Exchange {
  if ('message' in stored) {
    const ErrorClass = stored.kind ? errorClasses[stored.kind] : DroverError;
    return { hash: stored.hash, outcome: new ErrorClass(stored.message, { remedy: stored.remedy }) };
  }
  const { hash, rc, stdout, stderr } = stored;
  return { hash, outcome: { rc, stdout: Buffer.from(stdout, 'latin1'), stderr: Buffer.from(stderr, 'latin1') } };
}

const packing = { plain: 1, deflated: 2, longestPlain: 255 };

export const sealTranscript = (book: JournalBook, transcript: Transcript): Buffer =>
  book.seal(Buffer.concat([...packText(storeTranscript(transcript), packing)]));

export function unsealTranscript(book: JournalBook, sealed: Uint8Array): Transcript {
  try {
    const json = unpackText(book.unseal(sealed), packing);
    const [first, exchanges, claimed]: [number, StoredExchange[], string | null] = JSON.parse(json);
    return { first, exchanges: exchanges.map(restoreExchange), claimed: claimed ?? undefined };
  } catch {
    throw outcomeUnknown('its journal entry is damaged, or was written by a newer Drover');
  }
}

export function outcomeUnknown(cause: string): OutcomeUnknownError {
  return new OutcomeUnknownError(`Outcome unknown: this task may have run, but ${cause}.`, {
    remedy: 'Check the state of the host before you run the task again.',
  });
}
