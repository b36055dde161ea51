import type { Settings } from '../config/settings.ts';

export interface RunChoices {
  readonly settings: Settings;
  readonly playbooks?: readonly string[];
  readonly limit?: string | undefined;
  readonly startAtTask?: string | undefined;
}

/** The part of Ansible's `context.CLIARGS` that every process of a run knows. */
export function settledOptions({ settings, playbooks = [], limit, startAtTask }: RunChoices) {
  return {
    args: playbooks,
    ask_pass: settings.askPass,
    become: settings.become,
    become_ask_pass: settings.becomeAskPass,
    become_method: settings.becomeMethod,
    become_password_file: settings.becomePasswordFile ?? null,
    check: settings.checkMode,
    connection: settings.connection,
    connection_password_file: settings.connectionPasswordFile ?? null,
    diff: settings.diffMode,
    force_handlers: settings.forceHandlers,
    forks: settings.forks ?? 5,
    inventory: settings.inventory,
    listhosts: false,
    listtags: false,
    listtasks: false,
    private_key_file: settings.privateKeyFile ?? null,
    remote_user: settings.remoteUser ?? null,
    scp_extra_args: null,
    sftp_extra_args: null,
    skip_tags: settings.skipTags,
    start_at_task: startAtTask ?? null,
    step: false,
    subset: limit ?? null,
    syntax: false,
    tags: settings.runTags.length > 0 ? settings.runTags : ['all'],
    verbosity: settings.verbosity,
    version: null,
  };
}
