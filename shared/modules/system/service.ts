import { NotNative } from '../../host/failure.ts';
import { pyStr } from '../../values/text.ts';
import type { Dict } from '../../values/value.ts';
import type { Module, ModuleContext } from '../api.ts';
import { gatherSubset, knownFact } from './host-facts.ts';
import { systemdModule } from './systemd.ts';

const systemd = systemdModule('ansible.legacy.systemd');
const unusedBySystemd = ['pattern', 'runlevel', 'sleep', 'arguments', 'args'];

/** Managers that have a module of their own. Ansible's general service module knows the others. */
const managerModules = new Set(['systemd', 'systemd_service', 'sysvinit']);

const without = (args: Dict, names: readonly string[]): Dict =>
  new Map([...args].filter(([name]) => !names.includes(pyStr(name))));

async function bySystemd(module: Pick<Module, 'run'>, args: Dict, context: ModuleContext): Promise<Dict> {
  const result = await module.run(without(args, unusedBySystemd), context);
  for (const name of unusedBySystemd.filter((name) => args.has(name))) {
    context.warn(`Ignoring "${name}" as it is not used in "systemd"`);
  }
  return result;
}

function byManager(manager: string, args: Dict, context: ModuleContext): Promise<Dict> {
  if (!managerModules.has(manager) && !manager.includes('.')) {
    throw new NotNative(`The native service module does not support the service manager "${manager}".`);
  }
  const module = { run: (given: Dict) => context.runModule(manager, given) };
  return manager === 'systemd' ? bySystemd(module, args, context) : module.run(args);
}

/** Hands the task to the module of the host's service manager. */
export const service: Module = {
  traits: { readsAhead: true, standsFor: ['systemd', 'sysvinit'] },
  async run(given, context) {
    const use = pyStr(given.get('use') ?? 'auto').toLowerCase();
    const args = without(given, ['use']);
    const manager = use === 'auto' ? await knownFact('service_mgr', context) : use;
    if (manager && manager !== 'systemd') return byManager(pyStr(manager), args, context);
    try {
      // Trying systemd at once saves most hosts the round trip that asks for their manager.
      return await bySystemd(systemd, args, context);
    } catch (error) {
      if (!(error instanceof NotNative)) throw error;
      const found = manager ?? (await gatherSubset('service_mgr', context)).get('ansible_service_mgr');
      return byManager(pyStr(found ?? 'service'), args, context);
    }
  },
};
