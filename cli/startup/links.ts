import { basename } from 'node:path';

const commandsByLink = new Map([
  ['ansible-playbook', 'playbook'],
  ['ansible', 'run'],
  ['ansible-inventory', 'inventory'],
  ['ansible-vault', 'vault'],
]);

/** Set if the program was started through a link with the name of one of Ansible's. */
export function startingLink(): { readonly name: string; readonly command: string } | undefined {
  const name = basename(process.argv[1] ?? '');
  const command = commandsByLink.get(name);
  return command === undefined ? undefined : { name, command };
}
