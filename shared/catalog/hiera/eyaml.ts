import { constants, createDecipheriv, createPrivateKey, privateDecrypt } from 'node:crypto';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';

// hiera-eyaml's `ENC[PKCS7,...]`: a PKCS #7 envelope, whose AES key is encrypted with RSA. Node reads no such envelope.

interface Element {
  readonly tag: number;
  readonly content: Buffer;
}

const [sequence, set, octets, wrapped, implicit] = [0x30, 0x31, 0x04, 0xa0, 0x80];
const ciphers: Readonly<Record<string, string>> = {
  '608648016503040102': 'aes-128-cbc',
  '608648016503040116': 'aes-192-cbc',
  '60864801650304012a': 'aes-256-cbc',
};

const damaged = () => new DroverError('An ENC[...] value is damaged', { remedy: 'Encrypt it again with eyaml.' });

/** The elements of DER that follow each other in these bytes. */
function elementsOf(bytes: Buffer): Element[] {
  const elements: Element[] = [];
  for (let offset = 0; offset < bytes.length; ) {
    const [tag = 0, first = 0x80] = bytes.subarray(offset, offset + 2);
    const extra = first < 0x80 ? 0 : first - 0x80;
    const start = offset + 2 + extra;
    if (first === 0x80 || extra > 4 || start > bytes.length) throw damaged();
    offset = start + (extra ? bytes.readUIntBE(start - extra, extra) : first);
    if (offset > bytes.length) throw damaged();
    elements.push({ tag, content: bytes.subarray(start, offset) });
  }
  return elements;
}

/** The content of the first element with the first tag, in that of the one with the second, and so on. */
function inside(bytes: Buffer, ...tags: number[]): Buffer {
  return tags.reduce((outer, tag) => {
    const found = elementsOf(outer).find((element) => element.tag === tag);
    if (!found) throw damaged();
    return found.content;
  }, bytes);
}

/** Node refuses to remove this padding, to guard servers whose clients choose the ciphertext. Here the project does. */
function unwrapKey(encrypted: Buffer, pem: Uint8Array): Buffer {
  const key = createPrivateKey(Buffer.from(pem));
  const block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, encrypted);
  if (block.readUInt16BE() !== 2) throw new RangeError('It was encrypted for another key');
  return block.subarray(block.indexOf(0, 2) + 1);
}

function openEnvelope(der: Buffer, keys: readonly Uint8Array[]): Buffer | undefined {
  const envelope = inside(der, sequence, wrapped, sequence);
  const sealed = inside(envelope, sequence);
  const cipher = ciphers[inside(sealed, sequence, 0x06).toString('hex')];
  if (!cipher) throw new DroverError('An ENC[...] value uses a cipher other than AES-CBC, which is not supported');
  const [iv, content] = [inside(sealed, sequence, octets), inside(sealed, implicit)];
  for (const recipient of elementsOf(inside(envelope, set))) {
    const encryptedKey = inside(recipient.content, octets);
    for (const pem of keys) {
      try {
        const decipher = createDecipheriv(cipher, unwrapKey(encryptedKey, pem), iv);
        return Buffer.concat([decipher.update(content), decipher.final()]);
      } catch {
        // Another key may fit.
      }
    }
  }
  return undefined;
}

/** The text with each `ENC[...]` decrypted. `onOpen` hears of each plain text. */
export function decryptText(text: string, keys: readonly Uint8Array[], onOpen: (secret: string) => void): string {
  if (!/ENC\[.*?\]/.test(text)) return text;
  const opened = text.replace(/ENC\[(?:(\w+),)?([a-zA-Z\d+/ =\n]+?)\]/g, (_, scheme = 'PKCS7', base64: string) => {
    if (scheme.toUpperCase() !== 'PKCS7') {
      throw new DroverError(`eyaml's method ${scheme} is not supported`, { remedy: 'Encrypt the value with PKCS7.' });
    }
    const plain = openEnvelope(Buffer.from(base64, 'base64'), keys);
    if (!plain) {
      const cause = keys.length > 0 ? 'no private key fits it' : 'its private key cannot be read';
      throw new DroverError(`An ENC[...] value cannot be decrypted: ${cause}`, {
        remedy:
          'Check pkcs7_private_key in hiera.yaml. For a trigger, give the stack the key as the vault password "eyaml".',
      });
    }
    onOpen(decodeText(plain));
    return decodeText(plain);
  });
  return opened.replace(/\r?\n$|\r$/, '');
}
