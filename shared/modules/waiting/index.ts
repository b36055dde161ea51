import type { Module } from '../api.ts';

export const waitingModules: Record<string, () => Promise<Module>> = {
  'ansible.builtin.reboot': async () => (await import('./reboot.ts')).reboot,
  'ansible.builtin.wait_for': async () => (await import('./wait-for.ts')).waitFor,
  'ansible.builtin.wait_for_connection': async () => (await import('./wait-for-connection.ts')).waitForConnection,
};
