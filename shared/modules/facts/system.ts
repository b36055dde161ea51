import { sh } from '../../transport/script.ts';
import { unquote } from '../../utilities/words.ts';
import { Float, type Plain } from '../../values/plain.ts';
import { type Collector, fieldsOf, ifPresent, under } from './survey.ts';

export const apparmor: Collector = {
  needs: () => ({ paths: ['/sys/kernel/security/apparmor'] }),
  collect: (survey) => ({ apparmor: { status: survey.has('/sys/kernel/security/apparmor') ? 'enabled' : 'disabled' } }),
};

export const selinux: Collector = {
  needs: () => ({
    files: ['/sys/fs/selinux/enforce', '/sys/fs/selinux/policyvers', '/etc/selinux/config'],
    paths: ['/lib*/libselinux.so.1', '/lib/*/libselinux.so.1', '/usr/lib*/libselinux.so.1'],
  }),
  collect(survey) {
    if (survey.matching(/libselinux/).length === 0) {
      return { selinux: { status: 'Missing selinux Python library' }, selinux_python_present: false };
    }
    const enforcing = survey.text('/sys/fs/selinux/enforce');
    const { SELINUX: configured = 'unknown', SELINUXTYPE: type = 'targeted' } =
      survey.assignments('/etc/selinux/config');
    const enabled = {
      status: 'enabled',
      policyvers: survey.number('/sys/fs/selinux/policyvers') ?? 'unknown',
      config_mode: configured.toLowerCase(),
      mode: enforcing === '1' ? 'enforcing' : 'permissive',
      type,
    };
    const isEnabled = enforcing !== undefined && survey.has('/etc/selinux/config');
    return { selinux: isEnabled ? enabled : { status: 'disabled' }, selinux_python_present: true };
  },
};

export const capabilities: Collector = {
  aliases: ['system_capabilities', 'system_capabilities_enforced'],
  needs: () => ({ commands: { capabilities: ifPresent('capsh', sh`capsh --print`) } }),
  collect(survey) {
    const current = /^Current:(.*)$/m.exec(survey.text('capabilities') ?? '')?.[1]?.trim();
    if (current === undefined) return { system_capabilities_enforced: 'N/A', system_capabilities: 'N/A' };
    if (current === '=ep') return { system_capabilities_enforced: 'False', system_capabilities: [] };
    const listed = (current.split('=')[1] ?? '').split(',').map((name) => name.trim());
    return { system_capabilities_enforced: 'True', system_capabilities: listed };
  },
};

