import { createCipheriv, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto';
import { cached } from '../utilities/cache.ts';
import { DroverError, type Position } from '../utilities/diagnostic.ts';

export interface VaultSecret {
  readonly id: string;
  readonly password: Uint8Array;
}

export class VaultError extends DroverError {}

/** The data is sound, but no password at hand opens it. */
export class VaultLocked extends VaultError {}

const magic = '$ANSIBLE_VAULT';
const blockSize = 16;
const lineLength = 80;
const defaultVaultId = 'default';

export function isVaulted(content: Uint8Array | string): boolean {
  const start = typeof content === 'string' ? content : Buffer.from(content.subarray(0, magic.length)).toString();
  return start.startsWith(magic);
}

function deriveKeys(password: Uint8Array, salt: Uint8Array) {
  const keys = pbkdf2Sync(password, salt, 10_000, 80, 'sha256');
  return {
    sign: (data: Buffer) => createHmac('sha256', keys.subarray(32, 64)).update(data).digest(),
    /** Counter mode is its own inverse. */
    transform: (data: Buffer) => createCipheriv('aes-256-ctr', keys.subarray(0, 32), keys.subarray(64)).update(data),
  };
}

/** Writes format 1.2 when there is an id to record, else 1.1. */
export function encryptVault(
  bytes: Uint8Array,
  password: Uint8Array,
  id?: string,
  salt: Buffer = randomBytes(32),
): string {
  const keys = deriveKeys(password, salt);
  const padding = blockSize - (bytes.length % blockSize);
  const ciphertext = keys.transform(Buffer.concat([bytes, Buffer.alloc(padding, padding)]));
  const fields = [salt, keys.sign(ciphertext), ciphertext].map((field) => field.toString('hex'));
  const body = Buffer.from(fields.join('\n')).toString('hex');
  const lines = [id && id !== defaultVaultId ? `${magic};1.2;AES256;${id}` : `${magic};1.1;AES256`];
  for (let start = 0; start < body.length; start += lineLength) lines.push(body.slice(start, start + lineLength));
  return `${lines.join('\n')}\n`;
}

function parseEnvelope(envelope: string, at: Position | undefined) {
  const damaged = (cause: string) =>
    new VaultError(`The vault data is damaged: ${cause}`, { at, remedy: 'Restore it, or encrypt the value again.' });
  const fromHex = (hex: string): Buffer => {
    const bytes = Buffer.from(hex, 'hex');
    if (bytes.length * 2 !== hex.length) throw damaged('it is cut short, or holds more than hexadecimal digits');
    return bytes;
  };
  const [header = '', ...lines] = envelope.trim().split('\n');
  const [start, , cipher, id = defaultVaultId] = header.split(';').map((field) => field.trim());
  if (start !== magic || cipher !== 'AES256') throw damaged(`its first line is not like "${magic};1.1;AES256"`);
  const [salt, signature, ciphertext] = fromHex(lines.join('').replace(/\s/g, '')).toString().split('\n').map(fromHex);
  if (!salt || signature?.length !== 32 || !ciphertext?.length) throw damaged('it is cut short');
  return { id, salt, signature, ciphertext };
}

export interface Opened {
  readonly plaintext: Buffer;
  /** The secret that worked, and the id that the envelope names. */
  readonly secret: VaultSecret;
  readonly id: string;
}

export class Vault {
  // Deriving a key takes milliseconds, and every host reads the same values.
  private readonly opened = new Map<string, Opened>();

  /** With `matchIds`, only the secrets whose id the envelope names are tried. */
  constructor(
    readonly secrets: readonly VaultSecret[],
    private readonly options: {
      readonly matchIds?: boolean;
      readonly onOpen?: ((plaintext: Buffer) => void) | undefined;
    } = {},
  ) {}

  decrypt(envelope: string | Uint8Array, at?: Position): Buffer {
    return this.open(envelope, at).plaintext;
  }

  open(envelope: string | Uint8Array, at?: Position): Opened {
    const text = typeof envelope === 'string' ? envelope : Buffer.from(envelope).toString();
    return cached(this.opened, text, () => {
      const opened = this.trySecrets(text, at);
      this.options.onOpen?.(opened.plaintext);
      return opened;
    });
  }

  private trySecrets(envelope: string, at: Position | undefined): Opened {
    const { id, salt, signature, ciphertext } = parseEnvelope(envelope, at);
    if (this.secrets.length === 0) {
      throw new VaultLocked('Attempting to decrypt but no vault secrets found', {
        at,
        remedy: 'Give the password with --ask-vault-pass, --vault-password-file or --vault-id.',
      });
    }
    const named = this.secrets.filter((secret) => secret.id === id);
    const others = this.options.matchIds ? [] : this.secrets.filter((secret) => secret.id !== id);
    for (const secret of [...named, ...others]) {
      const keys = deriveKeys(secret.password, salt);
      if (!timingSafeEqual(keys.sign(ciphertext), signature)) continue;
      const padded = keys.transform(ciphertext);
      return { plaintext: padded.subarray(0, padded.length - (padded.at(-1) ?? 0)), secret, id };
    }
    throw new VaultLocked('Decryption failed (no vault secrets were found that could decrypt)', {
      at,
      remedy: id === defaultVaultId ? 'Check the vault password.' : `Check the password of the vault id "${id}".`,
    });
  }
}
