import {
  count,
  flag,
  list,
  type Option,
  oneOf,
  option,
  optionalText,
  path,
  paths,
  type Reader,
  shortPluginName,
  text,
} from './option.ts';

const pluginFolders = (names: string, folder: string) =>
  option(names, paths(':'), `$ANSIBLE_HOME/plugins/${folder}:/usr/share/ansible/plugins/${folder}`);

/** Its environment variables do not start with `ANSIBLE_`. */
const ofProfileTasks = <T>(key: string, read: Reader<T>, fallback: string): Option<T> => ({
  ...option(`${key} callback_profile_tasks.${key}`, read, fallback),
  variables: [`PROFILE_TASKS_${key.toUpperCase()}`],
});

export const strategies = ['linear', 'free', 'host_pinned'] as const;

/** Mitogen's strategies only make Ansible faster: each means the plain one of its name. */
export const plainStrategy = (name: string): string =>
  shortPluginName(name)
    .replace(/^(.*\.)?mitogen_/, '')
    .replace(/^mitogen$/, 'linear');

const strategy: Reader<string> = (written, reading) =>
  oneOf(...strategies)(plainStrategy(text(written, reading)), reading);

const precedenceLevels = [
  'all_inventory',
  'groups_inventory',
  'all_plugins_inventory',
  'all_plugins_play',
  'groups_plugins_inventory',
  'groups_plugins_play',
] as const;

const precedence: Reader<readonly (typeof precedenceLevels)[number][]> = (written, reading) =>
  list(written, reading).map((level) => oneOf(...precedenceLevels)(level, reading));

