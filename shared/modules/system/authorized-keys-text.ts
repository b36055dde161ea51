import { ModuleFailure } from '../../host/failure.ts';
import { joinLines, linesOf } from '../../utilities/lines.ts';

interface Key {
  readonly options: readonly string[];
  readonly type: string;
  readonly blob: string;
  readonly comment: string;
}

export interface KeyRequest {
  /** One key a line. */
  readonly key: string;
  readonly state: 'present' | 'absent';
  readonly exclusive: boolean;
  readonly key_options?: string | undefined;
  readonly comment?: string | undefined;
}

const keyType =
  /^(sk-|webauthn-sk-)?(ssh-(rsa|dss|ed25519|xmss)|ecdsa-sha2-nistp\d+|rsa-sha2-(256|512))(-cert-v01)?(@openssh\.com)?$/;

/** Splits at `separators`, except between double quotes. */
const piecesOf = (text: string, separators: string): string[] =>
  text.match(new RegExp(`(?:"(?:\\\\.|[^"\\\\])*"|[^${separators}])+`, 'g')) ?? [];

const optionsIn = (text: string) => piecesOf(text, ',').map((option) => option.trim());

export function parseKey(line: string): Key | undefined {
  if (line.trimStart().startsWith('#')) return undefined;
  const words = piecesOf(line, '\\s');
  const index = words.findIndex((word) => keyType.test(word));
  const [type, blob, ...comment] = words.slice(index);
  if (index < 0 || type === undefined || blob === undefined) return undefined;
  return { options: optionsIn(words.slice(0, index).join(' ')), type, blob, comment: comment.join(' ') };
}

const format = ({ options, type, blob, comment }: Key) =>
  `${options.length > 0 ? `${options.join(',')} ` : ''}${type} ${blob} ${comment}`;

const isSame = (a: Key, b: Key) =>
  format({ ...a, options: a.options.toSorted() }) === format({ ...b, options: b.options.toSorted() });

function wantedKeys({ key, key_options, comment }: KeyRequest): Key[] {
  if (/[\r\n]/.test(`${key_options?.trim()}${comment?.trim()}`)) {
    throw new ModuleFailure('key_options and comment cannot hold a line break.');
  }
  const lines = key.split(/\r\n?|\n/).filter((line) => line !== '' && !line.startsWith('#'));
  return lines.map((line) => {
    const parsed = parseKey(line);
    if (!parsed) throw new ModuleFailure(`invalid key specified: ${line}`);
    const options = key_options === undefined ? parsed.options : optionsIn(key_options);
    return { ...parsed, options, comment: comment?.trim() ?? parsed.comment };
  });
}

/** The new text of an authorized_keys file. Undefined if it is as wanted. */
export function editAuthorizedKeys(request: KeyRequest, text: string): string | undefined {
  // Lines that hold no key stay as they are, under their number.
  const entries = new Map<string | number, Key | string>();
  for (const [number, line] of linesOf(text).entries()) {
    const key = parseKey(line);
    if (key) entries.delete(key.blob);
    entries.set(key?.blob ?? number, key ?? line);
  }
  const wanted = wantedKeys(request);
  let changed = false;
  for (const key of wanted) {
    const existing = entries.get(key.blob);
    const isRight = request.state === 'present' ? typeof existing === 'object' && isSame(existing, key) : !existing;
    if (isRight) continue;
    changed = true;
    entries.delete(key.blob);
    if (request.state === 'present') entries.set(key.blob, key);
  }
  if (request.state === 'present' && request.exclusive) {
    const blobs = new Set<string | number>(wanted.map(({ blob }) => blob));
    for (const id of entries.keys()) if (!blobs.has(id)) changed = entries.delete(id);
  }
  if (!changed) return undefined;
  return joinLines([...entries.values()].map((entry) => (typeof entry === 'string' ? entry : format(entry))));
}
