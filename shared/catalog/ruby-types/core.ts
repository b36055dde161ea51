import { schemaOf, type TypeSchema } from './schema.ts';

const parameters = {
  Augeas: 'name changes context force incl lens load_path onlyif provider returns root show_diff type_check',
  Scheduled_task: 'name ensure arguments command enabled password provider trigger user working_dir',
  Selboolean: 'name persistent provider value',
  Selmodule: 'name ensure provider selmoduledir selmodulepath syncversion',
  Zfs: `name ensure aclinherit aclmode acltype atime canmount checksum compression copies dedup defaultuserquota devices exec
    logbias mountpoint nbmand overlay primarycache provider quota readonly recordsize refquota refreservation relatime
    reservation secondarycache setuid shareiscsi sharenfs sharesmb snapdir sync version volsize vscan xattr zoned`,
  Zone: `name ensure autoboot clone create_args dataset id inherit install_args ip iptype path pool provider realhostname
    shares sysidcfg`,
  Zpool: 'pool ensure ashift autoexpand cache disk failmode log mirror provider raid_parity raidz spare',
};

/** The Ruby types that come with Puppet's agent package, and that Drover has no native code for. */
export const coreTypes: ReadonlyMap<string, TypeSchema> = new Map(
  Object.entries(parameters).map(([type, list]) => [type, schemaOf(list)]),
);
