import { DroverError, formatPosition } from '../../utilities/diagnostic.ts';
import type { Catalog, CatalogResource } from '../api.ts';
import { builtinTypes } from '../builtin-types.ts';
import { capitalizeSegments, plainName } from '../values/text.ts';
import { cleanPath, flattened, referenceTo, splitReference } from './parameters.ts';

/** A resource to apply, or the start or the end of one that contains others. */
export interface Vertex {
  readonly resource: CatalogResource;
  readonly part: 'whole' | 'start' | 'end';
  /** Its place in manifest order. */
  readonly rank: number;
  /** Those that wait for it, and whether it refreshes them. */
  readonly next: Map<Vertex, boolean>;
}

interface Span {
  readonly start: Vertex;
  readonly end: Vertex;
}

const relationships = [
  { name: 'before', isEarlier: true, refreshes: false },
  { name: 'notify', isEarlier: true, refreshes: true },
  { name: 'require', isEarlier: false, refreshes: false },
  { name: 'subscribe', isEarlier: false, refreshes: true },
] as const;

/** One spelling for all that mean the same resource. */
function normalised(reference: string): string {
  const { type: written, title } = splitReference(reference);
  const type = plainName(written);
  if (type === 'class') return `class[${plainName(title)}]`;
  const isPath = title.startsWith('/') && builtinTypes.get(capitalizeSegments(type))?.hasPathTitle;
  return `${type}[${isPath ? cleanPath(title) : title}]`;
}

const connect = (from: Vertex, to: Vertex, refreshes: boolean) =>
  from.next.set(to, refreshes || (from.next.get(to) ?? false));

/** What must come before what in a catalog. */
export class Graph {
  readonly vertices: Vertex[] = [];
  private readonly spans = new Map<string, Span>();

  /** `namesOf` gives the values of a resource's namevar, by which others may refer to it. */
  constructor(catalog: Catalog, namesOf: (resource: CatalogResource) => readonly string[]) {
    for (const resource of catalog.resources) this.add(resource);
    for (const resource of catalog.resources) {
      for (const alias of [...flattened(resource.parameters.get('alias')), ...namesOf(resource)]) {
        this.alias(resource, `${resource.type}[${alias}]`);
      }
    }
    for (const { source, target } of catalog.edges) {
      const [outer, inner] = [this.find(source), this.find(target)];
      if (!outer || !inner || outer === inner) continue;
      connect(outer.start, inner.start, true);
      connect(inner.end, outer.end, true);
    }
    for (const { start, end } of this.spans.values())
      if (start !== end && start.next.size === 0) connect(start, end, false);
    for (const resource of catalog.resources) this.addRelationships(resource);
  }

  alias(resource: CatalogResource, reference: string): void {
    if (!this.has(reference)) this.spans.set(normalised(reference), this.spanOf(resource));
  }

  has(reference: string): boolean {
    return this.find(reference) !== undefined;
  }

  /** As in Puppet, an automatic relationship gives way to any other between the two. */
  relate(first: string, second: string, refreshes: boolean, isAutomatic: boolean): void {
    const [earlier, later] = [this.find(first)?.end, this.find(second)?.start];
    if (!earlier || !later) return;
    const givesWay = isAutomatic && (earlier === later || later.next.has(earlier) || earlier.next.has(later));
    if (!givesWay) connect(earlier, later, refreshes);
  }

  private add(resource: CatalogResource): void {
    const vertex = (part: Vertex['part']): Vertex => {
      const made = { resource, part, rank: this.vertices.length, next: new Map() };
      this.vertices.push(made);
      return made;
    };
    const start = vertex(resource.kind === 'builtin' ? 'whole' : 'start');
    this.spans.set(normalised(referenceTo(resource)), { start, end: start.part === 'whole' ? start : vertex('end') });
  }

  private find(reference: string): Span | undefined {
    return this.spans.get(normalised(reference));
  }

