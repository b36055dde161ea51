import { generateKeyPairSync } from 'node:crypto';
import { compileProject, parameterOf } from '../catalog/support.ts';

// The calls that hiera-eyaml makes, here in the OpenSSL that comes with Ruby.
const encrypting = `<%= certificate = OpenSSL::X509::Certificate.new
certificate.public_key = OpenSSL::PKey::RSA.new(@key).public_key
cipher = OpenSSL::Cipher.new("aes-256-cbc")
[OpenSSL::PKCS7.encrypt([certificate], @text, cipher, OpenSSL::PKCS7::BINARY).to_der].pack("m0") %>`;

/** A new key pair, as its private key and a way to encrypt for it. */
export function eyamlKey() {
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  async function encrypt(text: string): Promise<string> {
    const facts = new Map(Object.entries({ key: String(key), text }));
    const catalog = await compileProject(`notify { x: message => inline_template('${encrypting}') }`, { facts });
    return `ENC[PKCS7,${parameterOf(catalog, 'x', 'message')}]`;
  }
  return { pem: String(key), encrypt };
}

export const eyamlConfig = (option = 'pkcs7_private_key: keys/private.pem') =>
  `version: 5\nhierarchy:\n  - { name: a, lookup_key: eyaml_lookup_key, path: common.eyaml, options: { ${option} } }\n`;
