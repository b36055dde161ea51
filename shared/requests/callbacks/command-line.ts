import { expandPath } from '../../config/option.ts';
import type { ProgramOptions } from '../../engine/api.ts';
import { settledOptions } from '../../python/command-line.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict } from '../../values/value.ts';
import type { Call } from '../api.ts';

/** The call as Ansible's `context.CLIARGS` has it. */
export function commandLineOf({ command, operands, options }: Call, program: ProgramOptions): Dict {
  const { settings, cwd, env } = program;
  const { module } = frontEndOf(program).ansibleCommand;
  const passwordFiles = (options.vaultPasswordFile ?? []).map((file) => expandPath(file, cwd, env));
  return toDict({
    ...settledOptions(program),
    args: command === 'run' ? operands[0] : operands,
    ask_vault_pass: options.askVaultPass ?? settings.askVaultPass,
    become_user: options.becomeUser ?? null,
    extra_vars: options.extraVars ?? [],
    flush_cache: options.flushCache ?? false,
    module_args: module?.args,
    module_name: module?.name,
    module_path: options.modulePath ?? null,
    ssh_common_args: options.sshCommonArgs ?? null,
    ssh_extra_args: options.sshExtraArgs ?? null,
    timeout: options.timeout ?? null,
    vault_ids: options.vaultId ?? [],
    vault_password_files: passwordFiles,
  });
}
