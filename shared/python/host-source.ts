import { embed } from '../utilities/embed.ts';
import type { PythonProgram } from './api.ts';

/** Defines `serve(read_line, write_line)`, and needs nothing of the system. Our other programs import it as `drover_host`. */
export const hostSource = embed(new URL('./host.py', import.meta.url));

/** Follows `hostSource` in a process of its own. */
export const processSource = embed(new URL('./process.py', import.meta.url));

/** Sets up the user's Ansible, and gives its plugin loaders. */
export const ansibleProgram: PythonProgram = {
  name: 'drover_ansible',
  source: embed(new URL('./drover_ansible.py', import.meta.url)),
};

/** Takes over Ansible's display and vault. Its questions: `exchange.ts`. */
export const exchangeProgram: PythonProgram = {
  name: 'drover_exchange',
  source: embed(new URL('./drover_exchange.py', import.meta.url)),
  imports: [ansibleProgram],
};

/** Saves and restores what a plugin keeps in its module. */
export const pristineProgram: PythonProgram = {
  name: 'drover_pristine',
  source: embed(new URL('./drover_pristine.py', import.meta.url)),
};
