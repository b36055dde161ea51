/** Logs its arguments and edits the list. It cannot find `missing` or remove `busy`, and `dm_mod` is built in. */
const modprobe = `#!/bin/sh
echo "$*" >>/var/log/modprobe
for word; do
  case $word in
    -n | --dry-run) dry=1 ;;
    -r) remove=1 ;;
    --first-time) first=1 ;;
    *) : "\${name:=$word}" ;;
  esac
done
key=$(echo "$name" | tr - _)
case $key in
  missing) echo "$name not found" >&2; exit 1 ;;
  busy) echo "$name is in use" >&2; exit 1 ;;
  dm_mod) [ -z "$first" ] && exit; echo "$name is in the kernel" >&2; exit 1 ;;
esac
if [ -n "$dry" ]; then exit
elif [ -n "$remove" ]; then sed -i "/^$key /d" /proc/modules
else echo "$key 1 0 - Live 0x0" >>/proc/modules
fi`;

/**
 * Shell source that gives a fleet host a `modprobe` and a `/proc/modules` that never touch the kernel. The kernel may
 * have no such file to mount over, so all of `/proc` is covered by a folder of links to the real entries.
 */
export const coverKernel = `set -e
if [ ! -d /run/proc ]; then
  mkdir -p /run/proc /run/real-proc /etc/modprobe.d /etc/modules-load.d "/lib/modules/$(uname -r)"
  mount --rbind /proc /run/real-proc
  mount --make-rprivate /run/real-proc
  echo kernel/md/dm-mod.ko >"/lib/modules/$(uname -r)/modules.builtin"
  cat >/usr/local/sbin/modprobe <<'END'
${modprobe}
END
  chmod +x /usr/local/sbin/modprobe
  touch /run/proc/modules
fi
find /run/real-proc -mindepth 1 -maxdepth 1 ! -name modules -exec ln -sf -t /run/proc {} +
mount --bind /run/proc /proc`;

export const uncoverKernel = 'umount --lazy /proc';
