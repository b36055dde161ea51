import { ModuleFailure, NotNative } from '../../../host/failure.ts';
import { decodeText, encodeText } from '../../../utilities/bytes.ts';

export interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const utf8: Codec = { decode: decodeText, encode: (text) => Buffer.from(encodeText(text)) };

/** An encoding of one byte per character, from the characters of the bytes 0 to 255. */
function singleByte(name: string, characters: readonly string[]): Codec {
  const bytes = new Map(characters.map((character, byte) => [character, byte]));
  const byteOf = (character: string) => {
    const byte = bytes.get(character);
    if (byte === undefined) throw new ModuleFailure(`'${name}' codec can't encode character '${character}'`);
    return byte;
  };
  return {
    decode: (data) => Array.from(data, (byte) => characters[byte]).join(''),
    encode: (text) => Buffer.from(Array.from(text, byteOf)),
  };
}

/** Like UTF-8 here, it keeps a byte that stands for no character as a lone surrogate. */
const byteTable = (characterOf: (byte: number) => string | undefined) =>
  Array.from({ length: 256 }, (_, byte) => characterOf(byte) ?? String.fromCharCode(0xdc00 + byte));

const littleEndian: Codec = {
  decode: (bytes) => bytes.toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le'),
};
const bigEndian: Codec = {
  decode: (bytes) => littleEndian.decode(Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16()),
  encode: (text) => littleEndian.encode(text).swap16(),
};

const withMark = (codec: Codec): Codec => ({
  decode: (bytes) =>
    (bytes[0] === 0xfe && codec === littleEndian ? bigEndian : codec).decode(bytes).replace(/^\ufeff/, ''),
  encode: (text) => codec.encode(`\ufeff${text}`),
});

const windows1252 = '€\udc81‚ƒ„…†‡ˆ‰Š‹Œ\udc8dŽ\udc8f\udc90‘’“”•–—˜™š›œ\udc9džŸ';

function tableFor(name: string): string[] | undefined {
  if (/^(us)?ascii$/.test(name)) return byteTable((byte) => (byte < 128 ? String.fromCharCode(byte) : undefined));
  if (/^(latin1?|l1|iso88591)$/.test(name)) return byteTable((byte) => String.fromCharCode(byte));
  if (/^(cp|windows)1252$/.test(name)) return byteTable((byte) => windows1252[byte - 128] ?? String.fromCharCode(byte));
  const label = name.replace(/^(?:cp|windows)(125\d)$/, 'windows-$1').replace(/^iso8859(\d+)$/, 'iso-8859-$1');
  if (!/^(windows-|iso-8859-([2-8]|1[0345])$|koi8r$|cp866$)/.test(label)) return undefined;
  const decoder = new TextDecoder(label === 'koi8r' ? 'koi8-r' : label);
  return byteTable((byte) => decoder.decode(Uint8Array.of(byte)).replace('\ufffd', '') || undefined);
}

/** The codec for one of Python's names. Undefined if there is none here. */
export function findCodec(encoding: string): Codec | undefined {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  const unicode = {
    utf8,
    utf16le: littleEndian,
    utf16be: bigEndian,
    utf8sig: withMark(utf8),
    utf16: withMark(littleEndian),
  };
  if (Object.hasOwn(unicode, name)) return unicode[name as keyof typeof unicode];
  const table = tableFor(name);
  return table && singleByte(encoding, table);
}

/** For another encoding, the task goes to the bridge. */
export function requireCodec(encoding: string): Codec {
  const codec = findCodec(encoding);
  if (codec) return codec;
  throw new NotNative(
    `The encoding "${encoding}" is not supported natively. Use UTF-8, UTF-16 or a single-byte encoding.`,
  );
}
