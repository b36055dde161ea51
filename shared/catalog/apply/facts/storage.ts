import { unescapeField } from '../../../modules/system/fstab.ts';
import { Float, type PlainObject } from '../../../values/plain.ts';
import { isDict } from '../../../values/value.ts';
import type { FactSources } from './sources.ts';

// Memory, disks and mounts.

function sizeText(bytes: number): string {
  // A size that rounds to 1024.00 takes the next unit.
  const power = bytes < 1024 ? 0 : Math.min(Math.floor(Math.log2(bytes * (1024 / 1023.995)) / 10), 6);
  return power === 0 ? `${bytes} bytes` : `${(bytes / 1024 ** power).toFixed(2)} ${' KMGTPE'[power]}iB`;
}

const capacityOf = (used: number, total: number) =>
  used === total ? '100%' : used > 0 ? `${((100 * used) / total).toFixed(2)}%` : '0%';

function memoryFacts(sources: FactSources): PlainObject {
  const meminfo = sources.section('memory');
  const bytes = (field: string) => Number(new RegExp(`^${field}: *(\\d+)`, 'm').exec(meminfo)?.[1] ?? 0) * 1024;
  const usage = (total: number, available: number) => ({
    available: sizeText(available),
    available_bytes: available,
    capacity: `${((100 * (total - available)) / (total || 1)).toFixed(2)}%`,
    total: sizeText(total),
    total_bytes: total,
    used: sizeText(total - available),
    used_bytes: total - available,
  });
  const legacy = (name: string, { total, total_bytes, available, available_bytes }: typeof system) => ({
    [`${name}size`]: total,
    [`${name}size_mb`]: new Float(total_bytes / 2 ** 20),
    [`${name}free`]: available,
    [`${name}free_mb`]: new Float(available_bytes / 2 ** 20),
  });
  const system = usage(bytes('MemTotal'), bytes('MemAvailable'));
  const swap = bytes('SwapTotal') > 0 ? usage(bytes('SwapTotal'), bytes('SwapFree')) : undefined;
  return { memory: { system, swap }, ...legacy('memory', system), ...(swap && legacy('swap', swap)) };
}

const usageOf = (size: number, used: number, available: number): PlainObject => ({
  available: sizeText(available),
  available_bytes: available,
  capacity: capacityOf(used, used + available),
  size: sizeText(size),
  size_bytes: size,
  used: sizeText(used),
  used_bytes: used,
});

function usageByMount(sources: FactSources): Map<string, PlainObject> {
  const usages = new Map<string, PlainObject>();
  for (const mount of sources.list('mounts').filter(isDict)) {
    const [size, available] = [Number(mount.get('size_total')), Number(mount.get('size_available'))];
    if (size >= 0) usages.set(String(mount.get('mount')), usageOf(size, size - available, available));
  }
  for (const line of sources.lines('sizes')) {
    const fields = line.split(' ');
    const [unit = 0, blocks = 0, free = 0, available = 0] = fields.slice(0, 4).map(Number);
    usages.set(fields.slice(4).join(' '), usageOf(unit * blocks, unit * (blocks - free), unit * available));
  }
  return usages;
}

function mountpoints(sources: FactSources): PlainObject {
  const usages = usageByMount(sources);
  const listed = sources.lines('mounts').map((line) => line.split(' ').map(unescapeField));
  const gathered = () =>
    sources
      .list('mounts')
      .filter(isDict)
      .map((mount) => ['device', 'mount', 'fstype', 'options'].map((field) => String(mount.get(field))));
  const entries = (listed.length > 0 ? listed : gathered())
    .filter(([, path = '', type]) => type !== 'autofs' && (type === 'tmpfs' || !/^\/(proc|sys)/.test(path)))
    .map(([device, path = '', filesystem, options = '']) => [
      path,
      { device, filesystem, options: options.split(','), ...usages.get(path) },
    ]);
  return Object.fromEntries(entries);
}

function diskFacts(sources: FactSources): PlainObject {
  const names = sources.lines('disks').map((path) => path.split('/')[3] ?? '');
  const disks = names.map((name) => {
    const text = (field: string) => sources.text('devices', name, field);
    const bytes = 512 * Number(sources.value('devices', name, 'sectors') ?? 0);
    const [model, serial, vendor, wwn] = ['model', 'serial', 'vendor', 'wwn'].map(text);
    const type = text('rotational') === '0' ? 'ssd' : 'hdd';
    return [name, { model, serial, size: sizeText(bytes), size_bytes: bytes, type, vendor, wwn }] as const;
  });
  if (disks.length === 0) return {};
  const legacy = disks.map(([name, { model, size_bytes, vendor }]) => ({
    [`blockdevice_${name}_model`]: model,
    [`blockdevice_${name}_size`]: size_bytes,
    [`blockdevice_${name}_vendor`]: vendor,
  }));
  return Object.assign({ disks: Object.fromEntries(disks), blockdevices: names.join(',') }, ...legacy);
}

export function storageFacts(sources: FactSources): PlainObject {
  const filesystems = sources.lines('filesystems').filter((line) => /^\S+$/.test(line) && line !== 'fuseblk');
  return {
    ...memoryFacts(sources),
    ...diskFacts(sources),
    filesystems: filesystems.sort().join(',') || undefined,
    mountpoints: mountpoints(sources),
  };
}