  private spanOf(resource: CatalogResource, reference = referenceTo(resource)): Span {
    const span = this.find(reference);
    if (span) return span;
    throw new DroverError(`${referenceTo(resource)} refers to ${reference}, which is not in the catalog.`, {
      at: resource.at,
      remedy: 'Declare it, or remove the relationship.',
    });
  }

  private addRelationships(resource: CatalogResource): void {
    const own = this.spanOf(resource);
    for (const { name, isEarlier, refreshes } of relationships) {
      for (const reference of flattened(resource.parameters.get(name))) {
        const other = this.spanOf(resource, String(reference));
        if (isEarlier) connect(own.end, other.start, refreshes);
        else connect(other.end, own.start, refreshes);
      }
    }
  }
}

/** Every vertex that is stuck waits for another such one, so walking backwards must come round. */
function cycleError(stuck: readonly Vertex[]): DroverError {
  const waitsFor = new Map<Vertex, Vertex>();
  for (const vertex of stuck) for (const next of vertex.next.keys()) waitsFor.set(next, vertex);
  const walked = new Set<Vertex>();
  let vertex = stuck[0];
  for (; vertex && !walked.has(vertex); vertex = waitsFor.get(vertex)) walked.add(vertex);
  const ring = [...walked].slice(vertex && [...walked].indexOf(vertex)).reverse();
  const resources = [...new Set(ring.map(({ resource }) => resource))];
  const chain = [...resources, ...resources.slice(0, 1)].map(referenceTo).join(' => ');
  const places = resources.map((one) => `\n  ${referenceTo(one)}${one.at ? ` at ${formatPosition(one.at)}` : ''}`);
  return new DroverError(`Found a dependency cycle: ${chain}${places.join('')}`, {
    at: resources.find(({ at }) => at)?.at,
    remedy: 'Remove one of these relationships. "drover catalog --graph" draws them all.',
  });
}

/** Keeps the lowest rank at the end. */
function insertByRank(ready: Vertex[], vertex: Vertex): void {
  let [low, high] = [0, ready.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ready[middle]?.rank ?? 0) > vertex.rank) low = middle + 1;
    else high = middle;
  }
  ready.splice(low, 0, vertex);
}

/** Of all that wait for nothing, the first in the manifest goes next. */
export function inOrder({ vertices }: { readonly vertices: readonly Vertex[] }): Vertex[] {
  const waiting = new Map<Vertex, number>();
  for (const { next } of vertices)
    for (const vertex of next.keys()) waiting.set(vertex, (waiting.get(vertex) ?? 0) + 1);
  const ready = vertices.filter((vertex) => !waiting.has(vertex)).reverse();
  const order: Vertex[] = [];
  for (let vertex = ready.pop(); vertex; vertex = ready.pop()) {
    order.push(vertex);
    for (const next of vertex.next.keys()) {
      const left = (waiting.get(next) ?? 0) - 1;
      waiting.set(next, left);
      if (left === 0) insertByRank(ready, next);
    }
  }
  if (order.length < vertices.length) throw cycleError(vertices.filter((vertex) => waiting.get(vertex)));
  return order;
}

/** The graph in Graphviz's language. A dashed arrow also refreshes. */
export function toDot({ vertices }: Graph): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const name = ({ resource, part }: Vertex) =>
    quoted(`${part === 'whole' ? '' : `${part} of `}${referenceTo(resource)}`);
  const nodes = vertices.map(
    (vertex) => `  ${name(vertex)} [shape=${vertex.part === 'whole' ? 'box' : 'plaintext'}];\n`,
  );
  const edges = vertices.flatMap((from) =>
    [...from.next].map(([to, refreshes]) => `  ${name(from)} -> ${name(to)}${refreshes ? ' [style=dashed]' : ''};\n`),
  );
  return `digraph catalog {\n${nodes.join('')}${edges.join('')}}`;
}