export const commandLine: Collector = {
  needs: () => ({ files: ['/proc/cmdline'] }),
  collect(survey) {
    const values = new Map<string, (string | true)[]>();
    for (const word of survey.text('/proc/cmdline')?.match(/(?:"[^"]*"|\S)+/g) ?? []) {
      const [name = '', value] = word.split(/=(.*)/s);
      values.set(name, [...(values.get(name) ?? []), value ?? true]);
    }
    const all = [...values];
    return {
      cmdline: new Map(all.map(([name, given]) => [name, given.at(-1) ?? true])),
      proc_cmdline: new Map(
        all.map(([name, given]) => [name, given.length > 1 && !given.includes(true) ? given : (given.at(-1) ?? true)]),
      ),
    };
  },
};

export const dns: Collector = {
  needs: () => ({ files: ['/etc/resolv.conf'] }),
  collect(survey) {
    const found: { nameservers?: string[]; domain?: string; search?: string[]; sortlist?: string[]; options?: Plain } =
      {};
    for (const [keyword, ...values] of survey.lines('/etc/resolv.conf').map(fieldsOf)) {
      if (keyword === 'nameserver') found.nameservers = [...(found.nameservers ?? []), ...values];
      else if (keyword === 'domain') found.domain = values[0];
      else if (keyword === 'search' || keyword === 'sortlist') found[keyword] = values;
      else if (keyword === 'options') {
        found.options = new Map(
          values.map((option) => option.split(/:(.*)/)).map(([name = '', value]) => [name, value ?? true]),
        );
      }
    }
    return { dns: found };
  },
};

export const fips: Collector = {
  needs: () => ({ files: ['/proc/sys/crypto/fips_enabled'] }),
  collect: (survey) => ({ fips: survey.text('/proc/sys/crypto/fips_enabled') === '1' }),
};

export const lsb: Collector = {
  needs: () => ({ files: ['/etc/lsb-release'], commands: { lsb: ifPresent('lsb_release', sh`lsb_release -a`) } }),
  collect(survey) {
    const file = survey.assignments('/etc/lsb-release');
    const field = (label: string, variable: string) => {
      const printed = new RegExp(`^${label}:(.*)$`, 'm').exec(survey.text('lsb') ?? '')?.[1];
      return printed === undefined ? file[variable] : unquote(printed.trim());
    };
    const release = field('Release', 'DISTRIB_RELEASE');
    return {
      lsb: {
        id: field('Distributor ID', 'DISTRIB_ID'),
        description: field('Description', 'DISTRIB_DESCRIPTION'),
        release,
        codename: field('Codename', 'DISTRIB_CODENAME'),
        major_release: release?.split('.')[0],
      },
    };
  },
};

const keyTypes = ['dsa', 'rsa', 'ecdsa', 'ed25519'];
const keyFiles = (type: string) =>
  ['/etc/ssh', '/etc/openssh', '/etc'].map((folder) => `${folder}/ssh_host_${type}_key.pub`);

export const hostKeys: Collector = {
  aliases: ['ssh_host_pub_keys', ...keyTypes.map((type) => `ssh_host_key_${type}_public`)],
  needs: () => ({ files: keyTypes.flatMap(keyFiles) }),
  collect: (survey) =>
    Object.fromEntries(
      keyTypes.flatMap((type) => {
        const [keyType, key] = keyFiles(type)
          .flatMap((file) => survey.lines(file))
          .flatMap(fieldsOf);
        return [
          [`ssh_host_key_${type}_public`, key],
          [`ssh_host_key_${type}_public_keytype`, keyType],
        ];
      }),
    ),
};

export const chroot: Collector = {
  aliases: ['is_chroot'],
  needs: () => ({
    commands: { roots: sh`[ / -ef /proc/1/root/. ] || stat -L -c '%i %d' / /proc/1/root/. || stat -f -c %T /` },
  }),
  collect(survey) {
    if (survey.environment.get('debian_chroot')) return { is_chroot: true };
    const [own, other = ''] = survey.lines('roots');
    if (own === undefined) return { is_chroot: false };
    if (/^\d+ \d+$/.test(other)) return { is_chroot: own !== other };
    // Without the right to see the first process, a true root is told by its inode.
    const rootInode = { btrfs: '256', xfs: '128' }[other] ?? '2';
    return { is_chroot: fieldsOf(own)[0] !== rootInode };
  },
};

export const loadAverage: Collector = {
  needs: () => ({ files: ['/proc/loadavg'] }),
  collect(survey) {
    const [one, five, fifteen] = fieldsOf(survey.text('/proc/loadavg') ?? '').map((load) => new Float(Number(load)));
    return { loadavg: { '1m': one, '5m': five, '15m': fifteen } };
  },
};

export const iscsi: Collector = {
  needs: () => ({ files: ['/etc/iscsi/initiatorname.iscsi'] }),
  collect: (survey) => ({ iscsi_iqn: survey.assignments('/etc/iscsi/initiatorname.iscsi').InitiatorName ?? '' }),
};

export const nvme: Collector = {
  needs: () => ({ files: ['/etc/nvme/hostnqn'] }),
  collect: (survey) => ({ hostnqn: survey.lines('/etc/nvme/hostnqn').find((line) => line.startsWith('nqn.')) ?? '' }),
};

export const fibreChannel: Collector = {
  needs: () => ({ files: under('/sys/class/fc_host/*', 'port_name') }),
  collect: (survey) => ({
    fibre_channel_wwn: survey
      .matching(/^(\/sys\/class\/fc_host\/.*)$/)
      .map(([file = '']) => survey.text(file)?.slice(2) ?? ''),
  }),
};
