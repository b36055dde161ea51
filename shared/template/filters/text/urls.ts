import { isIPv6 } from 'node:net';
import { encodeText } from '../../../utilities/bytes.ts';
import { isIterable, iterate } from '../../../values/compare.ts';
import { toDict } from '../../../values/plain.ts';
import { pyStr } from '../../../values/text.ts';
import { isDict, type Value } from '../../../values/value.ts';
import type { Filter } from '../../plugin.ts';
import { anything, define, optional, refuse, text } from '../signature.ts';

const percentEncoded = (bytes: Uint8Array): string =>
  Buffer.from(bytes).toString('hex').toUpperCase().replace(/../g, '%$&');

const quotePath = (value: Value): string =>
  pyStr(value).replace(/[^\w.~/-]+/g, (unsafe) => percentEncoded(encodeText(unsafe)));

const quoteQuery = (value: Value): string => quotePath(value).replaceAll('/', '%2F').replaceAll('%20', '+');

function urlEncode(input: Value): string {
  if (typeof input === 'string' || !isIterable(input)) return quotePath(input);
  const pairs = isDict(input) ? [...input] : iterate(input).map(iterate);
  if (pairs.some((pair) => pair.length !== 2)) refuse('each item must be a pair of a name and a value');
  return pairs.map((pair) => pair.map(quoteQuery).join('=')).join('&');
}

const urlDecode = (input: string): string =>
  input
    .replaceAll('+', ' ')
    .replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

/** Splits as Python's `urllib.parse.urlsplit` does, which accepts far more than `URL` and changes nothing. */
export function splitUrl(url: string): Record<'scheme' | 'netloc' | 'path' | 'query' | 'fragment', string> {
  const clean = url.replace(/^[\0- ]+|[\t\r\n]/g, '');
  const [, scheme = '', netloc = '', path = '', query = '', fragment = ''] =
    /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(clean) ?? [];
  if (/[[\]]/.test(netloc) && !isIPv6(/(?:^|@)\[(.*)\](?::[^@]*)?$/.exec(netloc)?.[1] ?? '')) {
    refuse('the URL has an invalid IPv6 address');
  }
  return { scheme: scheme.toLowerCase(), netloc, path, query, fragment };
}

function urlParts(url: string) {
  const { scheme, netloc, path, query, fragment } = splitUrl(url);
  const at = netloc.lastIndexOf('@');
  const [, username = null, password = null] = (at >= 0 && /^([^:]*)(?::(.*))?$/s.exec(netloc.slice(0, at))) || [];
  const [, bracketed, bare, port] = /^(?:\[(.*)\]|([^:]*))(?::(.*))?$/s.exec(netloc.slice(at + 1)) ?? [];
  if (port && !(/^\d+$/.test(port) && Number(port) <= 65_535)) refuse('the port of the URL must be from 0 to 65535');
  const hostname = (bracketed ?? bare)?.replace(/^[^%]*/, (name) => name.toLowerCase()) || null;
  return { fragment, hostname, netloc, password, path, port: port ? BigInt(port) : null, query, scheme, username };
}

export const urlFilters: Record<string, Filter> = {
  urlencode: define(anything, {}, urlEncode),
  urldecode: define(text, {}, urlDecode),
  urlsplit: define(text, { query: optional(text, '') }, (url, { query }) => {
    const parts = toDict(urlParts(url));
    const part = query ? parts.get(query) : parts;
    return part === undefined
      ? refuse(`a URL has no "${query}"`, `Use one of: ${[...parts.keys()].join(', ')}.`)
      : part;
  }),
};
