import * as crypto from 'node:crypto';
import type { Algorithms, KexAlgorithm } from 'ssh2';
import { BeyondClientError, matchesPatterns } from './options.ts';
import type { Hop } from './route.ts';

interface Family<T extends string> {
  readonly option: string;
  /** The cheapest of the strong ones first. */
  readonly usual: readonly T[];
  readonly onRequest: readonly T[];
}

/** Node has ML-KEM from 24.7 on. ssh2's types do not list it yet. */
const postQuantum = 'encapsulate' in crypto ? ['mlkem768x25519-sha256' as KexAlgorithm] : [];

const kex = {
  option: 'KexAlgorithms',
  usual: [
    ...postQuantum,
    'curve25519-sha256',
    'curve25519-sha256@libssh.org',
    'ecdh-sha2-nistp256',
    'ecdh-sha2-nistp384',
    'ecdh-sha2-nistp521',
    'diffie-hellman-group14-sha256',
    'diffie-hellman-group-exchange-sha256',
    'diffie-hellman-group16-sha512',
    'diffie-hellman-group18-sha512',
  ],
  onRequest: ['diffie-hellman-group-exchange-sha1', 'diffie-hellman-group14-sha1', 'diffie-hellman-group1-sha1'],
} as const;

const cipher = {
  option: 'Ciphers',
  usual: [
    'aes128-gcm@openssh.com',
    'aes256-gcm@openssh.com',
    'aes128-ctr',
    'aes192-ctr',
    'aes256-ctr',
    'chacha20-poly1305@openssh.com',
  ],
  onRequest: ['aes128-cbc', 'aes192-cbc', 'aes256-cbc', '3des-cbc'],
} as const;

const hmac = {
  option: 'MACs',
  usual: [
    'hmac-sha2-256-etm@openssh.com',
    'hmac-sha2-512-etm@openssh.com',
    'hmac-sha1-etm@openssh.com',
    'hmac-sha2-256',
    'hmac-sha2-512',
    'hmac-sha1',
  ],
  onRequest: ['hmac-md5'],
} as const;

const serverHostKey = {
  option: 'HostKeyAlgorithms',
  usual: [
    'ssh-ed25519',
    'ecdsa-sha2-nistp256',
    'ecdsa-sha2-nistp384',
    'ecdsa-sha2-nistp521',
    'rsa-sha2-512',
    'rsa-sha2-256',
  ],
  onRequest: ['ssh-rsa', 'ssh-dss'],
} as const;

/** Applies a list in OpenSSH's notation: it replaces the usual one, or starts with `+`, `-` or `^`. */
function listed<T extends string>({ usual, onRequest }: Omit<Family<T>, 'option'>, written: string | undefined): T[] {
  if (written === undefined) return [...usual];
  const patterns = written.replace(/^[-+^]/, '').split(',');
  const named = patterns.flatMap((pattern) =>
    [...usual, ...onRequest].filter((name) => matchesPatterns([pattern], name)),
  );
  const edits: Record<string, T[]> = {
    '+': [...usual, ...named],
    '^': [...named, ...usual],
    '-': usual.filter((name) => !named.includes(name)),
  };
  return [...new Set(edits[written.charAt(0)] ?? named)];
}

function select<T extends string>(family: Family<T>, written: string | undefined): T[] {
  const chosen = listed(family, written);
  if (chosen.length > 0) return chosen;
  throw new BeyondClientError(`The SSH option ${family.option} allows nothing that Drover supports.`, {
    remedy: `Add one of: ${family.usual.join(', ')}.`,
  });
}

const usualSignatures = listed(serverHostKey, '+ssh-rsa');

/** How a login may be signed, the best first. Unless the user has chosen, a server that knows only SHA-1 gets that. */
export const loginSignatures = ({ algorithms }: Hop): readonly string[] =>
  algorithms.publicKey === undefined ? usualSignatures : listed(serverHostKey, algorithms.publicKey);

const keyTypeOf = (algorithm: string): string => (algorithm.startsWith('rsa-') ? 'ssh-rsa' : algorithm);

/** The length-prefixed fields of a public key. Those of an RSA key are its type, exponent and modulus. */
function* fieldsOf(key: Buffer): Generator<Buffer> {
  for (let at = 0; at + 4 <= key.length; at += 4 + key.readUInt32BE(at)) {
    yield key.subarray(at + 4, at + 4 + key.readUInt32BE(at));
  }
}

/** Why `RequiredRSASize` rules a public key out, if it does. */
export function whyTooShort({ leastRsaBits }: Hop, key: Buffer): string | undefined {
  const [type, , modulus] = fieldsOf(key);
  if (type?.toString() !== 'ssh-rsa') return undefined;
  const bits = BigInt(`0x0${modulus?.toString('hex') ?? ''}`).toString(2).length;
  return bits < leastRsaBits ? `has ${bits} bits, and RequiredRSASize asks for ${leastRsaBits}` : undefined;
}

/** Why the options rule out a login by this public key, if they do. */
export function whyNotOffered(hop: Hop, key: Buffer): string | undefined {
  const [type] = fieldsOf(key);
  const isAccepted = loginSignatures(hop).some((name) => keyTypeOf(name) === type?.toString());
  if (isAccepted || hop.algorithms.publicKey === undefined) return whyTooShort(hop, key);
  return 'is of a type that PubkeyAcceptedAlgorithms leaves out';
}

/** `knownTypes` are the types of the keys by which the host is known. */
export function chooseAlgorithms({ algorithms }: Hop, knownTypes: readonly string[]): Algorithms {
  const isKnown = (name: string) => knownTypes.includes(keyTypeOf(name));
  const hostKeys = select(serverHostKey, algorithms.serverHostKey);
  return {
    kex: select(kex, algorithms.kex),
    cipher: select(cipher, algorithms.cipher),
    hmac: select(hmac, algorithms.hmac),
    serverHostKey: [...hostKeys.filter(isKnown), ...hostKeys.filter((name) => !isKnown(name))],
  };
}
