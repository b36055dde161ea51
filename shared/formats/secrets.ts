import { decodeText } from '../utilities/bytes.ts';
import { cached } from '../utilities/cache.ts';
import { undefinedOnFault } from '../utilities/diagnostic.ts';
import { isDict, isList, sourceText, type Value } from '../values/value.ts';
import { unicodeEscape } from './json.ts';
import { parseData } from './loader.ts';

export const secretMask = '********';

/** What the name of a setting or an environment variable has in it if its value is a secret. */
export const secretName = /passw|pass\b|_pwd|secret|token|credential|[_.-]key\b|apikey/i;

/** A shorter secret is masked only where it is a whole value: as a part of one, it would match all over. */
const shortestWithinText = 4;
/** Above the size up to which a diff shows a file. */
const largestSecret = 1_000_000;

function textsIn(value: Value): string[] {
  if (isList(value) || isDict(value)) return [...value.values()].flatMap(textsIn);
  if (value instanceof Uint8Array) return value.length > largestSecret || value.includes(0) ? [] : [decodeText(value)];
  return [sourceText(value) ?? (typeof value === 'bigint' || typeof value === 'number' ? String(value) : '')];
}

function valuesOfDocument(text: string): string[] {
  if (!/^\s*[[{-]|:\s/.test(text)) return [];
  return undefinedOnFault(() => textsIn(parseData(text, { file: '<secret>', onDuplicateKey() {} }))) ?? [];
}

/** A secret may be a whole file, of which output shows a line, a variable or the right side of a setting. */
function partsOf(secret: string): string[] {
  const values = [secret, ...valuesOfDocument(secret)];
  const lines = values.flatMap((value) => value.split('\n')).map((line) => line.trim());
  const settings = lines.flatMap((line) => /^(?:export )?[\w.-]+ *= *["']?(.*?)["']?$/.exec(line)?.[1] ?? []);
  return [...values, secret.trim(), ...[...lines, ...settings].filter(({ length }) => length >= shortestWithinText)];
}

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const inAscii = (json: string): string => json.replace(/[\x7f-\uffff]/g, unicodeEscape);
const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' };

/** Within a longer text, such as `user:password`, base64 spells a secret in one of three ways, less its two ends. */
function inBase64(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...inner];
}

function spellingsOf(text: string): string[] {
  if (text.length < shortestWithinText) return [text];
  const bytes = Buffer.from(text);
  const inUrl = encodeURIComponent(bytes.toString()).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const quoted = [`'"'"'`, "'\\''", "''"].map((quote) => text.replaceAll("'", quote));
  const inPython = text.replaceAll('\\', '\\\\');
  return [
    ...[text, inJson(text), inAscii(inJson(text)), inPython, inPython.replaceAll("'", "\\'")],
    ...quoted.flatMap((each) => [each, inJson(each), each.replaceAll('\\', '\\\\').replaceAll("'", "\\'")]),
    ...[inUrl, inUrl.replaceAll('%2F', '/'), encodeURIComponent(bytes.toString())],
    text.replace(/[&<>"']/g, (mark) => entities[mark] ?? mark),
    ...inBase64(bytes),
  ];
}

/** A hash of the first few characters, so that one pass over a text looks for all secrets. */
function openingAt(text: string, start: number): number {
  let hash = 0;
  for (let index = start; index < start + shortestWithinText; index++)
    hash = (hash * 131 + text.charCodeAt(index)) & 0xfffffff;
  return hash;
}

/** The secrets that a run has decrypted or looked up. */
export class KnownSecrets {
  private readonly found = new Set<string>();
  private readonly unindexed: string[] = [];
  private readonly spellings = new Set<string>();
  private readonly lengthsByOpening = new Map<number, Set<number>>();

  get all(): ReadonlySet<string> {
    return this.found;
  }

  /** Takes every text and number in the value. */
  add(value: Value): void {
    for (const text of textsIn(value)) {
      if (text === '' || text.length > largestSecret || this.found.has(text)) continue;
      this.found.add(text);
      this.unindexed.push(text);
    }
  }

  mask(text: string): string {
    if (this.found.size === 0) return text;
    this.index();
    if (this.spellings.has(text)) return secretMask;
    let [masked, covered] = ['', 0];
    for (let start = 0; start + shortestWithinText <= text.length; start++) {
      const lengths = this.lengthsByOpening.get(openingAt(text, start));
      if (!lengths) continue;
      for (const length of lengths) {
        const end = start + length;
        if (end <= covered || end > text.length || !this.spellings.has(text.slice(start, end))) continue;
        // Secrets that overlap share one mask.
        if (start >= covered) masked += text.slice(covered, start) + secretMask;
        covered = end;
      }
    }
    return masked + text.slice(covered);
  }

  private index(): void {
    if (this.unindexed.length === 0) return;
    for (const spelling of this.unindexed.splice(0).flatMap(partsOf).flatMap(spellingsOf)) {
      if (spelling !== '') this.spellings.add(spelling);
      if (spelling.length < shortestWithinText) continue;
      cached(this.lengthsByOpening, openingAt(spelling, 0), () => new Set<number>()).add(spelling.length);
    }
  }
}
