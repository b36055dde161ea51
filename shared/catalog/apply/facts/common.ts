import { join } from 'node:path';
import { has, runsSystemd } from '../../../host/commands.ts';
import { type Script, sh } from '../../../transport/script.ts';
import { isFile } from '../../../utilities/files.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { type Plain, toDict } from '../../../values/plain.ts';
import type { Dict } from '../../../values/value.ts';
import { publishedName } from '../../published.ts';
import { puppetFolders } from '../../settings.ts';

// The Ruby facts of the most used modules, worked out from what a shell can tell.

interface Probe {
  /** The published module and its file in `lib/facter`. Without them the probe always runs, as stdlib is built in. */
  readonly replaces?: readonly [module: string, file: string];
  readonly script: Script;
  /** Each gets the script's output, trimmed. Undefined is what the Ruby fact gives too: it does not apply here. */
  readonly facts: Readonly<Record<string, (output: string) => Plain | undefined>>;
}

const asText = (output: string) => output || undefined;
const matching = (pattern: RegExp) => (output: string) => pattern.exec(output)?.[1];
const onDebian = sh`[ -e /etc/debian_version ]`;

/** Runs the first of these programs that the host has. */
const firstOf = (programs: readonly string[], words: Script) =>
  sh`for program in ${programs}; do command -v "$program" >/dev/null && { "$program" ${words}; break; }; done`;

function pythonProbes(python: string): [name: string, probe: Probe][] {
  const pip = python.replace('python', 'pip');
  const probe = (file: string, program: string, facts: Probe['facts']): [string, Probe] => [
    program,
    { replaces: ['puppet-python', file], script: firstOf([program], sh`--version 2>&1`), facts },
  ];
  return [
    probe('python_version', python, {
      [`${python}_version`]: matching(/(\d\.\d+\.\d+\+?)$/m),
      [`${python}_release`]: matching(/(\d\.\d+)\.\d+\+?$/m),
    }),
    probe('pip_version', pip, { [`${pip}_version`]: matching(/^pip (\d+\.\d+\.?\d*)/m) }),
  ];
}

