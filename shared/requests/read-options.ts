import { loadSettings } from '../config/load.ts';
import { expandPath } from '../config/option.ts';
import { allOptions } from '../config/run-options.ts';
import type { Settings } from '../config/settings.ts';
import type { ProgramOptions } from '../engine/api.ts';
import { parseKeyValues } from '../formats/key-value.ts';
import { DataLoader } from '../formats/loader.ts';
import { Vault } from '../formats/vault.ts';
import { misuse } from '../utilities/diagnostic.ts';
import { overlayVariables } from '../values/merge.ts';
import { toDict } from '../values/plain.ts';
import { type Dict, isDict, trusted } from '../values/value.ts';
import type { Caller, CwdAndEnv, Options } from './api.ts';
import { readPasswordFile, readVaultSecrets, vaultSources } from './passwords.ts';

function readExtraVars(written: string, loader: DataLoader, { cwd, env }: CwdAndEnv): Dict {
  if (written.startsWith('@')) return loader.loadVariables(expandPath(written.slice(1), cwd, env));
  const fault = (remedy: string) => misuse('--extra-vars must give names and values', remedy);
  if (/^[/.]/.test(written)) throw fault('Put "@" before the name of a file.');
  if (/^[[{]/.test(written)) {
    const variables = loader.parse(written, '--extra-vars');
    if (!isDict(variables)) throw fault('Give a mapping, not a list.');
    return variables;
  }
  return new Map(Array.from(parseKeyValues(written), ([name, value]) => [name, trusted(String(value))]));
}

/** With absolute paths. A list of hosts stays as it is. */
export const inventorySources = ({ inventory }: Options, { cwd, env }: CwdAndEnv): string[] | undefined =>
  inventory?.map((source) => (source.includes(',') ? source : expandPath(source, cwd, env)));

/** All that is needed to read an inventory. */
export async function readInventoryOptions(options: Options, caller: Caller) {
  const { cwd, env, warn } = caller;
  const configured = loadSettings({ cwd, env }, warn);
  const settings: Settings = {
    ...configured,
    inventory: inventorySources(options, caller) ?? configured.inventory,
    verbosity: options.verbose ?? configured.verbosity,
    // With the flags' files too, so that a bundle can leave them all out.
    vaultIdentityList: vaultSources(options, configured),
  };
  const held = Object.entries(options.vaultPasswords ?? {}).map(([id, text]) => ({ id, password: Buffer.from(text) }));
  const vaultSecrets = [...held, ...(await readVaultSecrets(settings.vaultIdentityList, { ...caller, settings }))];
  const decrypted: Buffer[] = [];
  const vault = new Vault(vaultSecrets, { matchIds: settings.vaultIdMatch, onOpen: (text) => decrypted.push(text) });
  const loader = new DataLoader(vault, { warn, duplicateDictKey: settings.duplicateDictKey });
  const extraVars: Dict = new Map();
  for (const written of options.extraVars ?? [])
    overlayVariables(extraVars, readExtraVars(written, loader, caller), settings.hashBehaviour);
  overlayVariables(extraVars, toDict(options.variables ?? {}), settings.hashBehaviour);
  return { cwd, env, settings, extraVars, limit: options.limit || undefined, vaultSecrets, decrypted, loader };
}

function settingsOf(options: Options, configured: Settings, { cwd, env }: CwdAndEnv): Settings {
  const path = (written: string): string => expandPath(written, cwd, env);
  const overrides = Object.entries(allOptions).flatMap(([name, spec]): [keyof Settings, unknown][] => {
    const value = options[name as keyof Options];
    return 'setting' in spec && value !== undefined ? [[spec.setting, value]] : [];
  });
  const modulePaths = (options.modulePath ?? []).flatMap((folders) => folders.split(':')).map(path);
  return {
    ...configured,
    ...Object.fromEntries(overrides),
    ...(options.privateKey && { privateKeyFile: path(options.privateKey) }),
    library: [...modulePaths, ...configured.library],
  };
}

export type RunOptions = Omit<ProgramOptions, 'source'>;
type Passwords = Pick<ProgramOptions, 'connectionPassword' | 'becomePassword'>;

async function readPasswords(settings: Settings, caller: Caller): Promise<Passwords> {
  const fromFile = async (file: string | undefined): Promise<string | undefined> =>
    file === undefined ? undefined : (await readPasswordFile(file, caller)).toString();
  const connectionPassword = settings.askPass
    ? await caller.prompt('SSH password: ', { echo: false })
    : await fromFile(settings.connectionPasswordFile);
  if (!settings.becomeAskPass)
    return { connectionPassword, becomePassword: await fromFile(settings.becomePasswordFile) };
  const question = settings.askPass ? 'BECOME password[defaults to SSH password]: ' : 'BECOME password: ';
  const typed = await caller.prompt(question, { echo: false });
  return { connectionPassword, becomePassword: typed || (settings.askPass ? connectionPassword : undefined) };
}

/** `connects`: false for a listing, which needs no login password. */
export async function readRunOptions(options: Options, caller: Caller, connects = true): Promise<RunOptions> {
  const { loader: _, ...read } = await readInventoryOptions(options, caller);
  const settings = settingsOf(options, read.settings, caller);
  const passwords = connects ? await readPasswords(settings, caller) : {};
  return {
    ...read,
    settings,
    waitSeconds: options.wait,
    lock: options.lock,
    lockTimeoutSeconds: options.lockTimeout,
    connectionPassword: options.password ?? passwords.connectionPassword,
    becomePassword: options.becomePassword ?? passwords.becomePassword,
  };
}
