import { DroverError } from '../utilities/diagnostic.ts';
import { withSubfolders } from '../utilities/files.ts';
import { parseBoolean } from '../values/value.ts';
import {
  count,
  flag,
  list,
  type Option,
  option,
  optionalText,
  path,
  paths,
  type Reader,
  shortPluginName,
  text,
} from './option.ts';
import { type ReplaceableKind, refuseReplacement, replaceableKinds } from './replaced-plugins.ts';
import type { SettingValue } from './settings.ts';

function only<T>(read: Reader<T>, isSupported: (value: T) => boolean, remedy = 'Remove the setting.'): Reader<T> {
  return (written, reading) => {
    const value = read(written, reading);
    if (!isSupported(value)) throw new DroverError('Drover does not support this value', { remedy });
    return value;
  };
}

const never = (remedy?: string) => only(optionalText, (value) => value === undefined, remedy);
const off = (remedy?: string) => only(flag, (on) => !on, remedy);
const within = (...known: string[]) =>
  only(list, (names) => names.every((name) => known.includes(shortPluginName(name))));
const exactly = (...known: string[]) =>
  only(list, (names) => names.map(shortPluginName).sort().join() === known.toSorted().join());

function announced<T>(read: Reader<T>, message: string): Reader<T> {
  return (written, reading) => {
    if (written !== '' && parseBoolean(written) !== false) reading.warn(message);
    return read(written, reading);
  };
}

function withoutReplacements(kind: ReplaceableKind) {
  const name = kind.toUpperCase();
  const read: Reader<readonly string[]> = (written, reading) => {
    const folders = paths(':')(written, reading);
    for (const folder of withSubfolders(folders)) refuseReplacement(kind, folder);
    return folders;
  };
  return option(`${kind === 'become' ? '' : 'DEFAULT_'}${name}_PLUGIN_PATH ${kind}_plugins ${name}_PLUGINS`, read);
}

const perMethod = (method: string) => {
  const [section, variable] = [`${method}_become_plugin`, method.toUpperCase()];
  return [
    option(`${method}_user ${section}.user ${variable}_USER`, never('Set become_user instead.')),
    option(`${method}_exe ${section}.executable ${variable}_EXE`, never('Set become_exe instead.')),
    option(`${method}_flags ${section}.flags ${variable}_FLAGS`, never('Set become_flags instead.')),
    option(`${method}_pass ${section}.password ${variable}_PASS`, never('Set become_password_file instead.')),
  ];
};