/** The settings that Drover honours. */
export const options = {
  inventory: option('DEFAULT_HOST_LIST inventory INVENTORY', paths(','), '/etc/ansible/hosts'),
  rolesPath: option(
    'DEFAULT_ROLES_PATH roles_path ROLES_PATH',
    paths(':'),
    '$ANSIBLE_HOME/roles:/usr/share/ansible/roles:/etc/ansible/roles',
  ),
  collectionsPath: option(
    'COLLECTIONS_PATHS collections_path COLLECTIONS_PATH',
    paths(':'),
    '$ANSIBLE_HOME/collections:/usr/share/ansible/collections',
  ),
  library: pluginFolders('DEFAULT_MODULE_PATH library LIBRARY', 'modules'),
  moduleUtils: pluginFolders('DEFAULT_MODULE_UTILS_PATH module_utils MODULE_UTILS', 'module_utils'),
  filterPlugins: pluginFolders('DEFAULT_FILTER_PLUGIN_PATH filter_plugins FILTER_PLUGINS', 'filter'),
  testPlugins: pluginFolders('DEFAULT_TEST_PLUGIN_PATH test_plugins TEST_PLUGINS', 'test'),
  lookupPlugins: pluginFolders('DEFAULT_LOOKUP_PLUGIN_PATH lookup_plugins LOOKUP_PLUGINS', 'lookup'),
  actionPlugins: pluginFolders('DEFAULT_ACTION_PLUGIN_PATH action_plugins ACTION_PLUGINS', 'action'),
  callbackPlugins: pluginFolders('DEFAULT_CALLBACK_PLUGIN_PATH callback_plugins CALLBACK_PLUGINS', 'callback'),
  varsPlugins: pluginFolders('DEFAULT_VARS_PLUGIN_PATH vars_plugins VARS_PLUGINS', 'vars'),
  varsPluginsEnabled: option('VARIABLE_PLUGINS_ENABLED vars_plugins_enabled VARS_ENABLED', list, 'host_group_vars'),
  inventoryPluginFolders: pluginFolders(
    'DEFAULT_INVENTORY_PLUGIN_PATH inventory_plugins INVENTORY_PLUGINS',
    'inventory',
  ),
  playbookDir: option('PLAYBOOK_DIR playbook_dir PLAYBOOK_DIR', path),

  /** Undefined unless the user set it: then all hosts go at once. */
  forks: option('DEFAULT_FORKS forks FORKS', count),
  strategy: option('DEFAULT_STRATEGY strategy STRATEGY', strategy, 'linear'),
  gathering: option('DEFAULT_GATHERING gathering GATHERING', oneOf('implicit', 'explicit', 'smart'), 'implicit'),
  /** The cache plugin's name, if the user set one. */
  factCaching: option('CACHE_PLUGIN fact_caching CACHE_PLUGIN', optionalText),
  /** Seconds; 0 means no limit. */
  factCachingTimeout: option('CACHE_PLUGIN_TIMEOUT fact_caching_timeout CACHE_PLUGIN_TIMEOUT', count, '86400'),
  injectFactsAsVars: option('INJECT_FACTS_AS_VARS inject_facts_as_vars INJECT_FACT_VARS', flag, 'yes'),
  hashBehaviour: option('DEFAULT_HASH_BEHAVIOUR hash_behaviour HASH_BEHAVIOUR', oneOf('replace', 'merge'), 'replace'),
  duplicateDictKey: option(
    'DUPLICATE_YAML_DICT_KEY duplicate_dict_key DUPLICATE_YAML_DICT_KEY',
    oneOf('warn', 'error', 'ignore'),
    'warn',
  ),
  /** Unset, imported roles are public and included ones private. */
  privateRoleVars: option('DEFAULT_PRIVATE_ROLE_VARS private_role_vars PRIVATE_ROLE_VARS', flag),
  forceHandlers: option('DEFAULT_FORCE_HANDLERS force_handlers FORCE_HANDLERS', flag, 'no'),
  anyErrorsFatal: option('ANY_ERRORS_FATAL any_errors_fatal ANY_ERRORS_FATAL', flag, 'no'),
  errorOnMissingHandler: option(
    'ERROR_ON_MISSING_HANDLER error_on_missing_handler ERROR_ON_MISSING_HANDLER',
    flag,
    'yes',
  ),
  allowBrokenConditionals: option(
    'ALLOW_BROKEN_CONDITIONALS allow_broken_conditionals ALLOW_BROKEN_CONDITIONALS',
    flag,
    'no',
  ),
  taskTimeout: option('TASK_TIMEOUT task_timeout TASK_TIMEOUT', count, '0'),
  pollInterval: option('DEFAULT_POLL_INTERVAL poll_interval POLL_INTERVAL', count, '15'),
  noLog: option('DEFAULT_NO_LOG no_log NO_LOG', flag, 'no'),
  ansibleManaged: option('DEFAULT_MANAGED_STR ansible_managed', text, 'Ansible managed'),
  runTags: option('TAGS_RUN tags.run RUN_TAGS', list, ''),
  skipTags: option('TAGS_SKIP tags.skip SKIP_TAGS', list, ''),
  diffMode: option('DIFF_ALWAYS diff.always DIFF_ALWAYS', flag, 'no'),
  verbosity: option('DEFAULT_VERBOSITY verbosity VERBOSITY', count, '0'),
  /** The module and arguments of an ad hoc run that names none. */
  moduleName: option('DEFAULT_MODULE_NAME module_name', text, 'command'),
  moduleArgs: option('DEFAULT_MODULE_ARGS module_args MODULE_ARGS', optionalText),

  inventoryPlugins: option(
    'INVENTORY_ENABLED inventory.enable_plugins INVENTORY_ENABLED',
    list,
    'host_list, script, auto, yaml, ini, toml',
  ),
  inventoryIgnoreExtensions: option(
    'INVENTORY_IGNORE_EXTS inventory_ignore_extensions inventory.ignore_extensions INVENTORY_IGNORE',
    list,
    '.pyc, .pyo, .swp, .bak, ~, .rpm, .md, .txt, .rst, .orig, .cfg, .retry',
  ),
  inventoryIgnorePatterns: option(
    'INVENTORY_IGNORE_PATTERNS inventory_ignore_patterns inventory.ignore_patterns INVENTORY_IGNORE_REGEX',
    list,
    '',
  ),
  anyUnparsedIsFailed: option(
    'INVENTORY_ANY_UNPARSED_IS_FAILED inventory.any_unparsed_is_failed INVENTORY_ANY_UNPARSED_IS_FAILED',
    flag,
    'no',
  ),
  unparsedIsFailed: option(
    'INVENTORY_UNPARSED_IS_FAILED inventory.unparsed_is_failed INVENTORY_UNPARSED_FAILED',
    flag,
    'no',
  ),
  unparsedWarning: option(
    'INVENTORY_UNPARSED_WARNING inventory.inventory_unparsed_warning INVENTORY_UNPARSED_WARNING',
    flag,
    'yes',
  ),
  inventoryExport: option('INVENTORY_EXPORT inventory.export INVENTORY_EXPORT', flag, 'no'),
  hostPatternMismatch: option(
    'HOST_PATTERN_MISMATCH inventory.host_pattern_mismatch HOST_PATTERN_MISMATCH',
    oneOf('warning', 'error', 'ignore'),
    'warning',
  ),
  forceValidGroupNames: option(
    'TRANSFORM_INVALID_GROUP_CHARS force_valid_group_names TRANSFORM_INVALID_GROUP_CHARS',
    oneOf('never', 'ignore', 'always', 'silently'),
    'never',
  ),
  variablePrecedence: option('VARIABLE_PRECEDENCE precedence PRECEDENCE', precedence, precedenceLevels.join()),

  connection: option('DEFAULT_TRANSPORT transport TRANSPORT', text, 'ssh'),
  remoteUser: option('DEFAULT_REMOTE_USER remote_user REMOTE_USER', optionalText),
  remotePort: option('DEFAULT_REMOTE_PORT remote_port REMOTE_PORT', count),
  privateKeyFile: option('DEFAULT_PRIVATE_KEY_FILE private_key_file PRIVATE_KEY_FILE', path),
  remoteTmp: option('remote_tmp remote_tmp REMOTE_TEMP REMOTE_TMP', text, '~/.ansible/tmp'),
  /** Seconds to wait for a connection. */
  timeout: option('DEFAULT_TIMEOUT timeout ssh_connection.timeout TIMEOUT SSH_TIMEOUT', count, '10'),
  hostKeyChecking: option(
    'HOST_KEY_CHECKING host_key_checking ssh_connection.host_key_checking HOST_KEY_CHECKING SSH_HOST_KEY_CHECKING',
    flag,
    'yes',
  ),
  sshRetries: option('reconnection_retries connection.retries ssh_connection.retries SSH_RETRIES', count, '0'),
  sshArgs: option('ssh_args ssh_connection.ssh_args SSH_ARGS', optionalText),
  sshCommonArgs: option('ssh_common_args ssh_connection.ssh_common_args SSH_COMMON_ARGS', optionalText),
  sshExtraArgs: option('ssh_extra_args ssh_connection.ssh_extra_args SSH_EXTRA_ARGS', optionalText),
  sshExecutable: option('ssh_executable ssh_connection.ssh_executable SSH_EXECUTABLE', optionalText),
  pkcs11Provider: option('pkcs11_provider ssh_connection.pkcs11_provider PKCS11_PROVIDER', optionalText),
  /** Unless false, `raw` and `script` answer as on a terminal. */
  sshUseTty: option('use_tty ssh_connection.usetty SSH_USETTY', flag),
  executable: option('DEFAULT_EXECUTABLE executable EXECUTABLE', text, '/bin/sh'),
  interpreterPython: option('INTERPRETER_PYTHON interpreter_python PYTHON_INTERPRETER', text, 'auto'),
  asyncDir: option('async_dir async_dir ASYNC_DIR', optionalText),
  noTargetSyslog: option('DEFAULT_NO_TARGET_SYSLOG no_target_syslog NO_TARGET_SYSLOG', flag),
  syslogFacility: option('DEFAULT_SYSLOG_FACILITY syslog_facility SYSLOG_FACILITY', optionalText),
  keepRemoteFiles: option('DEFAULT_KEEP_REMOTE_FILES keep_remote_files KEEP_REMOTE_FILES', flag, 'no'),
  moduleStrictUtf8Response: option(
    'MODULE_STRICT_UTF8_RESPONSE module_strict_utf8_response MODULE_STRICT_UTF8_RESPONSE',
    flag,
    'yes',
  ),

  become: option('DEFAULT_BECOME privilege_escalation.become BECOME', flag, 'no'),
  becomeUser: option('DEFAULT_BECOME_USER privilege_escalation.become_user BECOME_USER', text, 'root'),
  becomeMethod: option('DEFAULT_BECOME_METHOD privilege_escalation.become_method BECOME_METHOD', text, 'sudo'),
  becomeExe: option('DEFAULT_BECOME_EXE privilege_escalation.become_exe BECOME_EXE', optionalText),
  becomeFlags: option('DEFAULT_BECOME_FLAGS privilege_escalation.become_flags BECOME_FLAGS', optionalText),
  askPass: option('DEFAULT_ASK_PASS ask_pass ASK_PASS', flag, 'no'),
  becomeAskPass: option('DEFAULT_BECOME_ASK_PASS privilege_escalation.become_ask_pass BECOME_ASK_PASS', flag, 'no'),
  connectionPasswordFile: option('CONNECTION_PASSWORD_FILE connection_password_file CONNECTION_PASSWORD_FILE', path),
  becomePasswordFile: option('BECOME_PASSWORD_FILE become_password_file BECOME_PASSWORD_FILE', path),

  askVaultPass: option('DEFAULT_ASK_VAULT_PASS ask_vault_pass ASK_VAULT_PASS', flag, 'no'),
  vaultPasswordFile: option('DEFAULT_VAULT_PASSWORD_FILE vault_password_file VAULT_PASSWORD_FILE', path),
  vaultIdentityList: option('DEFAULT_VAULT_IDENTITY_LIST vault_identity_list VAULT_IDENTITY_LIST', list, ''),
  vaultIdentity: option('DEFAULT_VAULT_IDENTITY vault_identity VAULT_IDENTITY', text, 'default'),
  vaultIdMatch: option('DEFAULT_VAULT_ID_MATCH vault_id_match VAULT_ID_MATCH', flag, 'no'),
  vaultEncryptIdentity: option(
    'DEFAULT_VAULT_ENCRYPT_IDENTITY vault_encrypt_identity VAULT_ENCRYPT_IDENTITY',
    optionalText,
  ),
  vaultEncryptSalt: option('VAULT_ENCRYPT_SALT vault_encrypt_salt VAULT_ENCRYPT_SALT', optionalText),
  editor: option('EDITOR editor EDITOR', optionalText),

  stdoutCallback: option('DEFAULT_STDOUT_CALLBACK stdout_callback STDOUT_CALLBACK', text, 'default'),
  callbackResultFormat: option(
    'result_format callback_result_format CALLBACK_RESULT_FORMAT',
    oneOf('json', 'yaml'),
    'json',
  ),
  displaySkippedHosts: option('DISPLAY_SKIPPED_HOSTS display_skipped_hosts DISPLAY_SKIPPED_HOSTS', flag, 'yes'),
  displayOkHosts: option('display_ok_hosts display_ok_hosts DISPLAY_OK_HOSTS', flag, 'yes'),
  loadCallbackPlugins: option('DEFAULT_LOAD_CALLBACK_PLUGINS bin_ansible_callbacks LOAD_CALLBACK_PLUGINS', flag, 'no'),
  callbacksEnabled: option('CALLBACKS_ENABLED callbacks_enabled CALLBACKS_ENABLED', list, ''),
  logPath: option('DEFAULT_LOG_PATH log_path LOG_PATH', path),
  profileTasksLimit: ofProfileTasks('task_output_limit', text, '20'),
  profileTasksOrder: ofProfileTasks('sort_order', oneOf('descending', 'ascending', 'none'), 'descending'),
  profileTasksSummaryOnly: ofProfileTasks('summary_only', flag, 'no'),
  showCustomStats: option('SHOW_CUSTOM_STATS show_custom_stats SHOW_CUSTOM_STATS', flag, 'no'),
};

export type SettingValue = string | number | boolean | readonly string[] | undefined;

export type Honoured = {
  readonly [Name in keyof typeof options]: (typeof options)[Name] extends Option<infer T> ? T : never;
};

/** `ansible.cfg`, its environment variables and the command line, merged. Plain data; paths are absolute. */
export interface Settings extends Honoured {
  readonly configFile: string | undefined;
  readonly checkMode: boolean;
  /** The `[url_lookup]` section, as written. */
  readonly urlLookup?: ReadonlyMap<string, string>;
  /** Options of the containers' connection plugins, as written, by `section.key`. */
  readonly connectionOptions?: ReadonlyMap<string, string>;
  /** Values under Ansible's names, such as DEFAULT_FORKS, before the command line: what the `config` lookup reads. */
  readonly raw: ReadonlyMap<string, SettingValue>;
}
