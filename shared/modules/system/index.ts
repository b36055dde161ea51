import type { Module } from '../api.ts';

const systemd = (name: string) => async () => (await import('./systemd.ts')).systemdModule(name);

export const systemModules: Record<string, () => Promise<Module>> = {
  'ansible.builtin.cron': async () => (await import('./cron.ts')).cron,
  'ansible.builtin.getent': async () => (await import('./getent.ts')).getent,
  'ansible.builtin.group': async () => (await import('./group.ts')).group,
  'ansible.builtin.hostname': async () => (await import('./hostname.ts')).hostname,
  'ansible.builtin.known_hosts': async () => (await import('./known-hosts.ts')).knownHosts,
  'ansible.builtin.service': async () => (await import('./service.ts')).service,
  'ansible.builtin.service_facts': async () => (await import('./service-facts.ts')).serviceFacts,
  'ansible.builtin.systemd': systemd('systemd'),
  'ansible.builtin.systemd_service': systemd('systemd_service'),
  'ansible.builtin.user': async () => (await import('./user.ts')).user,
  'ansible.posix.authorized_key': async () => (await import('./authorized-key.ts')).authorizedKey,
  'ansible.posix.mount': async () => (await import('./mount.ts')).mount,
  'ansible.posix.sysctl': async () => (await import('./sysctl.ts')).sysctl,
  'community.general.locale_gen': async () => (await import('./locale-gen.ts')).localeGen,
  'community.general.modprobe': async () => (await import('./modprobe.ts')).modprobe,
};