/** Settings that would change the outcome, and that Drover does not honour. */
const refused = [
  option('ALLOW_EMBEDDED_TEMPLATES allow_embedded_templates ALLOW_EMBEDDED_TEMPLATES', only(flag, Boolean), 'yes'),
  option('BECOME_ALLOW_SAME_USER privilege_escalation.become_allow_same_user BECOME_ALLOW_SAME_USER', off(), 'no'),
  option('ENABLE_TASK_DEBUGGER enable_task_debugger ENABLE_TASK_DEBUGGER', off(), 'no'),
  option('FACTS_MODULES facts_modules FACTS_MODULES', within('smart', 'setup'), 'smart'),
  // These extensions only add tags, and a template that uses an unknown tag is refused.
  option(
    'DEFAULT_JINJA2_EXTENSIONS jinja2_extensions JINJA2_EXTENSIONS',
    within('jinja2.ext.do', 'jinja2.ext.loopcontrols', 'jinja2.ext.i18n', 'jinja2.ext.debug'),
    '',
  ),
  option(
    'RUN_VARS_PLUGINS run_vars_plugins RUN_VARS_PLUGINS',
    only(text, (when) => when === 'demand'),
    'demand',
  ),
  option('stage vars_host_group_vars.stage VARS_PLUGIN_STAGE', never()),
  option(
    'PLAYBOOK_VARS_ROOT playbook_vars_root PLAYBOOK_VARS_ROOT',
    only(text, (root) => root === 'top'),
    'top',
  ),
  option('PLUGIN_FILTERS_CFG plugin_filters_cfg', never()),
  option(
    'YAML_FILENAME_EXTENSIONS yaml_valid_extensions YAML_FILENAME_EXT',
    exactly('.yml', '.yaml', '.json'),
    '.yml, .yaml, .json',
  ),
  option(
    'yaml_extensions inventory_plugin_yaml.yaml_valid_extensions INVENTORY_PLUGIN_EXTS',
    exactly('.yaml', '.yml', '.json'),
  ),
  option(
    'DEFAULT_SELINUX_SPECIAL_FS selinux.special_context_filesystems SELINUX_SPECIAL_FS',
    within('fuse', 'nfs', 'vboxsf', 'ramfs', '9p', 'vfat'),
    'fuse, nfs, vboxsf, ramfs, 9p, vfat',
  ),
  option(
    'SSH_AGENT connection.ssh_agent SSH_AGENT',
    only(text, (agent) => agent === 'none' || agent === 'auto', 'Name the agent in SSH_AUTH_SOCK instead.'),
    'none',
  ),
  option(
    'use_extra_vars inventory_plugins.use_extra_vars INVENTORY_USE_EXTRA_VARS',
    off('Set use_extra_vars in the inventory file instead.'),
  ),
  option('private_key PRIVATE_KEY', never('Set private_key_file, or add the key to ssh-agent.')),
  option('become_pass BECOME_PASS', never('Set ANSIBLE_BECOME_PASSWORD_FILE instead.')),
  option('sudo_chdir sudo_become_plugin.chdir SUDO_CHDIR', never()),
  // Ansible has no setting for folders of shell plugins.
  ...replaceableKinds.filter((kind) => kind !== 'shell').map(withoutReplacements),
  ...perMethod('sudo'),
  ...perMethod('su'),
  ...perMethod('doas'),
];

/** Settings without effect on the outcome. They are read for the `config` lookup, or to say that they do nothing. */
const harmless = [
  option(
    'PYTHON_MODULE_RLIMIT_NOFILE python_module_rlimit_nofile PYTHON_MODULE_RLIMIT_NOFILE',
    announced(count, "Drover keeps the host's own limit on open files"),
    '0',
  ),
  option('ANSIBLE_NOCOLOR nocolor NOCOLOR', flag, 'no'),
  option('ANSIBLE_FORCE_COLOR force_color FORCE_COLOR', flag, 'no'),
  option('ANSIBLE_PIPELINING pipelining connection.pipelining PIPELINING', flag, 'no'),
  option('CACHE_PLUGIN_CONNECTION fact_caching_connection CACHE_PLUGIN_CONNECTION', optionalText),
  option('DEFAULT_DEBUG debug DEBUG', flag, 'no'),
  option('DEFAULT_JINJA2_NATIVE jinja2_native JINJA2_NATIVE', flag, 'yes'),
  option('DEFAULT_LOCAL_TMP local_tmp LOCAL_TEMP', path, '$ANSIBLE_HOME/tmp'),
  option('DEFAULT_UNDEFINED_VAR_BEHAVIOR error_on_undefined_vars ERROR_ON_UNDEFINED_VARS', flag, 'yes'),
  option('DEPRECATION_WARNINGS deprecation_warnings DEPRECATION_WARNINGS', flag, 'yes'),
  option('DIFF_CONTEXT diff.context DIFF_CONTEXT', count, '3'),
  option('MAX_FILE_SIZE_FOR_DIFF max_diff_size MAX_DIFF_SIZE', count, '104448'),
  option(
    'RETRY_FILES_ENABLED retry_files_enabled RETRY_FILES_ENABLED',
    announced(flag, 'Drover writes no retry files; use "drover retry"'),
    'no',
  ),
  option('RETRY_FILES_SAVE_PATH retry_files_save_path RETRY_FILES_SAVE_PATH', path),
];

export const otherOptions: readonly Option<SettingValue>[] = [...refused, ...harmless];
