import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import type { ExportedResource } from '../api.ts';
import type { Scope } from '../evaluate/scope.ts';
import { PuppetObject, Sensitive } from '../values/objects.ts';
import { Reference } from '../values/types.ts';
import { addResource, makeResource } from './declare.ts';
import { fromRichData } from './deferred-calls.ts';
import { describePlace, type Resource, type Settings } from './resource.ts';

export type Query = (resource: Resource) => boolean;

interface Search {
  readonly type: string;
  readonly query: Query;
  /** The only title that can pass, if the query names one. */
  readonly title?: string | undefined;
  readonly settings: Settings;
  readonly exported: boolean;
  readonly scope: Scope;
  readonly at: Position;
}

/** `Type <| query |> { overrides }`, or the same with `<<| |>>`. */
export class Collector extends PuppetObject {
  readonly typeName = 'Collector';
  readonly collected = new Set<Resource>();
  private hasImported = false;

  constructor(readonly search: Search) {
    super();
  }

  toText(): string {
    return `${this.search.type}-Collector`;
  }

  /** True if it found something new. */
  collect(): boolean {
    const { type, query, title, settings, exported, scope, at } = this.search;
    const { catalog } = scope.compilation;
    const local = catalog
      .ofType(type, title)
      .filter((resource) => (resource.isExported || !exported) && query(resource));
    const found = [...local, ...this.importExports()].filter((resource) => !this.collected.has(resource));
    for (const resource of found) {
      this.collected.add(resource);
      resource.isVirtual = false;
      catalog.amend(resource, settings, at);
    }
    return found.length > 0;
  }

  private importExports(): Resource[] {
    const { type, exported, scope } = this.search;
    if (!exported || this.hasImported) return [];
    this.hasImported = true;
    return scope.compilation.othersExports.flatMap((stored) => (stored.type === type ? this.importOne(stored) : []));
  }

  private importOne(stored: ExportedResource): Resource[] {
    const { query, scope, at } = this.search;
    const { catalog, imported } = scope.compilation;
    const restored = (name: string, value: Value) => {
      const deferred = stored.deferred?.get(name);
      if (deferred !== undefined) return fromRichData(deferred, scope);
      return stored.sensitive.includes(name) ? new Sensitive(value) : value;
    };
    const settings: Settings = new Map(
      Array.from(stored.parameters, ([name, value]) => [name, { value: restored(name, value) }]),
    );
    const resource =
      imported.get(stored) ?? makeResource({ ...stored, settings, form: 'regular', at: stored.at }, scope);
    resource.addTags([...stored.tags]);
    if (!query(resource)) return [];
    if (imported.has(stored)) return [resource];
    const earlier = catalog.find(new Reference(stored.type, stored.title));
    if (earlier) {
      const place = describePlace(earlier.origin.at);
      const cause = `Duplicate declaration: ${resource.ref}, exported by ${stored.node}, is already declared${place}`;
      throw new DroverError(cause, { at, remedy: "Put the exporting node's name in the title." });
    }
    addResource(resource, scope);
    imported.set(stored, resource);
    return [resource];
  }
}
