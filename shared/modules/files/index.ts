import type { Module } from '../api.ts';

export const fileModules: Record<string, () => Promise<Module>> = {
  'ansible.builtin.assemble': async () => (await import('./assemble.ts')).assemble,
  'ansible.builtin.blockinfile': async () => (await import('./blockinfile.ts')).blockinfile,
  'ansible.builtin.copy': async () => (await import('./copy.ts')).copy,
  'ansible.builtin.fetch': async () => (await import('./fetch.ts')).fetch,
  'ansible.builtin.file': async () => (await import('./file.ts')).file,
  'ansible.builtin.find': async () => (await import('./find.ts')).findModule,
  'ansible.builtin.lineinfile': async () => (await import('./lineinfile.ts')).lineinfile,
  'ansible.builtin.replace': async () => (await import('./replace.ts')).replace,
  'ansible.builtin.slurp': async () => (await import('./slurp.ts')).slurp,
  'ansible.builtin.stat': async () => (await import('./stat.ts')).stat,
  'ansible.builtin.tempfile': async () => (await import('./tempfile.ts')).tempfile,
  'ansible.builtin.template': async () => (await import('./template.ts')).template,
  'ansible.builtin.unarchive': async () => (await import('./unarchive.ts')).unarchive,
  'ansible.posix.synchronize': async () => (await import('../synchronize/synchronize.ts')).synchronize,
  'community.general.ini_file': async () => (await import('./ini-file.ts')).iniFile,
};
