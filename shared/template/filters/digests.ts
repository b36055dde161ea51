import { createHash, getHashes, hash } from 'node:crypto';
import { encryptVault, isVaulted, Vault } from '../../formats/vault.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { cryptPassword, randomSalt } from '../../values/crypt.ts';
import { pyStr } from '../../values/text.ts';
import type { Value } from '../../values/value.ts';
import type { Filter } from '../plugin.ts';
import { randomFor } from './chance.ts';
import { wholeCount } from './numbers.ts';
import { bytes, define, flag, nullable, optional, printed, refuse, required, size, text } from './signature.ts';

const printedBytes = (value: Value): Uint8Array => (value instanceof Uint8Array ? value : encodeText(pyStr(value)));
const openSslNames: Readonly<Record<string, string>> = { blake2b: 'blake2b512', blake2s: 'blake2s256' };

function hexDigest(data: Uint8Array, name: string): string {
  const algorithm = openSslNames[name] ?? name.toLowerCase().replace('_', '-').replace('sha-', 'sha');
  if (!getHashes().includes(algorithm) || algorithm.startsWith('shake')) refuse(`unsupported hash type ${name}`);
  return hash(algorithm, data);
}

function nameBasedUuid(name: Uint8Array, namespace: string): string {
  const digits = namespace.replace(/urn:|uuid:|[{}-]/g, '');
  if (!/^[\da-f]{32}$/i.test(digits)) refuse(`the namespace '${namespace}' is not a UUID`);
  const digest = createHash('sha1').update(digits, 'hex').update(name).digest();
  digest.writeUInt8((digest.readUInt8(6) & 0x0f) | 0x50, 6);
  digest.writeUInt8((digest.readUInt8(8) & 0x3f) | 0x80, 8);
  return digest.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

const sha1 = define(printedBytes, {}, (input) => hash('sha1', input));

export const digestFilters: Record<string, Filter> = {
  sha1,
  checksum: sha1,
  md5: define(printedBytes, {}, (input) => hash('md5', input)),
  hash: define(printedBytes, { hashtype: optional(text, 'sha1') }, (input, { hashtype }) => hexDigest(input, hashtype)),
  to_uuid: define(printedBytes, { namespace: optional(text, '361e6d51-faec-444a-9079-341386da8e2e') }, (input, args) =>
    nameBasedUuid(input, args.namespace),
  ),
  password_hash: define(
    text,
    {
      hashtype: optional(text, 'sha512'),
      salt: nullable(printed),
      salt_size: nullable(size),
      rounds: nullable(wholeCount),
      ident: nullable(text),
    },
    (password, { hashtype, salt, salt_size, rounds, ident }, context) => {
      const chosen = salt || randomSalt(hashtype, randomFor(undefined, context), salt_size || undefined);
      return cryptPassword(hashtype, password, chosen, rounds, ident);
    },
  ),
  vault: define(
    bytes,
    {
      secret: required(bytes),
      salt: nullable((value, what) => bytes(typeof value === 'bigint' ? String(value) : value, what)),
      vault_id: optional(text, 'filter_default'),
      wrap_object: optional(flag, false),
    },
    (input, { secret, salt, vault_id, wrap_object }, { environment }) => {
      if (wrap_object) refuse('"wrap_object" is not supported', 'Write "!vault |" before the text in the template.');
      if (salt?.length === 0) refuse('the salt is empty');
      return encryptVault(input, secret, vault_id, Buffer.from(salt ?? environment.randomBytes(32)));
    },
  ),
  unvault: define(
    text,
    { secret: required(bytes), vault_id: optional(text, 'filter_default') },
    (input, args, { environment }) => {
      const vault = new Vault([{ id: args.vault_id, password: args.secret }], { onOpen: environment.noteSecret });
      return isVaulted(input) ? decodeText(vault.decrypt(input)) : input;
    },
  ),
};
