import { isIPv6 } from 'node:net';
import { DroverError } from '../utilities/diagnostic.ts';
import { limits } from '../utilities/limits.ts';

const range = /\[(?:[a-z]:[a-z]|[\da-f]+:[\da-f]+)(?::\d+)?\]/gi;
const hostLabel = /^[\p{L}\p{N}_](?:[\p{L}\p{N}_-]*[\p{L}\p{N}])?$|^[\p{L}\p{N}]$/u;
const bracketedWithPort = /^\[(.+)\]:(\d+)$/;
const nameWithPort = /^((?:[^:[\]]|\[[^\]]*\])*):(\d+)$/;

function isAddress(written: string): boolean {
  const sample = written.includes('[') ? written.replace(range, '0') : written;
  return sample.includes(':') ? isIPv6(sample) : sample.split('.').every((label) => hostLabel.test(label));
}

/** A host name or IP address, which may hold ranges, and its port. Undefined for anything else. */
export function parseAddress(written: string): { host: string; port: bigint | undefined } | undefined {
  const [, host = written, port] = bracketedWithPort.exec(written) ?? nameWithPort.exec(written) ?? [];
  return isAddress(host) ? { host, port: port === undefined ? undefined : BigInt(port) } : undefined;
}

const letters = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function rangeItems(bounds: string, most: number): string[] {
  const fault = (cause: string) =>
    new DroverError(`The host range [${bounds}] ${cause}`, { remedy: 'Write it like [1:20], [01:20:2] or [a:f].' });
  const [, begin, end, step = '1'] =
    /^(\d*):(\d+)(?::(\d+))?$/.exec(bounds) ?? /^([a-z]):([a-z])(?::(\d+))?$/i.exec(bounds) ?? [];
  if (begin === undefined || end === undefined || Number(step) === 0)
    throw fault('must be begin:end or begin:end:step');
  const width = /^0./.test(begin) ? begin.length : 0;
  if (width > 0 && end.length !== width) throw fault('must have a begin and an end of equal length');
  const isLetters = letters.includes(end);
  const place = (bound: string) => (isLetters ? letters.indexOf(bound) : Number(bound));
  if (isLetters && place(begin) > place(end)) throw fault('must not begin after its end');
  const length = Math.max(0, Math.floor((place(end) - place(begin)) / Number(step)) + 1);
  if (!(length <= most)) throw new DroverError(`The host range makes more than ${limits.hostsInRange} hosts`);
  return Array.from({ length }, (_, index) => {
    const item = place(begin) + index * Number(step);
    return isLetters ? letters.charAt(item) : String(item).padStart(width, '0');
  });
}

/** `web[01:03]` is web01, web02 and web03. */
export function expandRanges(pattern: string): string[] {
  if (!pattern.includes('[')) return [pattern];
  let names = [''];
  for (const [index, part] of pattern.split(/\[([^\]]*)\]/).entries()) {
    if (part.includes('[')) throw new DroverError(`The host range in "${pattern}" has no closing "]"`);
    const items = index % 2 ? rangeItems(part, limits.hostsInRange / names.length) : [part];
    names = names.flatMap((name) => items.map((item) => name + item));
  }
  return names;
}
