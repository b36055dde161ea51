import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import ssh2, { type ParsedKey } from 'ssh2';

function field(content: string | Buffer): Buffer {
  const bytes = Buffer.from(content);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

/** ssh2 reads Ed25519 keys only in OpenSSH's format (PROTOCOL.key). */
function ed25519AsOpenSsh(key: KeyObject): string {
  const { d = '', x = '' } = key.export({ format: 'jwk' });
  const [seed, point] = [Buffer.from(d, 'base64url'), Buffer.from(x, 'base64url')];
  const publicPart = Buffer.concat([field('ssh-ed25519'), field(point)]);
  const [checkNumbers, keyCount, padding] = [Buffer.alloc(8), Buffer.of(0, 0, 0, 1), Buffer.of(1, 2, 3, 4, 5)];
  const privatePart = Buffer.concat([
    checkNumbers,
    publicPart,
    field(Buffer.concat([seed, point])),
    field(''),
    padding,
  ]);
  const header = [Buffer.from('openssh-key-v1\0'), field('none'), field('none'), field(''), keyCount];
  const body = Buffer.concat([...header, field(publicPart), field(privatePart)]).toString('base64');
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}\n-----END OPENSSH PRIVATE KEY-----`;
}

function fromPkcs8(text: string, passphrase: string | undefined): string {
  const key = createPrivateKey({ key: text, passphrase: passphrase ?? '' });
  if (key.asymmetricKeyType === 'ed25519') return ed25519AsOpenSsh(key);
  return key.export({ format: 'pem', type: key.asymmetricKeyType === 'ec' ? 'sec1' : 'pkcs1' }).toString();
}

export function newKey(): ParsedKey {
  const key = ssh2.utils.parseKey(ed25519AsOpenSsh(generateKeyPairSync('ed25519').privateKey));
  if (key instanceof Error) throw key;
  return key;
}

export type KeyProblem = 'locked' | 'unreadable';

/** Reads a private or public key. It is `locked` without its right passphrase. */
export function parseKey(written: string, passphrase?: string): ParsedKey | KeyProblem {
  const text = written.replaceAll('\r\n', '\n').trim();
  try {
    const key = ssh2.utils.parseKey(
      /BEGIN (ENCRYPTED )?PRIVATE/.test(text) ? fromPkcs8(text, passphrase) : text,
      passphrase,
    );
    if (!(key instanceof Error)) return key;
    return /passphrase/i.test(key.message) ? 'locked' : 'unreadable';
  } catch {
    return text.includes('BEGIN ENCRYPTED') ? 'locked' : 'unreadable';
  }
}
