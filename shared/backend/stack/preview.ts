// A project as this machine can see it before a run on a stack, which may hold vault passwords that the caller lacks.

import type { Program, ProgramOptions, ProgramServices } from '../../engine/api.ts';
import { Vault, VaultLocked } from '../../formats/vault.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';

/** Reads what it has no password for as empty. */
export class PatientVault extends Vault {
  isLocked = false;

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

interface Preview {
  readonly program: Program;
  /** False if a vaulted file stayed shut. The stack loads the project again before anything runs. */
  readonly isWhole: boolean;
}

export async function previewPlaybooks(options: ProgramOptions, services: ProgramServices): Promise<Preview> {
  const vault = new PatientVault(options.vaultSecrets, { matchIds: options.settings.vaultIdMatch });
  try {
    const program = await frontEndOf(options).load({ ...services, vault });
    return { program, isWhole: !vault.isLocked };
  } catch (error) {
    if (!(error instanceof DroverError && vault.isLocked && mayBeForWantOfData(error))) throw error;
    services.warn(`Without the vault password, only the stack can check this project, and no vars_prompt is asked.`);
    return { program: await frontEndOf({ ...options, source: { playbooks: [] } }).load(services), isWhole: false };
  }
}

/** Any other fault is in what this machine could read. */
const mayBeForWantOfData = ({ message }: DroverError): boolean => /undefined|empty/i.test(message);
