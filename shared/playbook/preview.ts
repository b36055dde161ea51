// A project as this machine can see it before a run on a stack, which may hold vault passwords that the caller lacks.

import type { ProgramOptions, ProgramServices } from '../engine/api.ts';
import type { FrontEnd, Preview } from '../engine/front-end.ts';
import { Vault, VaultLocked } from '../formats/vault.ts';
import { DroverError, type Position } from '../utilities/diagnostic.ts';

/** Reads what it has no password for as empty. */
export class PatientVault extends Vault {
  isLocked = false;

  constructor({ vaultSecrets, settings }: ProgramOptions) {
    super(vaultSecrets, { matchIds: settings.vaultIdMatch });
  }

  override decrypt(envelope: string | Uint8Array, at?: Position): Buffer {
    try {
      return super.decrypt(envelope, at);
    } catch (error) {
      if (!(error instanceof VaultLocked)) throw error;
      this.isLocked = true;
      return Buffer.alloc(0);
    }
  }
}

/** `empty` stands in for playbooks that cannot be loaded without a vaulted file. */
export async function previewPlaybooks(
  whole: FrontEnd,
  empty: FrontEnd,
  options: ProgramOptions,
  services: ProgramServices,
): Promise<Preview> {
  const vault = new PatientVault(options);
  try {
    const program = await whole.load({ ...services, vault });
    return { program, isWhole: !vault.isLocked };
  } catch (error) {
    if (!(error instanceof DroverError && vault.isLocked && mayBeForWantOfData(error))) throw error;
    services.warn(`Without the vault password, only the stack can check this project, and no vars_prompt is asked.`);
    return { program: await empty.load(services), isWhole: false };
  }
}

/** Any other fault is in what this machine could read. */
const mayBeForWantOfData = ({ message }: DroverError): boolean => /undefined|empty/i.test(message);
