import { readFileSync, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import ignore from 'ignore';
import type { ProgramOptions } from '../../engine/api.ts';
import { userPath } from '../../utilities/files.ts';
import { realPath } from './paths.ts';

// A header with key material after it, also when indented in YAML or escaped in JSON. A header alone is no key.
const armouredKey =
  /-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-{4,5}(?:[^-]|-(?!---)){0,400}?[A-Za-z0-9+/]{40}/;
const puttyKey = /^PuTTY-User-Key-File-\d+: /;
const maxPasswordFileBytes = 65_536;

const usualSecrets = ignore().add([
  ...[
    '.env',
    '.env[._~-]*',
    '*.env',
    '.envrc',
    '*.tfstate',
    '*.tfstate.*',
    '*.tfvars',
    '*.tfvars.json',
    '.terraformrc',
  ],
  ...['kubeconfig', 'kubeconfig[._-]*', '*.kubeconfig', '.kube', '.aws', '.azure', '.gcloud', '.gnupg', '.docker'],
  ...['.netrc', '.npmrc', '.pypirc', '.pgpass', '.my.cnf', '.s3cfg', '.boto', '.git-credentials', 'credentials.json'],
  ...['*vault*pass*', '*vault*pw*', '.vault*', 'vault[._-]key*', '.*password*', '*.p12', '*.pfx', '*.jks', '*.kdbx'],
  ...['!*vault*pass*/', '!*vault*pw*/', '!*.j2', '!*.epp', '!*.erb', '!*.pp'],
]);
const credentialLine = /^\s*(client-key-data:\s*[A-Za-z0-9+/]{40}|aws_secret_access_key\s*=\s*[\w/+])/m;

function holdsCredentials(path: string): boolean {
  try {
    return credentialLine.test(readFileSync(path, 'latin1'));
  } catch {
    return false; // What cannot be read does not travel anyway.
  }
}

/** Whether it is one of the files in which tools usually keep secrets. */
export function looksSecret(path: string, status: Stats): boolean {
  const name = basename(path) + (status.isDirectory() ? '/' : '');
  const isTaskFile = /^(tasks|handlers)$/.test(basename(dirname(path))) && /\.ya?ml$/.test(name);
  if (!isTaskFile && ignore.isPathValid(name) && usualSecrets.ignores(name)) return true;
  return status.isFile() && status.size < maxPasswordFileBytes && holdsCredentials(path);
}

export function holdsPrivateKey(content: Buffer): boolean {
  if (content.includes('PRIVATE KEY')) return armouredKey.test(content.toString('latin1'));
  return puttyKey.test(content.toString('latin1', 0, 32));
}

/** Gives the reason why a file must stay on this machine, if there is one. */
export function secretFileJudge(program: ProgramOptions): (path: string, content: Buffer) => string | undefined {
  const { settings, vaultSecrets, connectionPassword = '', becomePassword = '' } = program;
  const sources = [
    settings.vaultPasswordFile ?? [],
    settings.connectionPasswordFile ?? [],
    settings.becomePasswordFile ?? [],
    settings.vaultIdentityList,
  ].flat();
  const passwordFiles = new Set(sources.map((source) => realPath(userPath(source.replace(/^[^@/]*@/, ''), program))));
  const known = [
    ...vaultSecrets.map(({ password }) => Buffer.from(password).toString()),
    connectionPassword,
    becomePassword,
  ];
  const passwords = new Set(known.map((password) => password.trim()).filter((password) => password !== ''));
  return (path, content) => {
    if (passwordFiles.has(path)) return 'it is a password file';
    if (content.length < maxPasswordFileBytes && passwords.has(content.toString().trim())) return 'it holds a password';
    return holdsPrivateKey(content) ? 'it holds a private key. Encrypt it with "drover vault encrypt"' : undefined;
  };
}
