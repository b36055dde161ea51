import { posix } from 'node:path';
import { sh } from '../../transport/script.ts';
import type { PlainObject } from '../../values/plain.ts';
import { unescapeField } from '../system/fstab.ts';
import { diskLinks } from './devices.ts';
import { fieldsOf, heading, type Survey } from './survey.ts';

/** A network mount may hang, so sizes are asked for under a time limit. `grep` spares `read` most of a long table. */
export const mountNeeds = (timeoutSeconds: number) => ({
  files: ['/proc/mounts', '/proc/self/mountinfo'],
  commands: {
    sizes: sh`set --; drover_limit=
while read -r drover_device drover_path drover_type; do
case $drover_device in *:/* | //* | \\\\*) drover_limit=yes;; /*) ;; *) continue;; esac
case $drover_type in fuse*) drover_limit=yes;; esac
case $drover_path in *\\\\*) drover_path=$(printf "$(printf %s "$drover_path" | sed 's/%/%%/g')");; esac
set -- "$@" "$drover_path"
done <<END
$(grep -oE '^([^[:alnum:]]|[^ ]*:/)[^ ]* [^ ]* [^ ]*' /proc/mounts)
END
set -- stat -f -c '%S %b %a %c %d %n' "$@"
if [ -n "$drover_limit" ] && command -v timeout >/dev/null; then timeout -s KILL ${timeoutSeconds} "$@"; else "$@"; fi ||
stat -f -c %S / >/dev/null || ${heading('other stat')}`,
  },
});

function sizesByMount(survey: Survey): Map<string, PlainObject> {
  return new Map(
    survey.lines('sizes').map((line) => {
      const fields = line.split(' ');
      const counts = fields.slice(0, 5).map((field) => (/^\d+$/.test(field) ? BigInt(field) : 0n));
      const [blockSize = 0n, blocks = 0n, freeBlocks = 0n, inodes = 0n, freeInodes = 0n] = counts;
      const sizes = {
        size_total: blockSize * blocks,
        size_available: blockSize * freeBlocks,
        block_size: blockSize,
        block_total: blocks,
        block_available: freeBlocks,
        block_used: blocks - freeBlocks,
        inode_total: inodes,
        inode_available: freeInodes,
        inode_used: inodes - freeInodes,
      };
      return [fields.slice(5).join(' '), sizes];
    }),
  );
}

export function mountFacts(survey: Survey): PlainObject[] {
  const bindings = (survey.text('/proc/self/mountinfo') ?? '').matchAll(/^\S+ \S+ \S+ (?!\/ )\S+ (\S+)/gm);
  const bound = new Set([...bindings].map(([, mount = '']) => unescapeField(mount)));
  const sizes = sizesByMount(survey);
  const uuids = diskLinks(survey, 'uuid');
  const real = survey
    .lines('/proc/mounts')
    .filter((line) => /^([/\\]|\S*:\/)/.test(line))
    .map((line) => fieldsOf(line).map(unescapeField))
    .filter(([, , type]) => type !== 'none');
  // Of several mounts on one point, the last is the one that shows.
  return [...new Map(real.map((row) => [row[1], row])).values()].map(
    ([device = '', mount = '', fstype, options, dump, passno]) => ({
      mount,
      device,
      fstype,
      options: bound.has(mount) ? `${options},bind` : options,
      dump: Number(dump),
      passno: Number(passno),
      ...sizes.get(mount),
      uuid: uuids.get(posix.basename(survey.links.get(device) ?? device))?.[0] ?? 'N/A',
    }),
  );
}
