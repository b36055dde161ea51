import { domainToASCII } from 'node:url';
import { type Codec, encodingRemedy, findCodec, loneSurrogates, plainEncodingName } from '../../formats/encodings.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { decodeEscapes } from '../../utilities/words.ts';
import { escapeCharacter } from '../../values/text.ts';
import { refuse } from '../filters/signature.ts';

/** These rewrite a text, and are no encodings for a file. */
const textCodecs = new Map<string, Codec>([
  ['idna', { invalid: loneSurrogates, encode: (text) => Buffer.from(domainToASCII(text)), decode: decodeText }],
  [
    'unicodeescape',
    {
      invalid: loneSurrogates,
      encode: (text) => Buffer.from(text.replace(/\\|[^ -~]/gu, escapeCharacter)),
      decode: (bytes) => decodeEscapes(bytes.toString('latin1')),
    },
  ],
]);

const codecNamed = (name: string): Codec =>
  textCodecs.get(plainEncodingName(name)) ??
  findCodec(name) ??
  refuse(`The encoding '${name}' is not supported`, encodingRemedy);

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
