import { createHash } from 'node:crypto';
import type { PlainObject } from '../../../values/plain.ts';
import type { FactSources } from './sources.ts';

const hypervisors: Readonly<Record<string, string>> = {
  VMware: 'vmware',
  VirtualPC: 'hyperv',
  'systemd-nspawn': 'systemd_nspawn',
};

function virtualFacts(sources: FactSources): PlainObject {
  if (sources.text('virtualization_role') !== 'guest') return { is_virtual: false, virtual: 'physical' };
  const type = sources.text('virtualization_type') ?? '';
  const isNspawn = type === 'container' && sources.list('virtualization_tech_guest').includes('systemd-nspawn');
  const isGoogle = type === 'kvm' && sources.text('bios_vendor') === 'Google';
  const name = isNspawn ? 'systemd-nspawn' : isGoogle ? 'gce' : type;
  return { is_virtual: true, virtual: hypervisors[name] ?? name };
}

function processorFacts(sources: FactSources): PlainObject {
  const valuesOf = (field: RegExp) =>
    sources.lines('processors').flatMap((line) => (field.test(line) ? line.replace(/.*:/, '').trim() : []));
  const models = valuesOf(/^(model name|cpu)\s*:/);
  const megahertz = Number.parseInt(valuesOf(/^(cpu MHz|clock)/).at(-1) ?? '0', 10);
  const speed = megahertz >= 1000 ? `${(Math.round(megahertz / 10) / 100).toFixed(2)} GHz` : `${megahertz}.00 MHz`;
  const [count, physicalcount] = [sources.number('processor_vcpus'), sources.number('processor_count')];
  const isa = sources.section('isa') || undefined;
  return {
    processors: {
      cores: sources.number('processor_cores'),
      count,
      isa,
      models,
      physicalcount,
      speed: megahertz > 0 ? speed : undefined,
      threads: sources.number('processor_threads_per_core'),
    },
    processorcount: count,
    physicalprocessorcount: physicalcount,
    hardwareisa: isa,
    ...Object.fromEntries(models.map((model, index) => [`processor${index}`, model])),
  };
}

/** The place in `dmi`, the legacy name, and the setup module's. */
const dmiFacts = [
  ['bios.release_date', 'bios_release_date', 'bios_date'],
  ['bios.vendor', 'bios_vendor', 'bios_vendor'],
  ['bios.version', 'bios_version', 'bios_version'],
  ['board.asset_tag', 'boardassettag', 'board_asset_tag'],
  ['board.manufacturer', 'boardmanufacturer', 'board_vendor'],
  ['board.product', 'boardproductname', 'board_name'],
  ['board.serial_number', 'boardserialnumber', 'board_serial'],
  ['chassis.asset_tag', 'chassisassettag', 'chassis_asset_tag'],
  ['chassis.type', 'chassistype', 'form_factor'],
  ['manufacturer', 'manufacturer', 'system_vendor'],
  ['product.name', 'productname', 'product_name'],
  ['product.serial_number', 'serialnumber', 'product_serial'],
  ['product.uuid', 'uuid', 'product_uuid'],
] as const;

function firmwareFacts(sources: FactSources): PlainObject {
  const found = dmiFacts.filter(([, , gathered]) => sources.text(gathered) !== undefined);
  const dmi: Record<string, Record<string, string | undefined> | string | undefined> = {};
  for (const [place, , gathered] of found) {
    const [part = '', field] = place.split('.');
    dmi[part] = field ? { ...Object(dmi[part]), [field]: sources.text(gathered) } : sources.text(gathered);
  }
  const legacy = found.map(([, name, gathered]) => [name, sources.text(gathered)]);
  return { dmi: found.length > 0 ? dmi : undefined, ...Object.fromEntries(legacy) };
}

/** In the order of their numbers in SSHFP records. */
const keyKinds = ['rsa', 'dsa', 'ecdsa', 'ed25519'];

function hostKeyFacts(sources: FactSources): PlainObject {
  const keys = keyKinds.flatMap((kind, index) => {
    const key = sources.text(`ssh_host_key_${kind}_public`);
    if (!key) return [];
    const [sha1, sha256] = ['sha1', 'sha256'].map(
      (hash, type) => `SSHFP ${index + 1} ${type + 1} ${createHash(hash).update(key, 'base64').digest('hex')}`,
    );
    const type = sources.text(`ssh_host_key_${kind}_public_keytype`);
    return [[kind, { fingerprints: { sha1, sha256 }, key, type }] as const];
  });
  const legacy = keys.map(([kind, { key, fingerprints }]) => ({
    [`ssh${kind}key`]: key,
    [`sshfp_${kind}`]: `${fingerprints.sha1}\n${fingerprints.sha256}`,
  }));
  return Object.assign({ ssh: keys.length > 0 ? Object.fromEntries(keys) : undefined }, ...legacy);
}

function uptimeFacts(sources: FactSources): PlainObject {
  const seconds = sources.number('uptime_seconds') ?? 0;
  const [hours, days] = [Math.floor(seconds / 3600), Math.floor(seconds / 86_400)];
  const minutes = String(Math.floor(seconds / 60) % 60).padStart(2, '0');
  const uptime = days === 0 ? `${hours}:${minutes} hours` : days === 1 ? '1 day' : `${days} days`;
  return {
    system_uptime: { days, hours, seconds, uptime },
    uptime,
    uptime_seconds: seconds,
    uptime_hours: hours,
    uptime_days: days,
    load_averages: sources.value('loadavg'),
  };
}

export function machineFacts(sources: FactSources): PlainObject {
  const [user, uid] = [sources.text('user_id'), sources.number('user_uid')];
  const group = sources.section('group') || undefined;
  return {
    ...virtualFacts(sources),
    ...processorFacts(sources),
    ...firmwareFacts(sources),
    ...hostKeyFacts(sources),
    ...uptimeFacts(sources),
    identity: { gid: sources.number('user_gid'), group, privileged: uid === 0, uid, user },
    id: user,
    gid: group,
    path: sources.text('env', 'PATH'),
    timezone: sources.text('date_time', 'tz'),
    fips_enabled: sources.value('fips'),
    aio_agent_version: /^\d+(\.\d+){2,4}/.exec(sources.section('agent'))?.[0],
  };
}
