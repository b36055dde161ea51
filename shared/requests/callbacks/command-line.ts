import { expandPath } from '../../config/option.ts';
import type { ProgramOptions } from '../../engine/api.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict } from '../../values/value.ts';
import type { Call } from '../api.ts';

/** The call as Ansible's `context.CLIARGS` has it. */
export function commandLineOf({ command, operands, options }: Call, program: ProgramOptions): Dict {
  const { settings, cwd, env } = program;
  const adHoc = 'adHoc' in program.source ? program.source.adHoc : undefined;
  const passwordFiles = (options.vaultPasswordFile ?? []).map((file) => expandPath(file, cwd, env));
  return toDict({
    args: command === 'run' ? operands[0] : operands,
    ask_pass: settings.askPass,
    ask_vault_pass: options.askVaultPass ?? settings.askVaultPass,
    become: settings.become,
    become_ask_pass: settings.becomeAskPass,
    become_method: settings.becomeMethod,
    become_password_file: settings.becomePasswordFile ?? null,
    become_user: options.becomeUser ?? null,
    check: settings.checkMode,
    connection: settings.connection,
    connection_password_file: settings.connectionPasswordFile ?? null,
    diff: settings.diffMode,
    extra_vars: options.extraVars ?? [],
    flush_cache: options.flushCache ?? false,
    force_handlers: settings.forceHandlers,
    forks: settings.forks ?? 5,
    inventory: settings.inventory,
    listhosts: false,
    listtags: false,
    listtasks: false,
    module_args: adHoc?.args,
    module_name: adHoc?.module,
    module_path: options.modulePath ?? null,
    private_key_file: settings.privateKeyFile ?? null,
    remote_user: settings.remoteUser ?? null,
    scp_extra_args: null,
    sftp_extra_args: null,
    skip_tags: settings.skipTags,
    ssh_common_args: options.sshCommonArgs ?? null,
    ssh_extra_args: options.sshExtraArgs ?? null,
    start_at_task: program.startAtTask ?? null,
    step: false,
    subset: program.limit ?? null,
    syntax: false,
    tags: settings.runTags.length > 0 ? settings.runTags : ['all'],
    timeout: options.timeout ?? null,
    vault_ids: options.vaultId ?? [],
    vault_password_files: passwordFiles,
    verbosity: settings.verbosity,
    version: null,
  });
}
