import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { VaultSecret } from '../../formats/vault.ts';
import { undefinedOnFault } from '../../utilities/diagnostic.ts';
import { isFile, withFile } from '../../utilities/files.ts';
import { globFiles } from '../../utilities/glob.ts';
import type { Dict } from '../../values/value.ts';
import type { CompilerOptions } from '../api.ts';
import { Environment } from '../environment.ts';
import { toText } from '../values/text.ts';
import { loadConfig } from './config.ts';

// A private key of eyaml's is read where a run starts, and from then on is one of the run's vault passwords.

const vaultId = 'eyaml';

/** A stack may hold several, as `eyaml`, `eyaml-staging` and so on. */
export const eyamlKeysAmong = (secrets: readonly VaultSecret[]): Uint8Array[] =>
  secrets.filter(({ id }) => id.startsWith(vaultId)).map(({ password }) => password);

function keysNamedBy(levelOptions: Dict, { cwd, env }: CompilerOptions): Buffer[] {
  const option = (name: string) => toText(levelOptions.get(`pkcs7_${name}`) ?? null);
  if (option('private_key_env_var')) return [Buffer.from(env[option('private_key_env_var')] ?? '')];
  if (option('b64_private_key_env_var')) return [Buffer.from(env[option('b64_private_key_env_var')] ?? '', 'base64')];
  // Which key a variable chooses is not known yet.
  const pattern = resolve(cwd, option('private_key') || 'keys/private_key.pkcs7.pem').replace(/%\{[^}]*\}/g, '*');
  const read = (path: string) => undefinedOnFault(() => withFile('read', path, () => readFileSync(path))) ?? [];
  return globFiles(pattern).flatMap(read);
}

function keysOf(environment: Environment, options: CompilerOptions): Buffer[] {
  const ofModules = environment.moduleFolders.map((folder) => join(folder, 'hiera.yaml')).filter(isFile);
  return [...environment.hieraConfigs, ...ofModules]
    .filter((path) => withFile('read', path, () => readFileSync(path)).includes('eyaml'))
    .flatMap((path) => Object.values(loadConfig(path, environment)).flat())
    .flatMap((level) => (level.isEncrypted ? keysNamedBy(level.options, options) : []));
}

/** Those that the Hiera configurations name and that can be read. A fault in the project is told when it is compiled. */
export function readEyamlKeys(options: CompilerOptions): VaultSecret[] {
  const own = undefinedOnFault(() => new Environment(options));
  if (!own) return [];
  const names = options.enc ? [own.name, ...own.siblingNames] : [own.name];
  const keys = names.flatMap((name) => undefinedOnFault(() => keysOf(own.sibling(name), options)) ?? []);
  const texts = new Set(keys.map(String).filter((text) => text.includes('PRIVATE KEY')));
  return Array.from(texts, (text) => ({ id: vaultId, password: Buffer.from(text) }));
}
