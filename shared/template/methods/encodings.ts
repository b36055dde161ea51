import { domainToASCII } from 'node:url';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { decodeEscapes } from '../../utilities/words.ts';
import { escapeCharacter } from '../../values/text.ts';
import { refuse } from '../filters/signature.ts';

interface Codec {
  /** The characters that it cannot write. */
  readonly invalid: RegExp;
  encode(text: string): Buffer;
  /** Bytes that it cannot read come out as lone surrogates. */
  decode(bytes: Buffer): string;
}

const loneSurrogates = /\p{Cs}/gu;
const wholePairs = (bytes: Buffer): Buffer => (bytes.length % 2 === 0 ? bytes : refuse('the UTF-16 data is truncated'));
const latin1: Codec = {
  invalid: /[^\0-\xff]/gu,
  encode: (text) => Buffer.from(text, 'latin1'),
  decode: (bytes) => bytes.toString('latin1'),
};
const utf8: Codec = { invalid: loneSurrogates, encode: encodeText, decode: decodeText };
const utf16le: Codec = {
  invalid: loneSurrogates,
  encode: (text) => Buffer.from(text, 'utf16le'),
  decode: (bytes) => wholePairs(bytes).toString('utf16le'),
};
const utf16be: Codec = {
  invalid: loneSurrogates,
  encode: (text) => utf16le.encode(text).swap16(),
  decode: (bytes) => utf16le.decode(Buffer.from(wholePairs(bytes)).swap16()),
};

const withMark = (codec: Codec): Codec => ({
  invalid: codec.invalid,
  encode: (text) => codec.encode(`\ufeff${text}`),
  decode: (bytes) =>
    (codec === utf16le && bytes[0] === 0xfe && bytes[1] === 0xff ? utf16be : codec)
      .decode(bytes)
      .replace(/^\ufeff/, ''),
});

const codecs = new Map<string, Codec>([
  ['utf8', utf8],
  ['utf8sig', withMark(utf8)],
  ['utf16', withMark(utf16le)],
  ['utf16le', utf16le],
  ['utf16be', utf16be],
  ['latin1', latin1],
  ['iso88591', latin1],
  [
    'ascii',
    {
      ...latin1,
      invalid: /[^\0-\x7f]/gu,
      decode: (bytes) =>
        latin1.decode(bytes).replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0))),
    },
  ],
  ['idna', { ...utf8, encode: (text) => Buffer.from(domainToASCII(text)) }],
  [
    'unicodeescape',
    {
      invalid: loneSurrogates,
      encode: (text) => Buffer.from(text.replace(/\\|[^ -~]/gu, escapeCharacter)),
      decode: (bytes) => decodeEscapes(latin1.decode(bytes)),
    },
  ],
]);

const codecNamed = (name: string): Codec =>
  codecs.get(name.toLowerCase().replace(/[-_ ]/g, '')) ??
  refuse(`The encoding '${name}' is not supported`, `Use one of: ${[...codecs.keys()].join(', ')}.`);

function repair(character: string, errors: string, replacement: string, failure: string): string {
  if (errors === 'ignore') return '';
  if (errors === 'replace') return replacement;
  if (errors === 'backslashreplace') return escapeCharacter(character).replace('\\udc', '\\x');
  if (errors === 'xmlcharrefreplace') return `&#${character.codePointAt(0)};`;
  return errors === 'surrogateescape' && /\p{Cs}/u.test(character) ? character : refuse(failure);
}

export function encodeAs(text: string, encoding: string, errors = 'strict'): Buffer {
  const { invalid, encode } = codecNamed(encoding);
  return encode(
    text.replace(invalid, (found) => repair(found, errors, '?', `'${encoding}' codec can't encode a character`)),
  );
}

export const decodeAs = (bytes: Uint8Array, encoding: string, errors = 'strict'): string =>
  codecNamed(encoding)
    .decode(Buffer.from(bytes))
    .replace(loneSurrogates, (found) => repair(found, errors, '\ufffd', `'${encoding}' codec can't decode a byte`));
