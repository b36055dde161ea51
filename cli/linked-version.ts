import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSettings } from '../shared/config/load.ts';
import { referenceVersion } from '../shared/config/reference.ts';
import { findInstallation, isFile } from '../shared/modules/bridge/installation.ts';
import { ExitCode } from '../shared/utilities/diagnostic.ts';
import { pyRepr } from '../shared/values/text.ts';
import { terminalCaller } from './options.ts';
import { print, warn } from './output/terminal.ts';

function versionIn(installation: string): string | undefined {
  const file = join(installation, 'ansible/release.py');
  return isFile(file) ? /^__version__ = ['"](.+?)['"]/m.exec(readFileSync(file, 'utf8'))?.[1] : undefined;
}

/**
 * Answers `--version` in Ansible's form. Packer and Vagrant read the first line. Molecule refuses a version other than
 * that of the Ansible it imports, so an installed one gives the number.
 */
export function showLinkedVersion(name: string, ownVersion: string): number {
  const caller = terminalCaller();
  const settings = loadSettings(caller, warn);
  const installation = findInstallation(caller.env, caller.cwd);
  const details = {
    'config file': settings.configFile ?? 'None',
    'configured module search path': pyRepr([...settings.library]),
    'ansible python module location': installation ? join(installation, 'ansible') : 'None',
    'ansible collection location': settings.collectionsPath.join(':'),
    'executable location': process.argv[1],
    'drover version': `${ownVersion} (behaves as ansible-core ${referenceVersion})`,
  };
  print(`${name} [core ${(installation && versionIn(installation)) ?? referenceVersion}]`);
  for (const [label, value] of Object.entries(details)) print(`  ${label} = ${value}`);
  return ExitCode.ok;
}
