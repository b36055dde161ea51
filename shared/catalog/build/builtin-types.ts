interface BuiltinType {
  /** The parameter that the title stands for. */
  readonly namevar: string;
  readonly parameters: readonly string[];
}

export const relationshipParameters = ['before', 'require', 'notify', 'subscribe'];
/** The metaparameters that a container may hand down. */
export const inheritedParameters = ['noop', 'schedule', 'audit', 'loglevel', 'alias', 'tag', 'stage'];
export const metaparameters = [...relationshipParameters, ...inheritedParameters];

/** The namevar comes first. */
const parameterLists: Readonly<Record<string, string>> = {
  Anchor: 'name',
  Cron: 'name ensure command environment hour minute month monthday provider special target user weekday',
  Exec: `command creates cwd environment group logoutput onlyif path provider refresh refreshonly returns timeout tries
    try_sleep umask unless user`,
  File: `path ensure backup checksum checksum_value content ctime force group ignore links max_files mode mtime owner
    provider purge recurse recurselimit replace selinux_ignore_defaults selrange selrole seltype seluser show_diff source
    source_permissions sourceselect staging_location target type validate_cmd validate_replacement`,
  File_line: `name ensure after append_on_no_match encoding line match match_for_absence multiple path provider replace
    replace_all_matches_not_matching_line`,
  Filebucket: 'name path port server',
  Group: `name ensure allowdupe attribute_membership attributes auth_membership forcelocal gid ia_load_module members
    provider system`,
  Host: 'name ensure comment host_aliases ip provider target',
  Mount: 'name ensure atboot blockdevice device dump fstype options pass provider remounts target',
  Notify: 'name message withpath',
  Package: `name ensure adminfile allow_virtual allowcdrom category command configfiles description enable_only flavor
    install_only install_options instance mark package_settings platform provider reinstall_on_refresh responsefile root
    source status uninstall_options vendor`,
  Resources: 'name purge unless_system_user unless_uid',
  Schedule: 'name period periodmatch range repeat weekday',
  Service: `name ensure binary control enable flags hasrestart hasstatus logonaccount logonpassword manifest path pattern
    provider restart start status stop timeout`,
  Ssh_authorized_key: 'name ensure drop_privileges key options provider target type user',
  Stage: 'name',
  Tidy: 'path age backup matches max_files recurse rmdirs size type',
  User: `name ensure allowdupe attribute_membership attributes auth_membership auths comment expiry forcelocal gid groups
    home ia_load_module iterations key_membership keys loginclass managehome membership password password_max_age
    password_min_age password_warn_days profile_membership profiles project provider purge_ssh_keys role_membership roles
    salt shell system uid`,
};

export const builtinTypes: ReadonlyMap<string, BuiltinType> = new Map(
  Object.entries(parameterLists).map(([type, list]) => {
    const parameters = list.split(/\s+/);
    return [type, { namevar: parameters[0] ?? 'name', parameters }];
  }),
);

/** Ruby types that come with Puppet's agent package. */
export const unsupportedTypes = 'Augeas Scheduled_task Selboolean Selmodule Sshkey Yumrepo Zfs Zone Zpool'.split(' ');
