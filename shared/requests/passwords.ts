import { basename, extname } from 'node:path';
import { expandPath } from '../config/option.ts';
import type { Settings } from '../config/settings.ts';
import { isVaulted, Vault, type VaultSecret } from '../formats/vault.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { isExecutable, readSourceFile } from '../utilities/files.ts';
import { looksLikeProgram, runProgram } from '../utilities/program.ts';
import type { Caller, CwdAndEnv, Options } from './api.ts';

const strip = (bytes: Buffer, edges: RegExp): Buffer =>
  Buffer.from(bytes.toString('latin1').replace(edges, ''), 'latin1');
const blankEdges = /^[ \t-\r]+|[ \t-\r]+$/g;

/** The password in a file, or the one that an executable file prints. A `-client` script is told the vault id. */
export async function readPasswordFile(written: string, { cwd, env }: CwdAndEnv, vaultId?: string): Promise<Buffer> {
  const path = expandPath(written, cwd, env);
  let password = readSourceFile(written === '-' ? '/dev/stdin' : path);
  if (isExecutable(path)) {
    if (!looksLikeProgram(password)) {
      throw new DroverError(`The password file ${path} is executable, but has no "#!" line`, {
        remedy: 'If it holds the password itself, run "chmod -x" on it.',
      });
    }
    const args = vaultId && basename(path, extname(path)).endsWith('-client') ? ['--vault-id', vaultId] : [];
    const { stdout, failure } = await runProgram(path, args, { cwd, env, interactive: true });
    if (failure) throw new DroverError(`The password script ${path} ${failure}`);
    password = strip(stdout, /^[\r\n]+|[\r\n]+$/g);
  } else password = strip(password, blankEdges);
  if (password.length === 0) throw new DroverError(`The password from ${path} is empty`);
  return password;
}

async function askPassword(question: string, ask: Caller['prompt']): Promise<Buffer> {
  const password = strip(Buffer.from((await ask(question, { echo: false })) ?? ''), blankEdges);
  if (password.length === 0) throw new DroverError('No vault password was given');
  return password;
}

async function askVaultPassword(label: string, isNew: boolean, ask: Caller['prompt']): Promise<Buffer> {
  if (!isNew) return askPassword(`Vault password${label}: `, ask);
  const password = await askPassword(`New Vault password${label}: `, ask);
  if (!password.equals(await askPassword(`Confirm New Vault password${label}: `, ask)))
    throw new DroverError('Passwords do not match');
  return password;
}

/** Where passwords come from, each as `[ID@]SOURCE`, in the order in which Ansible tries them. */
export function vaultSources(flags: Options, settings: Settings): string[] {
  const files = [
    ...(flags.vaultPasswordFile ?? []),
    ...(settings.vaultPasswordFile ? [settings.vaultPasswordFile] : []),
  ];
  const asks = flags.askVaultPass || settings.askVaultPass;
  return [
    ...new Set([
      ...settings.vaultIdentityList,
      ...(flags.vaultId ?? []),
      ...files.map((file) => `@${file}`),
      ...(asks ? ['prompt'] : []),
    ]),
  ];
}

/** A source that fails is an error, unless another one gives a password for reading. */
export async function readVaultSecrets(
  sources: readonly string[],
  context: Caller & { readonly settings: Settings; readonly isNew?: boolean },
): Promise<VaultSecret[]> {
  const secrets: VaultSecret[] = [];
  const faults: DroverError[] = [];
  for (const source of sources) {
    const [, label, place = source] = /^([^@]*)@(.*)$/s.exec(source) ?? [];
    const id = label || context.settings.vaultIdentity;
    try {
      const isAsked = place === 'prompt' || place === 'prompt_ask_vault_pass';
      const read = isAsked
        ? await askVaultPassword(label ? ` (${label})` : '', context.isNew ?? false, context.prompt)
        : await readPasswordFile(place, context, id);
      secrets.push({ id, password: isVaulted(read) ? strip(new Vault(secrets).decrypt(read), blankEdges) : read });
    } catch (error) {
      if (!(error instanceof DroverError) || context.isNew || place.startsWith('prompt')) throw error;
      faults.push(error);
    }
  }
  if (faults[0] && secrets.length === 0) throw faults[0];
  for (const fault of faults) context.warn(fault.message);
  return secrets;
}
