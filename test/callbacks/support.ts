import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { droverBin, project } from '../support/cli.ts';

/** A project whose PATH starts with links to the built CLI, under the names of Ansible's programs. */
export function linkedProject(files, options?) {
  const made = project(files, options);
  const links = join(made.root, 'links');
  mkdirSync(links);
  for (const name of ['ansible-playbook', 'ansible', 'ansible-inventory', 'ansible-vault'])
    symlinkSync(droverBin, join(links, name));
  symlinkSync(process.execPath, join(links, 'node'));
  const PATH = [links, process.env.PATH].join(delimiter);
  const tool = (name, args, env = {}) => made.run([name, ...args], { env: { PATH, ...env } }).ended;
  return { ...made, links, tool };
}
