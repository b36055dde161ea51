import type { Command } from 'commander';
import { loadSettings } from '../shared/config/load.ts';
import { expandPath } from '../shared/config/option.ts';
import type { Settings } from '../shared/config/settings.ts';
import { parseKeyValues } from '../shared/formats/key-value.ts';
import { DataLoader } from '../shared/formats/loader.ts';
import { Vault, type VaultSecret } from '../shared/formats/vault.ts';
import { overlayVariables } from '../shared/values/merge.ts';
import { type Dict, isDict, trusted } from '../shared/values/value.ts';
import { addAlias, collect, misuse } from './flags.ts';
import { type Caller, readVaultSecrets, type Surroundings, type VaultFlags, vaultSources } from './secrets.ts';

export interface InventoryFlags extends VaultFlags {
  readonly inventory?: readonly string[] | undefined;
  readonly limit?: string | undefined;
  readonly extraVars?: readonly string[] | undefined;
  readonly verbose?: number | undefined;
  /** From the library, whose caller may hold passwords itself. */
  readonly vaultSecrets?: readonly VaultSecret[] | undefined;
}

interface InventoryOptions extends Surroundings {
  /** With `-i` in `inventory` and `-v` in `verbosity`. */
  readonly settings: Settings;
  readonly extraVars: Dict;
  readonly decrypted: readonly Uint8Array[];
  readonly limit: string | undefined;
  readonly vaultSecrets: readonly VaultSecret[];
  readonly loader: DataLoader;
}

export function addVaultOptions(command: Command): Command {
  command
    .option('--vault-id <[id@]source>', 'a vault password: a file, a script or "prompt"', collect)
    .option('--vault-password-file <file>', 'a file or script that gives a vault password', collect)
    .option('-J, --ask-vault-pass', 'ask for the vault password')
    .option('-v, --verbose', 'show more; repeat for more still', (_, level: number = 0) => level + 1);
  addAlias(command, '--vault-pass-file <file>', 'vault-password-file');
  return addAlias(command, '--ask-vault-password', 'ask-vault-pass');
}

export function addInventoryOptions(command: Command): Command {
  command
    .option('-i, --inventory <source>', 'an inventory file, folder or script, or hosts with commas', collect)
    .option('-l, --limit <pattern>', 'only the hosts that also match this pattern, or are listed in @FILE')
    .option('-e, --extra-vars <variables>', 'variables as key=value, YAML or JSON, or @FILE', collect);
  return addVaultOptions(addAlias(command, '--inventory-file <source>', 'inventory'));
}

function readExtraVars(written: string, loader: DataLoader, { cwd, env }: Surroundings): Dict {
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

export const currentSurroundings = (): Surroundings => ({
  cwd: process.cwd(),
  env: { ...process.env } as Record<string, string>,
});

export async function readInventoryOptions(
  flags: InventoryFlags,
  warn: (message: string) => void,
  { cwd, env, prompt }: Surroundings & Partial<Caller> = currentSurroundings(),
): Promise<InventoryOptions> {
  const configured = loadSettings({ cwd, env }, warn);
  const settings: Settings = {
    ...configured,
    inventory:
      flags.inventory?.map((source) => (source.includes(',') ? source : expandPath(source, cwd, env))) ??
      configured.inventory,
    verbosity: flags.verbose ?? configured.verbosity,
    // With the flags' files too, so that a bundle can leave them all out.
    vaultIdentityList: vaultSources(flags, configured),
  };
  const fromSources = await readVaultSecrets(settings.vaultIdentityList, { cwd, env, settings, warn, prompt });
  const vaultSecrets = [...(flags.vaultSecrets ?? []), ...fromSources];
  const decrypted: Buffer[] = [];
  const vault = new Vault(vaultSecrets, { matchIds: settings.vaultIdMatch, onOpen: (text) => decrypted.push(text) });
  const loader = new DataLoader(vault, { warn, duplicateDictKey: settings.duplicateDictKey });
  const extraVars: Dict = new Map();
  for (const written of flags.extraVars ?? [])
    overlayVariables(extraVars, readExtraVars(written, loader, { cwd, env }), settings.hashBehaviour);
  return { cwd, env, settings, extraVars, limit: flags.limit || undefined, vaultSecrets, decrypted, loader };
}
