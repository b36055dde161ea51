import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { ByteCollector } from '../../utilities/byte-collector.ts';

const cipher = 'aes-256-gcm';
const nonceBytes = 12;
const tagBytes = 16;

let unusedNonces = Buffer.alloc(0);

/** Asking for random bytes costs as much as the sealing, however few they are. */
function freshNonce(): Buffer {
  if (unusedNonces.length === 0) unusedNonces = randomBytes(nonceBytes * 256);
  const nonce = unusedNonces.subarray(0, nonceBytes);
  unusedNonces = unusedNonces.subarray(nonceBytes);
  return nonce;
}

/** The key that ends with the run. Once it is deleted, checkpoints and the request can never be read again. */
export class RunKey {
  constructor(readonly bytes: Buffer = randomBytes(32)) {}

  seal(plain: Uint8Array): Buffer {
    return this.sealPieces([plain]);
  }

  sealPieces(pieces: Iterable<Uint8Array>): Buffer {
    const nonce = freshNonce();
    const encryption = createCipheriv(cipher, this.bytes, nonce);
    const sealed = new ByteCollector();
    sealed.push(nonce);
    for (const piece of pieces) sealed.push(encryption.update(piece));
    sealed.push(encryption.final());
    sealed.push(encryption.getAuthTag());
    return sealed.bytes();
  }

  unseal(sealed: Uint8Array): Buffer {
    const decryption = createDecipheriv(cipher, this.bytes, sealed.subarray(0, nonceBytes));
    decryption.setAuthTag(sealed.subarray(-tagBytes));
    return Buffer.concat([decryption.update(sealed.subarray(nonceBytes, -tagBytes)), decryption.final()]);
  }

  /** Bytes that look random, and are the same for the same label throughout the run. */
  derive(label: string, length: number): Buffer {
    return createHash('shake256', { outputLength: length }).update(this.bytes).update(label).digest();
  }
}
