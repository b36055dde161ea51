import type { ResourceType } from './apply/resource.ts';
import { schemaOf, type TypeSchema } from './ruby-types/schema.ts';
import { withoutLastSlash } from './values/text.ts';
import { yumProperties } from './yum-properties.ts';

/** What the compiler and the transaction must know of a type. */
interface Traits extends Partial<TypeSchema> {
  /** `defined()` knows it only if a module on the path has it, as manifests ask that to find out. */
  readonly isOfModule?: boolean;
  /** Puppet's agent would need it to remember earlier runs, or to reach a server. */
  readonly isRefused?: boolean;
  /** No reference finds a resource by its namevar. */
  readonly goesByTitle?: boolean;
  readonly managesWholeFile?: boolean;
  /** An absolute title is a path, so all its spellings mean one resource. */
  readonly hasPathTitle?: boolean;
  /** It only prints its values, so any of them may hold a regular expression. */
  readonly printsValues?: boolean;
  /** Resources may share a name if they differ in the first of these parameters that is set. */
  readonly toldApartBy?: readonly string[];
  /** The parameter with the number by which other resources may name it. */
  readonly numberedBy?: string;
}

interface BuiltinType extends TypeSchema, Omit<Traits, keyof TypeSchema> {
  /** The parameter that the title stands for. */
  readonly namevar: string;
  /** Loads the code that applies it, which compiling does not need. A type without it is not native. */
  readonly load: (() => Promise<ResourceType>) | undefined;
}

export const relationshipParameters = ['before', 'require', 'notify', 'subscribe'];
/** The metaparameters that a container may hand down. */
export const inheritedParameters = ['noop', 'schedule', 'audit', 'loglevel', 'alias', 'tag', 'stage'];
export const metaparameters = [...relationshipParameters, ...inheritedParameters];

/** The namevar comes first in the list of parameters. */
function builtin(list: string, load?: BuiltinType['load'], traits?: Traits): BuiltinType {
  const schema = schemaOf(list);
  return { ...schema, ...traits, namevar: schema.keys[0] ?? 'name', load };
}

const titleAsPath = (title: string) => new Map([['path', withoutLastSlash(title)]]);

function titleAsHostKey(title: string) {
  const [, name = title, type = null] = /^(.*?)@(.*)$/s.exec(title) ?? [];
  return new Map(Object.entries({ name, type }));
}

