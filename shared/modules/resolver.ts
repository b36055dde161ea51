import { NotNative } from '../host/failure.ts';
import { cached, memoized } from '../utilities/cache.ts';
import { toDict } from '../values/plain.ts';
import type { Dict } from '../values/value.ts';
import type { Module, ModuleContext, ModuleResolver, ModuleSearch, ResolvedModule } from './api.ts';
import { type Location, Locator } from './bridge/locate.ts';
import { splitName } from './bridge/names.ts';
import { type ResolverOptions, SourceCache, Sources } from './bridge/sources.ts';

const refusal = (msg: string): Dict => toDict({ changed: false, failed: true, msg });

function bridgedModule(name: string, file: string, sources: Sources): Module {
  let loaded: Promise<Module> | undefined;
  return {
    async run(args, context) {
      loaded ??= import('./bridge/bridge.ts').then(({ createBridge }) => createBridge(name, file, sources));
      return (await loaded).run(args, context);
    },
  };
}

function nativeModule(fullName: string, load: () => Promise<Module>, sources: Sources): Module {
  let loaded: Promise<Module> | undefined;
  let fallback: Module | undefined;
  const native = () => {
    loaded ??= load();
    return loaded;
  };

  async function fallBack(cause: NotNative, args: Dict, context: ModuleContext): Promise<Dict> {
    const { collection, name } = splitName(fullName);
    const { needsController } = (await native()).traits ?? {};
    if (needsController === true || needsController?.(args)) {
      return refusal(
        context.asyncSeconds === undefined ? cause.describe() : `This action (${name}) does not support async.`,
      );
    }
    const file = sources.collectionPlugin(collection, 'modules', name);
    if (file === undefined) {
      const source = collection === 'ansible.builtin' ? 'ansible-core' : `the collection ${collection}`;
      return refusal(`${cause.describe()} Install ${source} to run this task through the bridge.`);
    }
    fallback ??= bridgedModule(fullName, file, sources);
    return fallback.run(args, context);
  }

  return {
    async run(args, context) {
      try {
        return await (await native()).run(args, context);
      } catch (error) {
        if (error instanceof NotNative) return fallBack(error, args, context);
        throw error;
      }
    },
  };
}

function moduleAt(location: Location, sources: Sources): Module {
  if (location.how === 'bridge') return bridgedModule(location.name, location.file, sources);
  if (location.how === 'unsupported') return { run: async () => refusal(location.reason) };
  if (location.how === 'plugin')
    return {
      run: async () => refusal(`"${location.name}" is an action plugin, which only a playbook's task can run.`),
    };
  return nativeModule(location.name, location.load, sources);
}

const asBuiltin = (fullName: string): string => fullName.replace(/^ansible\.legacy\./, 'ansible.builtin.');

/** Ansible's own groups, such as `aws`, also answer to their short names. */
const fullGroupName = (group: string): string =>
  group.split('.').length > 2 ? asBuiltin(group) : `ansible.builtin.${group}`;

function groupHolds(group: string, names: readonly string[], sources: Sources): boolean {
  const groups = new Set([fullGroupName(group)]);
  for (const fullName of groups) {
    const { collection, name } = splitName(fullName);
    const { members, extended } = sources.routing(collection).group(name);
    if (members.some((member) => names.includes(member) || names.includes(asBuiltin(member)))) return true;
    for (const further of extended) groups.add(further);
  }
  return false;
}

export function createModuleResolver(options: ResolverOptions): ModuleResolver {
  const cache = new SourceCache(options);
  const resolvedIn = memoized((_search: ModuleSearch) => new Map<string, ResolvedModule | undefined>());
  const ownActionsIn = memoized((_search: ModuleSearch) => new Map<string, boolean>());

  function resolve(name: string, search: ModuleSearch): ResolvedModule | undefined {
    const sources = new Sources(cache, search);
    const location = new Locator(sources, search.skipsPlugins).locate(name, search.collections);
    if (!location) return undefined;
    const groups = new Map<string, boolean>();
    return {
      name: location.name,
      how: location.how,
      reason: location.how === 'unsupported' ? location.reason : undefined,
      plugin: location.how === 'plugin' ? { name: location.plugin, file: location.file } : undefined,
      module: moduleAt(location, sources),
      traits: async () => (location.how === 'native' && (await location.load()).traits) || {},
      isInGroup: (group) => cached(groups, group, () => groupHolds(group, [location.name, name], sources)),
    };
  }

  function hasActionGroup(group: string, search: ModuleSearch): boolean | undefined {
    const { collection, name } = splitName(fullGroupName(group));
    const routing = new Sources(cache, search).routing(collection);
    if (routing.isEmpty && (cache.copy !== undefined || cache.root === undefined)) return undefined;
    return routing.group(name).exists;
  }

  return {
    hasActionGroup,
    hasOwnAction: (name, search) =>
      cached(ownActionsIn(search), name, () => new Sources(cache, search).userAction(name) !== undefined),
    resolve: (name, search) => cached(resolvedIn(search), name, () => resolve(name, search)),
    findCollection: (collection, folders) => new Sources(cache, { folders }).collectionFolder(collection),
  };
}
