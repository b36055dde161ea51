// A trigger as a deployment holds it: checked, packed, and free of the deployer's passwords and environment.

import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ProgramOptions, ProgramServices } from '../../engine/api.ts';
import { DataLoader } from '../../formats/loader.ts';
import { createInventory } from '../../inventory/inventory.ts';
import { type Ec2Service, resolveInventory } from '../../inventory/sources.ts';
import { PatientVault } from '../../playbook/preview.ts';
import { frontEndOf, playbookFolders } from '../../run/front-ends.ts';
import { pinnedExtension, pinnedFiles } from '../../triggers/api.ts';
import { encodeTrigger } from '../../triggers/encoding.ts';
import type { Trigger } from '../../triggers/fire.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isExecutable, listFolder, statIfPresent } from '../../utilities/files.ts';
import { type Bundle, writeArchive } from './archive.ts';
import { collectBundle } from './pack.ts';
import { inventoryUses } from './python/inventory-uses.ts';

const noInstances: Ec2Service = { regions: async () => [], instances: async () => [] };

function refusePasswords({ settings }: ProgramOptions): void {
  if (!(settings.askPass || settings.becomeAskPass || settings.connectionPasswordFile || settings.becomePasswordFile))
    return;
  throw new DroverError(`${settings.configFile} asks for a login or become password, which a trigger cannot be given`, {
    remedy: 'Set ansible_password or ansible_become_password in a vaulted file instead.',
  });
}

function runsScripts(path: string): boolean {
  const status = statIfPresent(path);
  return status?.isDirectory() ? listFolder(path).some((name) => runsScripts(join(path, name))) : isExecutable(path);
}

/** Without the network: scripts and Python plugins are not run, and EC2 has no instances. */
async function checkInventory(
  program: ProgramOptions,
  { entries }: Bundle,
  warn: ProgramServices['warn'],
): Promise<void> {
  const { settings } = program;
  const missing = settings.inventory.find((path) => !path.includes(',') && !existsSync(path));
  if (missing) throw new DroverError(`The inventory ${missing} does not exist`, { remedy: 'Set "inventory".' });
  const files = entries.filter((entry) => entry.kind === 'file');
  if (inventoryUses(files, program).length > 0) return;
  const vault = new PatientVault(program);
  const loader = new DataLoader(vault, { warn, duplicateDictKey: settings.duplicateDictKey });
  const sources = settings.inventory.filter((path) => !runsScripts(path));
  const folders = playbookFolders(program);
  try {
    const data = await resolveInventory({ ...program, sources, loader, warn() {}, ec2: noInstances });
    const inventory = createInventory(data, { loader, settings });
    for (const host of ['localhost', ...data.hosts.keys()]) inventory.variables(host, folders);
  } catch (error) {
    if (!(error instanceof DroverError && vault.isLocked)) throw error;
  }
}

interface Pinning extends ProgramServices {
  /** Where the files go. */
  readonly folder: string;
  /** All of the environment that the runs will have. */
  readonly env: ProgramOptions['env'];
  readonly stackHasVaultPasswords: boolean;
  readonly stackHasPythonLayer: boolean;
}

export async function pinTrigger(trigger: Trigger, { folder, env, cloud, warn, ...stack }: Pinning): Promise<void> {
  const { program } = trigger.request;
  refusePasswords(program);
  const bundle = await collectBundle(program, cloud, { hasPythonLayer: stack.stackHasPythonLayer, warn });
  await checkInventory(program, bundle, warn);
  await frontEndOf(program).checkFiles?.(bundle.entries);
  const vaulted = bundle.entries.find((entry) => entry.kind === 'file' && entry.content.includes('$ANSIBLE_VAULT;'));
  if (vaulted && !stack.stackHasVaultPasswords)
    warn(`${vaulted.path} holds vaulted data, but the stack has no vaultPasswords.`);
  const { name, bytes, runtimes } = writeArchive(bundle);
  const request = {
    ...trigger.request,
    bundle: name,
    timeZone: env.TZ,
    program: { ...program, env, vaultSecrets: [] },
  };
  writeFileSync(join(folder, pinnedFiles.bundle), bytes);
  for (const [blob, packed] of runtimes) writeFileSync(join(folder, `${basename(blob)}${pinnedExtension}`), packed());
  writeFileSync(join(folder, pinnedFiles.trigger), encodeTrigger({ ...trigger, request }));
}