const declarations = {
  Anchor: builtin('name', async () => (await import('./apply/types/passive.ts')).anchor),
  Concat_file: builtin(
    `path ensure backup create_empty_file ensure_newline force format group mode order owner replace
    selinux_ignore_defaults selrange selrole seltype seluser show_diff validate_cmd`,
    async () => (await import('./apply/types/concat.ts')).concatFile,
    { isOfModule: true, managesWholeFile: true },
  ),
  Concat_fragment: builtin(
    'name content order source target',
    async () => (await import('./apply/types/concat.ts')).concatFragment,
    { isOfModule: true },
  ),
  Cron: builtin(
    'name ensure command environment hour minute month monthday provider special target user weekday',
    async () => (await import('./apply/types/cron.ts')).cron,
  ),
  Exec: builtin(
    `command creates cwd environment group logoutput onlyif path provider refresh refreshonly returns timeout tries
    try_sleep umask unless user`,
    async () => (await import('./apply/types/exec.ts')).exec,
    { allowsTwins: true, goesByTitle: true },
  ),
  File: builtin(
    `path ensure backup checksum checksum_value content ctime force group ignore links max_files mode mtime owner
    provider purge recurse recurselimit replace selinux_ignore_defaults selrange selrole seltype seluser show_diff source
    source_permissions sourceselect staging_location target type validate_cmd validate_replacement`,
    async () => (await import('./apply/types/file.ts')).file,
    { parseTitle: titleAsPath, managesWholeFile: true, hasPathTitle: true },
  ),
  File_line: builtin(
    `name ensure after append_on_no_match encoding line match match_for_absence multiple path provider replace
    replace_all_matches_not_matching_line`,
    async () => (await import('./apply/types/file-line.ts')).fileLine,
  ),
  Filebucket: builtin('name path port server', undefined, { isRefused: true }),
  Group: builtin(
    `name ensure allowdupe attribute_membership attributes auth_membership forcelocal gid ia_load_module members
    provider system`,
    async () => (await import('./apply/types/accounts.ts')).group,
    { numberedBy: 'gid' },
  ),
  Host: builtin(
    'name ensure comment host_aliases ip provider target',
    async () => (await import('./apply/types/host.ts')).host,
  ),
  Ini_setting: builtin(
    `name ensure force_new_section_creation indent_char indent_width key_val_separator path provider refreshonly section
    section_prefix section_suffix setting show_diff value`,
    async () => (await import('./apply/types/ini.ts')).iniSetting,
    { isOfModule: true },
  ),
  Ini_subsetting: builtin(
    `name ensure delete_if_empty insert_type insert_value key_val_separator path provider quote_char section setting
    show_diff subsetting subsetting_key_val_separator subsetting_separator use_exact_match value`,
    async () => (await import('./apply/types/ini.ts')).iniSubsetting,
    { isOfModule: true },
  ),
  Mount: builtin(
    'name ensure atboot blockdevice device dump fstype options pass provider remounts target',
    async () => (await import('./apply/types/mount.ts')).mount,
    { hasPathTitle: true },
  ),
  Notify: builtin('name message withpath', async () => (await import('./apply/types/passive.ts')).notify, {
    printsValues: true,
  }),
  Package: builtin(
    `name ensure adminfile allow_virtual allowcdrom category command configfiles description enable_only flavor
    install_only install_options instance mark package_settings platform provider reinstall_on_refresh responsefile root
    source status uninstall_options vendor`,
    async () => (await import('./apply/types/package.ts')).softwarePackage,
    { toldApartBy: ['provider', 'command'] },
  ),
  Resources: builtin(
    'name purge unless_system_user unless_uid',
    async () => (await import('./apply/types/purge.ts')).resources,
  ),
  Schedule: builtin('name period periodmatch range repeat weekday', undefined, { isRefused: true }),
  Service: builtin(
    `name ensure binary control enable flags hasrestart hasstatus logonaccount logonpassword manifest path pattern
    provider restart start status stop timeout`,
    async () => (await import('./apply/types/service.ts')).service,
  ),
  Ssh_authorized_key: builtin(
    'name ensure drop_privileges key options provider target type user',
    async () => (await import('./apply/types/ssh-authorized-key.ts')).sshAuthorizedKey,
  ),
  Sshkey: builtin(
    'name ensure host_aliases key provider target type',
    async () => (await import('./apply/types/sshkey.ts')).sshkey,
    { isOfModule: true, keys: ['name', 'type'], parseTitle: titleAsHostKey },
  ),
  Stage: builtin('name'),
  Tidy: builtin(
    'path age backup matches max_files recurse rmdirs size type',
    async () => (await import('./apply/types/tidy.ts')).tidy,
    { parseTitle: titleAsPath, allowsTwins: true },
  ),
  User: builtin(
    `name ensure allowdupe attribute_membership attributes auth_membership auths comment expiry forcelocal gid groups
    home ia_load_module iterations key_membership keys loginclass managehome membership password password_max_age
    password_min_age password_warn_days profile_membership profiles project provider purge_ssh_keys role_membership roles
    salt shell system uid`,
    async () => (await import('./apply/types/accounts.ts')).user,
    { numberedBy: 'uid' },
  ),
  Yumrepo: builtin(
    `name ensure provider target ${Object.keys(yumProperties).join(' ')}`,
    async () => (await import('./apply/types/yumrepo.ts')).yumrepo,
    { isOfModule: true },
  ),
};

export const builtinTypes: ReadonlyMap<string, BuiltinType> = new Map(Object.entries(declarations));
