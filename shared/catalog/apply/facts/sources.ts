import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { type Dict, isDict, listOrEmpty, type Value } from '../../../values/value.ts';

// What Facter's facts are worked out from: the setup module's facts, and what those round off or leave out.

const printFile = (file: string) =>
  sh`[ ! -r ${file} ] || while read -r line || [ -n "$line" ]; do printf '%s\\n' "$line"; done <${file}`;

/** A network's or a program's file system may hang. The setup module has asked for the former under a time limit. */
const printSizes = sh`set --
while read -r device path type rest; do
  case $type in autofs|fuse*|ceph|lustre|9p) continue;; esac
  case $device in *:/*|//*) continue;; esac
  case $path in *\\\\*) path=$(printf "$(printf %s "$path" | sed 's/%/%%/g')");; esac
  set -- "$@" "$path"
done </proc/mounts
stat -f -c '%S %b %f %a %n' "$@"`;

export const sectionScripts = {
  memory: printFile('/proc/meminfo'),
  release: printFile('/etc/os-release'),
  mounts: printFile('/proc/mounts'),
  filesystems: printFile('/proc/filesystems'),
  agent: printFile('/opt/puppetlabs/puppet/VERSION'),
  sizes: printSizes,
  disks: sh`for device in /sys/block/*/device; do [ ! -e "$device" ] || echo "$device"; done`,
  processors: sh`grep -E '^(model name|cpu|cpu MHz|clock)[[:space:]]*:' /proc/cpuinfo`,
  isa: sh`uname -p`,
  group: sh`id -gn`,
  links: sh`ip -o link`,
  addresses: sh`ip -o addr`,
};
type Section = keyof typeof sectionScripts;

export class FactSources {
  constructor(
    private readonly gathered: Dict,
    private readonly sections: ReadonlyMap<string, string>,
  ) {}

  section(name: Section): string {
    return this.sections.get(name)?.trimEnd() ?? '';
  }

  lines(name: Section): string[] {
    return linesOf(this.section(name));
  }

  /** A gathered fact, by a path such as `default_ipv4`, `address`. */
  value(first: string, ...rest: string[]): Value | undefined {
    const step = (found: Value | undefined, key: string) => (isDict(found) ? found.get(key) : undefined);
    return rest.reduce(step, this.gathered.get(`ansible_${first}`)) ?? undefined;
  }

  text(first: string, ...rest: string[]): string | undefined {
    const value = this.value(first, ...rest);
    return typeof value === 'string' && value !== '' && value !== 'NA' ? value : undefined;
  }

  number(first: string, ...rest: string[]): number | undefined {
    const value = this.value(first, ...rest);
    return typeof value === 'bigint' ? Number(value) : undefined;
  }

  list(first: string, ...rest: string[]): Value[] {
    return listOrEmpty(this.value(first, ...rest));
  }
}
