import { sh } from '../../transport/script.ts';
import { strftime } from '../../values/datetime.ts';
import { DateTime } from '../../values/value.ts';
import { type Collector, fieldsOf, ifPresent, type Survey, under } from './survey.ts';

const describePython = `import sys
name = sys.implementation.name if hasattr(sys, "implementation") else "CPython"
print("%d.%d.%d %s %d %s %s" % (tuple(sys.version_info) + (name, sys.executable)))`;

/** A release of CPython from the system's packages tells enough with `-V`, for a sixth of the cost of starting it. */
const describeSystemPython = sh`case "$# $1" in '1 /usr/bin/python3'*) drover_version=$("$1" -V);; *) false;; esac &&
drover_version=\${drover_version#Python } && case $drover_version in *[!0-9.]*) false;; esac &&
[ "$1" -ef "/usr/bin/python\${drover_version%.*}" ] && echo "$drover_version final 0 cpython $1"`;

const pythonProbe: Collector['needs'] = ({ python }) => ({
  commands: { python: sh`${python}\n[ $# = 0 ] || { ${describeSystemPython}; } || "$@" -SE -c ${describePython}` },
});

function readPython(survey: Survey) {
  const match = /^(\d+)\.(\d+)\.(\d+) (\w+) (\d+) (\w+) (.*)$/m.exec(survey.text('python') ?? '');
  if (!match) return undefined;
  const [, major, minor, micro, releaselevel = '', serial, type, executable] = match;
  const version = {
    major: Number(major),
    minor: Number(minor),
    micro: Number(micro),
    releaselevel,
    serial: Number(serial),
  };
  return { version, version_info: Object.values(version), executable, has_sslcontext: true, type };
}

export const pythonExecutable = (survey: Survey): string | undefined => readPython(survey)?.executable;

export const python: Collector = {
  needs: pythonProbe,
  collect: (survey) => ({ python: readPython(survey) }),
};

// As Python's getfqdn: the names of the host name's first address.
const namesOfHost = sh`read -r drover_name </proc/sys/kernel/hostname
set -- $(getent ahosts "$drover_name"); [ $# -gt 0 ] && getent hosts "$1"`;

export const platform: Collector = {
  aliases: ['system', 'kernel', 'kernel_version', 'machine', 'python_version', 'architecture', 'machine_id'],
  needs: (options) => ({
    files: [
      ...under('/proc/sys/kernel', 'hostname osrelease version'),
      '/proc/self/maps',
      '/var/lib/dbus/machine-id',
      '/etc/machine-id',
    ],
    commands: { ...pythonProbe(options).commands, names: namesOfHost },
  }),
  collect(survey) {
    const [system, machine = ''] = fieldsOf(survey.text('uname') ?? '');
    const nodename = survey.text('/proc/sys/kernel/hostname') ?? '';
    const names = fieldsOf(survey.lines('names')[0] ?? '').slice(1);
    const fqdn = names.find((name) => name.includes('.')) ?? names[0] ?? nodename;
    const bits = /^[0-9a-f]{9,}-/m.test(survey.text('/proc/self/maps') ?? '') ? '64' : '32';
    const isIntel32 = /^i[3-6]86$/.test(machine);
    return {
      system,
      kernel: survey.text('/proc/sys/kernel/osrelease'),
      kernel_version: survey.text('/proc/sys/kernel/version'),
      machine,
      python_version: readPython(survey)?.version_info.slice(0, 3).join('.'),
      fqdn,
      hostname: nodename.split('.')[0],
      nodename,
      domain: fqdn.split('.').slice(1).join('.'),
      userspace_bits: bits,
      architecture: isIntel32 ? 'i386' : machine,
      userspace_architecture: isIntel32 || machine === 'x86_64' ? { 64: 'x86_64', 32: 'i386' }[bits] : undefined,
      machine_id: survey.lines('/var/lib/dbus/machine-id')[0] ?? survey.lines('/etc/machine-id')[0],
    };
  },
};

function offsetMinutes(zone: string): number {
  const minutes = Number(zone.slice(1, 3)) * 60 + Number(zone.slice(3, 5));
  return zone.startsWith('-') ? -minutes : minutes;
}

