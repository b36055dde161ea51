import { lineage } from '../../host/files/names.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { Catalog, CatalogResource, Compiler } from '../api.ts';
import { builtinTypes, relationshipParameters } from '../builtin-types.ts';
import { Graph, inOrder, type Vertex } from './graph.ts';
import { type Hosting, installAdvice } from './hosted/api.ts';
import type { Division } from './hosted/description.ts';
import { cleanPath, NotNativeResource, Parameters, referenceTo } from './parameters.ts';
import type { Handler, Neighbours } from './resource.ts';

/** A resource that is ready to be applied. */
export interface ReadyResource {
  /** A hosted resource has none. */
  readonly handler?: Handler | undefined;
  /** The manifest gives it `noop`. */
  readonly isHeld: boolean;
  /** How its changes are told, by its `loglevel`. */
  readonly voice: 'quiet' | 'usual' | 'warning';
}

/** A catalog that can be applied. */
export interface ReadyCatalog {
  readonly order: readonly Vertex[];
  readonly resources: ReadonlyMap<CatalogResource, ReadyResource>;
  readonly hosting?: Hosting | undefined;
}

const quietLevels = ['debug', 'info', 'verbose'];
const warningLevels = ['warning', 'err', 'alert', 'emerg', 'crit'];

function voiceOf(parameters: Parameters): ReadyResource['voice'] {
  const level = parameters.choice('loglevel', [...quietLevels, 'notice', ...warningLevels]) ?? 'notice';
  return quietLevels.includes(level) ? 'quiet' : warningLevels.includes(level) ? 'warning' : 'usual';
}

function nameOf(resource: CatalogResource): string | undefined {
  const type = resource.kind === 'builtin' ? builtinTypes.get(resource.type) : undefined;
  return type?.load && !type.goesByTitle ? new Parameters(resource, type.namevar, type.printsValues).name : undefined;
}

const isWholeFile = ({ type }: CatalogResource) => builtinTypes.get(type)?.managesWholeFile;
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
    const parameter = builtinTypes.get(resource.type)?.numberedBy;
    const id = parameter && resource.parameters.get(parameter);
    if (id !== undefined) ids.set(`${resource.type} ${id}`, referenceTo(resource));
  }
  return {
    files: new Set(resources.filter(isWholeFile).map(pathOf)),
    ofType: (type) => byType.get(type) ?? [],
    byId: (type, id) => ids.get(`${type} ${id}`),
    findFile,
  };
}

/** Puppet's agent would need these to remember earlier runs, or to reach a server. */
const refusedMetaparameters = ['schedule', 'audit'];

function refuseMetaparameters(resource: CatalogResource): void {
  const name = refusedMetaparameters.find((metaparameter) => resource.parameters.has(metaparameter));
  if (name) throw new Parameters(resource).fault(`the parameter "${name}" is not supported.`, 'Remove it.');
}

const mannerOf = (parameters: Parameters) => ({ isHeld: parameters.flag('noop') ?? false, voice: voiceOf(parameters) });

async function prepare(resource: CatalogResource, neighbours: Neighbours): Promise<ReadyResource> {
  const type = builtinTypes.get(resource.type);
  const parameters = new Parameters(resource, type?.namevar, type?.printsValues);
  const named = `the resource type "${resource.type.toLowerCase()}"`;
  if (type?.isRefused) throw parameters.fault(`${named} is not supported.`, 'Remove it.');
  if (!type?.load) throw parameters.unsupported(`${named} is written in Ruby.`);
  const ready = { handler: (await type.load())(parameters, neighbours), ...mannerOf(parameters) };
  // The graph reads the relationships, the compiler the tags.
  for (const name of [...relationshipParameters, 'alias', 'tag', 'name']) parameters.value(name);
  parameters.refuseOthers();
  return ready;
}

/** For each resource that is applied: its native code, or why it has none. */
export async function sortOut(catalog: Catalog, findFile: Compiler['findFile']) {
  const neighbours = neighboursIn(catalog, findFile);
  const native = new Map<CatalogResource, ReadyResource>();
  const needRuby = new Map<CatalogResource, NotNativeResource>();
  const refused = new Map<CatalogResource, DroverError>();
  for (const resource of catalog.resources) {
    try {
      // The compiler does not hand these down to all that a container holds, so there too they would be lost.
      refuseMetaparameters(resource);
      if (resource.kind === 'builtin') native.set(resource, await prepare(resource, neighbours));
    } catch (error) {
      if (error instanceof NotNativeResource) needRuby.set(resource, error);
      else if (error instanceof DroverError) refused.set(resource, error);
      else throw error;
    }
  }
  return { native, needRuby, refused };
}

function graphOf(catalog: Catalog, resources: ReadyCatalog['resources'], hosting?: Hosting): Graph {
  const graph = new Graph(catalog, (resource) =>
    hosting?.runs(resource) ? hosting.namesOf(resource) : [nameOf(resource) ?? resource.title],
  );
  for (const [resource, { handler }] of resources)
    for (const alias of handler?.aliases ?? []) graph.alias(resource, alias);
  const relationships = hosting?.relationships ?? [];
  for (const relationship of relationships.filter(([, , , isAutomatic]) => !isAutomatic)) graph.relate(...relationship);
  for (const [resource, { handler }] of resources) {
    const mounts = handler && isWholeFile(resource) ? lineage(pathOf(resource)).slice(0, -1) : [];
    for (const choices of [...(handler?.autorequires ?? []), ...mounts.map((path) => `Mount[${path}]`)]) {
      const found = [choices ?? []].flat().find((reference) => graph.has(reference));
      if (found) graph.relate(found, referenceTo(resource), false, true);
    }
  }
  for (const relationship of relationships.filter(([, , , isAutomatic]) => isAutomatic)) graph.relate(...relationship);
  return graph;
}

/** For drawing. It may hold cycles, and resources that are not native, which lack their automatic relationships. */
export async function relationshipGraph(catalog: Catalog, warn: (message: string) => void): Promise<Graph> {
  const { native, needRuby, refused } = await sortOut(catalog, () => undefined);
  for (const error of [...refused.values(), ...needRuby.values()]) warn(error.describe());
  return graphOf(catalog, native);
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

function withoutRuby({ message, at, remedy }: NotNativeResource): DroverError {
  return new DroverError(message, {
    at,
    remedy: remedy ? `${remedy}\nOr let Puppet's own code apply it. ${installAdvice}` : installAdvice,
  });
}

/** Throws for whatever cannot be applied, so that such a catalog changes nothing. */
export async function prepareCatalog(
  catalog: Catalog,
  findFile: Compiler['findFile'],
  warn: (message: string) => void,
  host?: (division: Division) => Promise<Hosting | undefined>,
): Promise<ReadyCatalog> {
  warnOfLostNoop(catalog, warn);
  refuseSharedPaths(catalog);
  const { native: resources, needRuby, refused } = await sortOut(catalog, findFile);
  const [[refusal], [need]] = [refused.values(), needRuby.values()];
  if (refusal) throw refusal;
  if (!need) return { resources, order: inOrder(graphOf(catalog, resources)) };
  const aliases = [...resources.values()].flatMap(({ handler }) => handler?.aliases ?? []);
  const hosting = await host?.({ catalog, hosted: new Set(needRuby.keys()), aliases, findFile });
  if (!hosting) throw withoutRuby(need);
  for (const resource of hosting.catalog.resources) {
    if (hosting.runs(resource)) resources.set(resource, mannerOf(new Parameters(resource)));
  }
  return { resources, hosting, order: inOrder(graphOf(hosting.catalog, resources, hosting)) };
}
