import type { Algorithms } from 'ssh2';
import { UnreachableError } from '../api.ts';
import { matchesPatterns } from './options.ts';
import type { Hop } from './route.ts';

interface Family<T extends string> {
  readonly option: string;
  /** The cheapest of the strong ones first. */
  readonly usual: readonly T[];
  readonly onRequest: readonly T[];
}

const kex = {
  option: 'KexAlgorithms',
  usual: [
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
  throw new UnreachableError(`The SSH option ${family.option} allows nothing that Drover supports.`, {
    remedy: `Add one of: ${family.usual.join(', ')}.`,
  });
}

/** Whether ssh would rather sign with SHA-512 than with SHA-256 when it logs in by an RSA key. */
export const prefersRsaSha512 = ({ algorithms }: Hop): boolean =>
  listed({ usual: ['rsa-sha2-512', 'rsa-sha2-256'], onRequest: [] }, algorithms.publicKey)[0] === 'rsa-sha2-512';

/** `knownTypes` are the types of the keys by which the host is known. */
export function chooseAlgorithms({ algorithms }: Hop, knownTypes: readonly string[]): Algorithms {
  const isKnown = (name: string) => knownTypes.includes(name.startsWith('rsa-') ? 'ssh-rsa' : name);
  const hostKeys = select(serverHostKey, algorithms.serverHostKey);
  return {
    kex: select(kex, algorithms.kex),
    cipher: select(cipher, algorithms.cipher),
    hmac: select(hmac, algorithms.hmac),
    serverHostKey: [...hostKeys.filter(isKnown), ...hostKeys.filter((name) => !isKnown(name))],
  };
}