export const dateTime: Collector = {
  needs({ now }) {
    const seasons = [0, 6].map((month) => `@${Date.UTC(new Date(now).getUTCFullYear(), month, 15) / 1000}`);
    const date = sh`drover_now=$(date '+%z %Z %s %N'); echo "$drover_now"
case $drover_now in *' UTC '*) ;; *) for drover_time in ${seasons}; do date -d $drover_time '+%z %Z'; done;; esac`;
    return { commands: { date } };
  },
  collect(survey) {
    const [[offset = '+0000', zone = '', epoch = '0', nanos = ''] = [], ...seasons] = survey
      .lines('date')
      .map(fieldsOf);
    const micros = BigInt(epoch) * 1_000_000n + (/^\d{9}$/.test(nanos) ? BigInt(nanos) / 1000n : 0n);
    const utc = strftime(new DateTime('datetime', micros), '%Y-%m-%dT%H:%M:%S');
    const clock = new DateTime('datetime', micros + BigInt(offsetMinutes(offset)) * 60_000_000n);
    const [year, month, day, hour, minute, second, fraction, weekday, weekday_number, weeknumber] = fieldsOf(
      strftime(clock, '%Y %m %d %H %M %S %f %A %w %W'),
    );
    const basic = `${year}${month}${day}T${hour}${minute}${second}`;
    const [summer] = seasons.sort(([a = ''], [b = '']) => offsetMinutes(b) - offsetMinutes(a));
    return {
      date_time: {
        year,
        month,
        weekday,
        weekday_number,
        weeknumber,
        day,
        hour,
        minute,
        second,
        epoch,
        epoch_int: epoch,
        date: `${year}-${month}-${day}`,
        time: `${hour}:${minute}:${second}`,
        iso8601_micro: `${utc}.${fraction}Z`,
        iso8601: `${utc}Z`,
        iso8601_basic: basic + fraction,
        iso8601_basic_short: basic,
        tz: zone,
        tz_dst: summer?.[1] ?? zone,
        tz_offset: offset,
      },
    };
  },
};

export const environment: Collector = {
  needs: () => ({}),
  collect: (survey) => ({ env: new Map([...survey.environment].filter(([name]) => name !== 'DROVER_TMP')) }),
};

/** Real, effective, saved and file system id. */
export function processIds(survey: Survey, kind: 'Uid' | 'Gid'): number[] {
  const [, ids = ''] = new RegExp(`^${kind}:(.*)`, 'm').exec(survey.text('/proc/self/status') ?? '') ?? [];
  return fieldsOf(ids).map(Number);
}

/** Root is a local account, and as a rule the first. */
const ownAccount = sh`drover_name=\${LOGNAME:-\${USER:-$(id -u)}}
read -r drover_line </etc/passwd
case $drover_name:$drover_line in root:root:*) printf '%s\\n' "$drover_line";; *) getent passwd "$drover_name" || cat /etc/passwd;; esac`;

export const user: Collector = {
  aliases: fieldsOf(
    'user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids',
  ),
  needs: () => ({
    files: ['/proc/self/status'],
    commands: { account: ownAccount },
  }),
  collect(survey) {
    const [uid, effectiveUid] = processIds(survey, 'Uid');
    const [gid, effectiveGid] = processIds(survey, 'Gid');
    const name = survey.environment.get('LOGNAME') || survey.environment.get('USER');
    const accounts = survey.lines('account').map((line) => line.split(':'));
    const account =
      accounts.find((entry) => entry[0] === name) ?? accounts.find((entry) => entry[2] === String(uid)) ?? [];
    return {
      user_id: name ?? account[0],
      user_uid: Number(account[2] ?? uid),
      user_gid: Number(account[3] ?? gid),
      user_gecos: account[4],
      user_dir: account[5],
      user_shell: account[6],
      real_user_id: uid,
      effective_user_id: effectiveUid,
      real_group_id: gid,
      effective_group_id: effectiveGid,
    };
  },
};

const initNames: Readonly<Record<string, string>> = {
  procd: 'openwrt_init',
  'runit-init': 'runit',
  svscan: 'svc',
  'openrc-init': 'openrc',
};
const systemdMarks = ['/run/systemd/system', '/dev/.run/systemd', '/dev/.systemd'];

function installedInit(survey: Survey): string {
  const programs = survey.text('init programs') ?? '';
  const hasSystemctl = programs.includes('systemctl');
  if (hasSystemctl && systemdMarks.some((path) => survey.has(path))) return 'systemd';
  if (programs.includes('initctl') && survey.has('/etc/init')) return 'upstart';
  if (survey.has('/sbin/openrc')) return 'openrc';
  if (hasSystemctl && survey.links.get('/sbin/init')?.endsWith('systemd')) return 'systemd';
  if (survey.has('/etc/init.d')) return 'sysvinit';
  return survey.has('/etc/dinit.d') ? 'dinit' : 'service';
}

export const serviceManager: Collector = {
  requires: ['platform', 'distribution'],
  needs: () => ({
    files: ['/proc/1/comm'],
    paths: [...systemdMarks, '/sbin/openrc', ...under('/etc', 'init init.d dinit.d')],
    links: ['/sbin/init'],
    commands: { 'init programs': sh`command -v systemctl; command -v initctl` },
  }),
  collect(survey) {
    const first = survey.text('/proc/1/comm') ?? 'init';
    return {
      service_mgr: first === 'init' || first.endsWith('sh') ? installedInit(survey) : (initNames[first] ?? first),
    };
  },
};

export const systemd: Collector = {
  needs: () => ({
    commands: { systemd: sh`[ -e /run/systemd/system ] && ${ifPresent('systemctl', sh`systemctl --version`)}` },
  }),
  collect(survey) {
    const [title, features] = survey.lines('systemd');
    return {
      systemd: title === undefined ? undefined : { features, version: Number.parseInt(fieldsOf(title)[1] ?? '0', 10) },
    };
  },
};
