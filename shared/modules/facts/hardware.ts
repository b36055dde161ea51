import type { PlainObject } from '../../values/plain.ts';
import { deviceFacts, deviceNeeds } from './devices.ts';
import { mountFacts, mountNeeds } from './mounts.ts';
import { type Collector, fieldsOf, type Survey } from './survey.ts';

const dmiFolder = '/sys/devices/virtual/dmi/id';
const dmiNames = fieldsOf(`bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor
  board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial
  product_uuid product_version`);

/** SMBIOS chassis types, from 1. */
const formFactors = `Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,\
Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis,\
Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system,\
CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC`.split(
  ',',
);

function firmwareFacts(survey: Survey): PlainObject {
  const field = (name: string) => survey.text(`${dmiFolder}/${name}`) ?? 'NA';
  return {
    ...Object.fromEntries(dmiNames.map((name) => [name, field(name)])),
    system_vendor: field('sys_vendor'),
    form_factor: formFactors[Number(field('chassis_type')) - 1] ?? 'NA',
  };
}

function memoryFacts(survey: Survey): PlainObject {
  const table = survey.text('/proc/meminfo') ?? '';
  const megabytes = (name: string) =>
    Math.floor(Number(new RegExp(`^${name}: *(\\d+)`, 'm').exec(table)?.[1] ?? 0) / 1024);
  const [total, free] = [megabytes('MemTotal'), megabytes('MemFree')];
  const [swapTotal, swapFree] = [megabytes('SwapTotal'), megabytes('SwapFree')];
  const reclaimable = free + megabytes('Cached') + megabytes('Buffers');
  return {
    memtotal_mb: total,
    memfree_mb: free,
    swaptotal_mb: swapTotal,
    swapfree_mb: swapFree,
    memory_mb: {
      real: { total, used: total - free, free },
      nocache: { free: reclaimable, used: total - reclaimable },
      swap: { total: swapTotal, free: swapFree, used: swapTotal - swapFree, cached: megabytes('SwapCached') },
    },
  };
}

/** Counts a list such as `0-3,8`. */
function allowedProcessors(survey: Survey): number | undefined {
  const list = /^Cpus_allowed_list:\s*(\S+)/m.exec(survey.text('/proc/self/status') ?? '')?.[1];
  const ranges = list?.split(',').map((range) => range.split('-').map(Number));
  return ranges?.reduce((count, [first = 0, last = first]) => count + last - first + 1, 0);
}

function processorFacts(survey: Survey): PlainObject {
  const table = survey.text('/proc/cpuinfo') ?? '';
  const valuesOf = (keys: string) =>
    [...table.matchAll(new RegExp(`^(?:${keys})[ \\t]*:(.*)`, 'gm'))].map(([, value = '']) => value.trim());
  const [flags] = valuesOf('flags');
  const logical = valuesOf('processor').length;
  const sockets = new Set(valuesOf('physical id')).size || logical;
  const cores = Number(valuesOf('cpu cores')[0] ?? 1);
  const threads = Math.max(1, Math.round(Number(valuesOf('siblings')[0] ?? 1) / cores));
  return {
    processor: valuesOf('model name|Processor|vendor_id|cpu|Vendor|processor'),
    flags: flags === undefined ? undefined : fieldsOf(flags),
    processor_count: sockets,
    processor_cores: cores,
    processor_threads_per_core: threads,
    processor_vcpus: logical,
    processor_nproc: allowedProcessors(survey) ?? logical,
  };
}

export const hardware: Collector = {
  aliases: ['processor', 'processor_cores', 'processor_count', 'mounts', 'devices'],
  requires: ['platform'],
  needs({ timeoutSeconds }) {
    const mounts = mountNeeds(timeoutSeconds);
    return {
      files: [
        ...['cpuinfo', 'meminfo', 'uptime', 'self/status'].map((name) => `/proc/${name}`),
        ...[...dmiNames, 'sys_vendor', 'chassis_type'].map((name) => `${dmiFolder}/${name}`),
        ...deviceNeeds.files,
        ...mounts.files,
      ],
      paths: deviceNeeds.paths,
      links: deviceNeeds.links,
      commands: { ...deviceNeeds.commands, ...mounts.commands },
    };
  },
  collect: (survey) => ({
    ...processorFacts(survey),
    ...memoryFacts(survey),
    ...firmwareFacts(survey),
    ...deviceFacts(survey),
    uptime_seconds: Number.parseInt(survey.text('/proc/uptime') ?? '0', 10),
    mounts: mountFacts(survey),
  }),
};
