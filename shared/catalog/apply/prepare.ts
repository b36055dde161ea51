import { lineage } from '../../host/files/names.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { Catalog, CatalogResource, Compiler } from '../api.ts';
import { builtinTypes, relationshipParameters } from '../builtin-types.ts';
import { Graph, inOrder, type Vertex } from './graph.ts';
import { cleanPath, Parameters, referenceTo } from './parameters.ts';
import type { Handler, Neighbours } from './resource.ts';

/** A resource that is ready to be applied. */
export interface ReadyResource {
  readonly handler: Handler;
  /** The manifest gives it `noop`. */
  readonly isHeld: boolean;
  /** How its changes are told, by its `loglevel`. */
  readonly voice: 'quiet' | 'usual' | 'warning';
}

/** A catalog that can be applied. */
export interface ReadyCatalog {
  readonly order: readonly Vertex[];
  readonly resources: ReadonlyMap<CatalogResource, ReadyResource>;
}

const quietLevels = ['debug', 'info', 'verbose'];
const warningLevels = ['warning', 'err', 'alert', 'emerg', 'crit'];

function voiceOf(parameters: Parameters): ReadyResource['voice'] {
  const level = parameters.choice('loglevel', [...quietLevels, 'notice', ...warningLevels]) ?? 'notice';
  return quietLevels.includes(level) ? 'quiet' : warningLevels.includes(level) ? 'warning' : 'usual';
}

function nameOf(resource: CatalogResource): string | undefined {
  const type = resource.kind === 'builtin' ? builtinTypes.get(resource.type) : undefined;
  // Many execs may run one command, so it names none of them.
  return type?.load && resource.type !== 'Exec' ? new Parameters(resource, type.namevar).name : undefined;
}

const isWholeFile = ({ type }: CatalogResource) => type === 'File' || type === 'Concat_file';
const pathOf = (resource: CatalogResource) => cleanPath(nameOf(resource) ?? '');

/** Puppet compiles two spellings of a path as two files, and then refuses to apply them. */
function refuseSharedPaths({ resources }: Catalog): void {
  for (const [path, [first, second]] of groupBy(resources, (one) => (isWholeFile(one) ? pathOf(one) : undefined))) {
    if (first && second)
      throw new Parameters(second).fault(`${referenceTo(first)} already manages ${path}.`, 'Remove one.');
  }
}

function neighboursIn({ resources }: Catalog, findFile: Compiler['findFile']): Neighbours {
  const byType = groupBy(resources, ({ type }) => type);
  const ids = new Map<string, string>();
  for (const resource of resources) {
    const id = resource.parameters.get(resource.type === 'User' ? 'uid' : 'gid');
    if (id !== undefined) ids.set(`${resource.type} ${id}`, referenceTo(resource));
  }
  return {
    files: new Set(resources.filter(isWholeFile).map(pathOf)),
    ofType: (type) => byType.get(type) ?? [],
    byId: (type, id) => ids.get(`${type} ${id}`),
    findFile,
  };
}

async function prepare(resource: CatalogResource, neighbours: Neighbours): Promise<ReadyResource> {
  const type = builtinTypes.get(resource.type);
  const parameters = new Parameters(resource, type?.namevar);
  if (!type?.load) {
    const supported = [...builtinTypes]
      .flatMap(([name, { load }]) => (load ? name : []))
      .join(', ')
      .toLowerCase();
    throw parameters.fault(
      `the resource type "${resource.type.toLowerCase()}" is not supported.`,
      `Use: ${supported}.`,
    );
  }
  const handler = (await type.load())(parameters, neighbours);
  const ready = { handler, isHeld: parameters.flag('noop') ?? false, voice: voiceOf(parameters) };
  // The graph reads the relationships, the compiler the tags.
  for (const name of [...relationshipParameters, 'alias', 'tag', 'name']) parameters.value(name);
  parameters.refuseOthers();
  return ready;
}

function graphOf(catalog: Catalog, resources: ReadyCatalog['resources']): Graph {
  const graph = new Graph(catalog, nameOf);
  for (const [resource, { handler }] of resources)
    for (const alias of handler.aliases ?? []) graph.alias(resource, alias);
  for (const [resource, { handler }] of resources) {
    const mounts = isWholeFile(resource) ? lineage(pathOf(resource)).slice(0, -1) : [];
    for (const choices of [...(handler.autorequires ?? []), ...mounts.map((path) => `Mount[${path}]`)]) {
      const found = [choices ?? []].flat().find((reference) => graph.has(reference));
      if (found) graph.autorequire(resource, found);
    }
  }
  return graph;
}

const appliedIn = ({ resources }: Catalog) => resources.filter(({ kind }) => kind === 'builtin');

/** For drawing. It may hold cycles, and resources that cannot be applied, which lack their automatic relationships. */
export async function relationshipGraph(catalog: Catalog, warn: (message: string) => void): Promise<Graph> {
  const neighbours = neighboursIn(catalog, () => undefined);
  const resources = new Map<CatalogResource, ReadyResource>();
  for (const resource of appliedIn(catalog)) {
    try {
      resources.set(resource, await prepare(resource, neighbours));
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      warn(error.describe());
    }
  }
  return graphOf(catalog, resources);
}

/** Puppet really applies a resource that has no `noop` of its own, even if a class or defined type around it has. */
function warnOfLostNoop({ resources, edges }: Catalog, warn: (message: string) => void): void {
  const byReference = new Map(resources.map((resource) => [referenceTo(resource), resource]));
  const contents = groupBy(edges, (edge) => edge.source);
  const noopOf = (resource: CatalogResource) => new Parameters(resource).flag('noop');
  const noopSources = new Map(resources.filter(noopOf).map((resource) => [resource, resource]));
  const told = new Set<CatalogResource>();
  for (const [container, source] of noopSources) {
    for (const { target } of contents.get(referenceTo(container)) ?? []) {
      const inner = byReference.get(target);
      if (!inner || noopOf(inner) !== undefined) continue;
      noopSources.set(inner, source);
      if (inner.kind !== 'builtin' || told.has(source)) continue;
      told.add(source);
      warn(
        `${referenceTo(source)}: as in Puppet, its noop does not hold back ${target}. ` +
          `Give noop to the resources inside, for example with "${inner.type} { noop => true }".`,
      );
    }
  }
}

/** The compiler does not hand these down to all that a container holds, so they would be lost. */
function refuseOnContainers({ resources }: Catalog): void {
  for (const resource of resources.filter(({ kind }) => kind !== 'builtin')) {
    const name = ['schedule', 'audit'].find((metaparameter) => resource.parameters.has(metaparameter));
    if (name) throw new Parameters(resource).fault(`the parameter "${name}" is not supported.`, 'Remove it.');
  }
}

/** Throws for whatever cannot be applied, so that such a catalog changes nothing. */
export async function prepareCatalog(
  catalog: Catalog,
  findFile: Compiler['findFile'],
  warn: (message: string) => void,
): Promise<ReadyCatalog> {
  refuseOnContainers(catalog);
  warnOfLostNoop(catalog, warn);
  refuseSharedPaths(catalog);
  const neighbours = neighboursIn(catalog, findFile);
  const resources = new Map<CatalogResource, ReadyResource>();
  for (const resource of appliedIn(catalog)) resources.set(resource, await prepare(resource, neighbours));
  return { resources, order: inOrder(graphOf(catalog, resources)) };
}