const probes: Readonly<Record<string, Probe>> = {
  root: { script: sh`echo ~root`, facts: { root_home: matching(/^(\/.*)/) } },
  puppet: {
    script: sh`${onDebian} && [ ! -d /opt/puppetlabs/puppet ] && echo debian`,
    facts: {
      puppet_vardir: (packer) => puppetFolders[packer ? 'debian' : 'upstream'].vardir,
      puppet_environmentpath: (packer) => puppetFolders[packer ? 'debian' : 'upstream'].environmentpath,
      puppet_server: () => 'puppet',
      is_pe: () => false,
      ...Object.fromEntries(['', 'major_', 'minor_', 'patch_'].map((part) => [`pe_${part}version`, () => undefined])),
    },
  },
  aptSources: {
    replaces: ['puppetlabs-apt', 'apt_sources'],
    script: sh`${onDebian} && echo sources.list &&
for file in /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources; do
[ ! -e "$file" -a ! -L "$file" ] || printf '%s\\n' "\${file##*/}"; done`,
    facts: { apt_sources: (output) => (output ? linesOf(output) : undefined) },
  },
  aptUpdate: {
    replaces: ['puppetlabs-apt', 'apt_update_last_success'],
    script: sh`${onDebian} && { stat -L -c %Y /var/lib/apt/periodic/update-success-stamp || echo -1; }`,
    facts: { apt_update_last_success: (output) => (output ? BigInt(output) : undefined) },
  },
  aptReboot: {
    replaces: ['puppetlabs-apt', 'apt_reboot_required'],
    script: sh`${onDebian} && { [ -f /var/run/reboot-required ] && echo true || echo false; }`,
    facts: { apt_reboot_required: (output) => (output ? output === 'true' : undefined) },
  },
  collectd: {
    replaces: ['puppet-collectd', 'collectd_version'],
    script: firstOf(['collectd'], sh`-h`),
    facts: { collectd_version: matching(/^collectd ([+\w.]+), http/m) },
  },
  collectdPython: {
    replaces: ['puppet-collectd', 'python_dir'],
    script: sh`code='import site; print(site.getsitepackages()[0])'
[ ! -e /etc/redhat-release ] || code='from distutils.sysconfig import get_python_lib as lib; print(lib())'
${firstOf(['python', 'python3', '/usr/libexec/platform-python'], sh`-c "$code"`)}`,
    facts: { python_dir: (output) => output },
  },
  docker: {
    replaces: ['puppetlabs-docker', 'docker'],
    script: sh`${has('docker')} && timeout 90 docker version --format '{{.Server.Version}}'`,
    facts: { docker_server_version: asText },
  },
  haproxy: {
    replaces: ['puppetlabs-haproxy', 'haproxy_version'],
    script: firstOf(['haproxy'], sh`-v 2>&1`),
    facts: { haproxy_version: matching(/^HA.?Proxy version ((?:\d+\.){2,}\d+)/) },
  },
  mysql: {
    replaces: ['puppetlabs-mysql', 'mysql_version'],
    script: firstOf(['mysql', 'mariadb'], sh`--version`),
    facts: { mysql_version: matching(/(\d+\.\d+\.\d+)/) },
  },
  mysqld: {
    replaces: ['puppetlabs-mysql', 'mysqld_version'],
    script: sh`PATH=$PATH:/usr/libexec; ${firstOf(['mysqld', 'mariadbd'], sh`--no-defaults -V`)}`,
    facts: { mysqld_version: asText },
  },
  nginx: {
    replaces: ['puppet-nginx', 'nginx_version'],
    script: firstOf(['nginx', 'openresty'], sh`-v 2>&1`),
    facts: { nginx_version: matching(/nginx version: (?:nginx|openresty)\/([\w.]+)/) },
  },
  php: {
    replaces: ['puppet-php', 'phpversion'],
    script: firstOf(['php'], sh`-v`),
    facts: { phpversion: matching(/^.*? (\d+\.\d\S*)/) },
  },
  redis: {
    replaces: ['puppet-redis', 'redis_server_version'],
    script: firstOf(['redis-server'], sh`-v`),
    facts: { redis_server_version: matching(/Redis server v=([\w.]+)/) },
  },
  ...Object.fromEntries(['python', 'python3'].flatMap(pythonProbes)),
  sshClient: {
    replaces: ['saz-ssh', 'ssh_client_version'],
    script: firstOf(['ssh'], sh`-V 2>&1`),
    facts: { ssh_client_version_full: matching(/^OpenSSH_([^\s,]+)/m) },
  },
  sshServer: {
    replaces: ['saz-ssh', 'ssh_server_version'],
    script: firstOf(['sshd'], sh`-V 2>&1`),
    facts: {
      ssh_server_version_full: matching(/^OpenSSH_([^\s,]+)/m),
      ssh_server_version_major: matching(/^OpenSSH_(\d+)\./m),
      ssh_server_version_release: matching(/^OpenSSH_(\d+\.\d+(?:\.\d+)?)/m),
    },
  },
  sudo: {
    replaces: ['saz-sudo', 'sudoversion'],
    script: firstOf(['sudo'], sh`-V 2>&1`),
    facts: { sudoversion: matching(/^Sudo version ([\w.]+)/m) },
  },
  systemd: {
    replaces: ['puppet-systemd', 'systemd'],
    script: sh`${runsSystemd} && ${has('systemctl')} && systemctl --version && systemctl list-unit-files --no-legend \\
--no-pager -t service --state=enabled,disabled,enabled-runtime,indirect 'systemd-*'`,
    facts: {
      systemd: (output) => output !== '',
      systemd_version: matching(/^systemd (\S+)/),
      systemd_internal_services(output) {
        const units = [...output.matchAll(/^(systemd-\S+)\s+(\S+)/gm)].map(([, unit, state]) => [unit, state]);
        return output ? Object.fromEntries(units) : undefined;
      },
    },
  },
};

/** The probes that stand in for Ruby facts of these modules, by name. */
export function probesFor(moduleFolders: readonly string[]): [name: string, probe: Probe][] {
  const published = new Map(moduleFolders.map((folder) => [publishedName(folder), folder]));
  return Object.entries(probes).filter(([, { replaces }]) => {
    const folder = replaces && published.get(replaces[0]);
    return !replaces || (folder !== undefined && isFile(join(folder, 'lib/facter', `${replaces[1]}.rb`)));
  });
}

/** The modules' Ruby facts that need no Ruby. One that a host lacks is undef to Puppet too. */
export const nativeFactNames = (moduleFolders: readonly string[]): Set<string> =>
  new Set([
    ...['package_provider', 'service_provider'],
    ...probesFor(moduleFolders).flatMap(([, { facts }]) => Object.keys(facts)),
  ]);

export function probedFacts(name: string, output: string): Dict {
  const readers = Object.entries(probes[name]?.facts ?? {});
  return toDict(Object.fromEntries(readers.map(([fact, read]) => [fact, read(output.trim())])));
}
