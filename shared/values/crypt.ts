import { hash } from 'node:crypto';
import { encodeText } from '../utilities/bytes.ts';
import { BoundedCache } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { lazyLibrary } from '../utilities/lazy-library.ts';
import type { Random } from './random.ts';

type CryptScheme = 'md5_crypt' | 'sha256_crypt' | 'sha512_crypt' | 'bcrypt';

const alphabet = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const saltLengths: Readonly<Record<CryptScheme, number>> = {
  md5_crypt: 8,
  sha256_crypt: 16,
  sha512_crypt: 16,
  bcrypt: 22,
};
const maxShaRounds = 10_000_000;
const maxBcryptCost = 20;
const maxPasswordBytes = 4096;
const nothing = Buffer.alloc(0);
const bcryptLibrary = lazyLibrary(() => import('bcryptjs'));

/** Accepts the names of `password_hash` (`sha512`) and of passlib (`sha512_crypt`). */
function cryptScheme(name: string): CryptScheme {
  const scheme = name === 'blowfish' ? 'bcrypt' : name.replace(/^(md5|sha256|sha512)$/, '$1_crypt');
  if (Object.hasOwn(saltLengths, scheme)) return scheme as CryptScheme;
  throw new DroverError(`the password hash "${name}" is not supported`, {
    remedy: 'Use sha512, sha256, blowfish or md5.',
  });
}

export function randomSalt(scheme: string, random: Random, length = saltLengths[cryptScheme(scheme)]): string {
  return Array.from({ length }, () => random.choice(alphabet)).join('');
}

const digestOf = (algorithm: string, parts: Buffer[]): Buffer => hash(algorithm, Buffer.concat(parts), 'buffer');
const cycled = (bytes: Buffer, length: number): Buffer => Buffer.alloc(length, bytes);

/** One part for each bit of `length`, from the lowest. */
const partsByBit = (length: number, set: Buffer, clear: Buffer): Buffer[] =>
  length === 0 ? [] : [...length.toString(2)].reverse().map((bit) => (bit === '1' ? set : clear));

/** The rounds of md5-crypt and sha-crypt. Their inputs repeat every 42 rounds, so each is laid out once. */
function stretch(algorithm: string, start: Buffer, password: Buffer, salt: Buffer, rounds: number): Buffer {
  const layouts = Array.from({ length: 42 }, (_, round) => {
    const middle = [round % 3 ? salt : nothing, round % 7 ? password : nothing];
    const input = Buffer.concat(round % 2 ? [password, ...middle, start] : [start, ...middle, password]);
    return { input, offset: round % 2 ? input.length - start.length : 0 };
  });
  // Node makes a short string much faster than a Buffer.
  let digest = start.toString('latin1');
  for (let done = 0; done < rounds; done += layouts.length) {
    for (const { input, offset } of layouts.slice(0, rounds - done)) {
      input.write(digest, offset, 'latin1');
      digest = hash(algorithm, input, 'binary');
    }
  }
  return Buffer.from(digest, 'latin1');
}

/** Writes each group of digest bytes, named by index, in crypt's base 64. */
function encodeDigest(digest: Buffer, groups: number[][]): string {
  let encoded = '';
  for (const group of groups) {
    const bits = group.reduce((sum, index) => sum * 256 + digest.readUInt8(index), 0);
    for (let place = 0; place <= group.length; place++) encoded += alphabet[(bits >> (6 * place)) & 63];
  }
  return encoded;
}

function md5Crypt(password: Buffer, salt: Buffer): string {
  const alternate = cycled(digestOf('md5', [password, salt, password]), password.length);
  const tail = partsByBit(password.length, Buffer.alloc(1), password.subarray(0, 1));
  const start = digestOf('md5', [password, Buffer.from('$1$'), salt, alternate, ...tail]);
  const groups = [[0, 6, 12], [1, 7, 13], [2, 8, 14], [3, 9, 15], [4, 10, 5], [11]];
  return `$1$${salt}$${encodeDigest(stretch('md5', start, password, salt, 1000), groups)}`;
}

