import { decodeText, encodeText } from '../utilities/bytes.ts';
import { cached } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { lazyLibrary } from '../utilities/lazy-library.ts';
import { settle } from '../utilities/suspend.ts';

/** As under Python's surrogateescape, a byte that stands for no character is read as a lone surrogate, and written back. */
export interface Codec {
  /** The characters that it cannot write, lone surrogates among them. */
  readonly invalid: RegExp;
  encode(text: string): Buffer;
  decode(bytes: Buffer): string;
}

export const loneSurrogates = /\p{Cs}/gu;
const escapedByte = (byte: number): string => String.fromCharCode(0xdc00 + byte);

const utf8: Codec = { invalid: loneSurrogates, encode: encodeText, decode: decodeText };

function utf16(inOrder: (bytes: Buffer) => Buffer): Codec {
  return {
    invalid: loneSurrogates,
    encode: (text) => inOrder(Buffer.from(text, 'utf16le')),
    decode(bytes) {
      if (bytes.length % 2 === 0) return inOrder(bytes).toString('utf16le');
      throw new DroverError('the UTF-16 data is truncated');
    },
  };
}

const utf16le = utf16((bytes) => bytes);
const utf16be = utf16((bytes) => Buffer.from(bytes).swap16());

const withMark = (codec: Codec): Codec => ({
  invalid: codec.invalid,
  encode: (text) => codec.encode(`\ufeff${text}`),
  decode(bytes) {
    const isSwapped = codec === utf16le && bytes[0] === 0xfe && bytes[1] === 0xff;
    return (isSwapped ? utf16be : codec).decode(bytes).replace(/^\ufeff/, '');
  },
});

/** By Python's names, without their dashes. */
const codecs = new Map<string, Codec>([
  ['utf8', utf8],
  ['utf8sig', withMark(utf8)],
  ['utf16', withMark(utf16le)],
  ['utf16le', utf16le],
  ['utf16be', utf16be],
]);

/** Those whose tables in iconv-lite are Python's, but for one more vowel point in cp1255. Its 1.x makes Latin-1 mean cp1252. */
const singleByteNames =
  /^((us)?ascii|latin[1-9]?|l1|iso8859([1-9]|1[013-6])|(cp|windows)125[0-8]|cp(437|737|775|85[0257]|86[0-3569])|koi8[ru])$/;

const iconv = lazyLibrary(async () => (await import('iconv-lite')).default);

/** The library would write `?` for what it cannot encode, and forget the bytes that it cannot decode. */
function singleByte(name: string): Codec {
  const table = iconv().decode(
    Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
    name === 'latin' ? 'l1' : name,
  );
  const characters = table.replace(/\ufffd/g, (_, byte: number) => escapedByte(byte));
  const bytes = new Map(Array.from(characters, (character, byte) => [character, byte]));
  const byteOf = (character: string): number => {
    const byte =
      bytes.get(character) ?? (/[\udc80-\udcff]/u.test(character) ? character.charCodeAt(0) & 0xff : undefined);
    if (byte === undefined) throw new DroverError(`'${name}' codec can't encode character '${character}'`);
    return byte;
  };
  return {
    invalid: new RegExp(`[^${table.replace(/[\\\]^-]/g, '\\$&').replaceAll('\ufffd', '')}]`, 'gu'),
    encode: (text) => Buffer.from(Uint8Array.from(text, byteOf)),
    decode: (data) => data.toString('latin1').replace(/[\x80-\xff]/g, (byte) => characters.charAt(byte.charCodeAt(0))),
  };
}

export const plainEncodingName = (encoding: string): string => encoding.toLowerCase().replace(/[-_ ]/g, '');
export const encodingRemedy = 'Use UTF-8, UTF-16 or a single-byte encoding.';

/** Undefined if there is none here. It throws a `Suspension` until a single-byte encoding's table is loaded. */
export function findCodec(encoding: string): Codec | undefined {
  const name = plainEncodingName(encoding);
  return singleByteNames.test(name) ? cached(codecs, name, singleByte) : codecs.get(name);
}

/** For what a server sends. Multi-byte encodings such as Shift JIS can only be read, and anything else counts as UTF-8. */
export async function decodeCharset(bytes: Buffer, encoding: string): Promise<string> {
  const codec = await settle(() => findCodec(encoding));
  try {
    return (codec ?? new TextDecoder(encoding)).decode(bytes);
  } catch {
    return utf8.decode(bytes);
  }
}
