import { ModuleFailure } from '../../host/failure.ts';
import { pyStr } from '../../values/text.ts';
import type { Dict } from '../../values/value.ts';
import type { Module, ModuleContext } from '../api.ts';
import { failedResult } from '../define.ts';
import { gatherSubset, knownFact } from '../system/host-facts.ts';

const ownManagers = new Set(['apt', 'dnf', 'dnf5', 'yum']);
const communityManagers = new Set(
  'apk apt_rpm homebrew macports openbsd_pkg opkg pacman pkg5 pkgin pkgng portage portinstall sorcery svr4pkg swdepot swupd urpmi xbps zypper'.split(
    ' ',
  ),
);

async function managerFor(args: Dict, context: ModuleContext): Promise<string> {
  const use = pyStr(args.get('use') ?? 'auto');
  if (use !== 'auto') return use;
  const known = (await context.variable('ansible_package_use')) ?? (await knownFact('pkg_mgr', context));
  return pyStr(known || (await gatherSubset('pkg_mgr', context)).get('ansible_pkg_mgr') || 'unknown');
}

const withoutUse = (args: Dict): Dict => new Map([...args].filter(([name]) => name !== 'use'));

/** Hands the task, with its `async` if it has one, to the module of the host's package manager. */
export const anyPackage: Module = {
  traits: { readsAhead: true, needsController: true, standsFor: ['apt', 'dnf', 'dnf5', 'apk', 'zypper', 'pacman'] },
  async run(args, context) {
    const manager = await managerFor(args, context);
    if (communityManagers.has(manager)) return context.runModule(`community.general.${manager}`, withoutUse(args));
    if (ownManagers.has(manager) || manager.includes('.')) return context.runModule(manager, withoutUse(args));
    return failedResult(new ModuleFailure(`Could not find a matching action for the "${manager}" package manager.`));
  },
};