const shaVariants = {
  sha256_crypt: { algorithm: 'sha256', id: 5, defaultRounds: 535_000, triples: 10, turn: 2, lastGroup: [31, 30] },
  sha512_crypt: { algorithm: 'sha512', id: 6, defaultRounds: 656_000, triples: 21, turn: 1, lastGroup: [63] },
};

function shaCrypt(scheme: keyof typeof shaVariants, password: Buffer, salt: Buffer, givenRounds?: number): string {
  const { algorithm, id, defaultRounds, triples, turn, lastGroup } = shaVariants[scheme];
  const rounds = checkRounds(givenRounds || defaultRounds, 1000, maxShaRounds);
  const alternate = digestOf(algorithm, [password, salt, password]);
  const tail = partsByBit(password.length, alternate, password);
  const start = digestOf(algorithm, [password, salt, cycled(alternate, password.length), ...tail]);
  const derive = (bytes: Buffer, times: number): Buffer =>
    cycled(digestOf(algorithm, Array(times).fill(bytes)), bytes.length);
  const digest = stretch(
    algorithm,
    start,
    derive(password, password.length),
    derive(salt, 16 + start.readUInt8(0)),
    rounds,
  );
  const groups = Array.from({ length: triples }, (_, index) =>
    [0, 1, 2].map((place) => index + triples * ((place + index * turn) % 3)),
  );
  return `$${id}$${rounds === 5000 ? '' : `rounds=${rounds}$`}${salt}$${encodeDigest(digest, [...groups, lastGroup])}`;
}

function bcrypt(password: string, salt: string, cost = 12, ident = '2b'): string {
  if (!['2a', '2b', '2y'].includes(ident)) throw new DroverError('the bcrypt ident must be 2a, 2b or 2y');
  if (salt.length !== saltLengths.bcrypt) throw new DroverError('a bcrypt salt must have exactly 22 characters');
  const costText = String(checkRounds(cost, 4, maxBcryptCost)).padStart(2, '0');
  return bcryptLibrary().hashSync(password, `$${ident}$${costText}$${salt}`);
}

function checkRounds(rounds: number, least: number, most: number): number {
  if (rounds >= least && rounds <= most) return rounds;
  throw new DroverError(`the number of rounds must be from ${least} to ${most}, not ${rounds}`);
}

function computeHash(scheme: CryptScheme, password: string, salt: string, rounds?: number, ident?: string): string {
  const secret = encodeText(password);
  if (secret.includes(0)) throw new DroverError('a password must not hold a NUL character');
  if (secret.length > maxPasswordBytes) throw new DroverError(`a password must not exceed ${maxPasswordBytes} bytes`);
  if (!/^[./0-9A-Za-z]*$/.test(salt)) throw new DroverError('a salt may hold only letters, digits, "." and "/"');
  if (salt.length > saltLengths[scheme]) {
    throw new DroverError(`a ${scheme} salt must not exceed ${saltLengths[scheme]} characters`);
  }
  if (scheme === 'bcrypt') return bcrypt(password, salt, rounds, ident);
  if (scheme === 'md5_crypt') return md5Crypt(secret, Buffer.from(salt));
  return shaCrypt(scheme, secret, Buffer.from(salt), rounds);
}

/** A hash is slow by design, and every host of a play tends to ask for the same one. */
const recentHashes = new BoundedCache<string>(1000);

/** A hash for /etc/shadow, with passlib's default rounds. For bcrypt it may throw a `Suspension`. */
export function cryptPassword(scheme: string, password: string, salt: string, rounds?: number, ident?: string): string {
  const key = hash('sha256', JSON.stringify([scheme, password, salt, rounds, ident]));
  return recentHashes.get(key, () => computeHash(cryptScheme(scheme), password, salt, rounds, ident));
}
