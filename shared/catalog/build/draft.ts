import { cached } from '../../utilities/cache.ts';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { builtinTypes } from '../builtin-types.ts';
import { compileLimits } from '../limits.ts';
import { flatten, foldCase, isSame } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import type { Reference } from '../values/types.ts';
import {
  type Container,
  describePlace,
  parseTitle,
  type Resource,
  type Setting,
  type Settings,
  type Source,
} from './resource.ts';

interface Override {
  readonly reference: Reference;
  readonly settings: Settings;
  readonly container: Container;
  readonly at: Position;
}

interface DraftServices {
  inherits(child: Source, ancestor: Source | undefined): boolean;
  warn(message: string, at: Position): void;
}

/** The values of a resource's namevars, as one name. Empty if it has none of them. */
function identity(keys: readonly string[], title: string, find: (key: string) => Value | undefined): string {
  const values = keys.map((key) => toText(find(key) ?? (key === 'name' ? title : null)));
  return values.some(Boolean) ? values.join('\0') : '';
}

/** The other names by which a resource is known. Two execs may share a command, and two providers a package. */
function aliasesOf(resource: Resource): string[] {
  const names: Value[] = flatten([resource.get('alias')]).filter((name) => name !== null);
  const { keys = [], allowsTwins = false } = resource.origin.schema ?? {};
  const isSingular = !allowsTwins && resource.type !== 'Class';
  const own =
    keys.length > 1
      ? identity(keys, resource.title, (key) => resource.get(key) ?? resource.titleParameters.get(key))
      : resource.name;
  const marks = builtinTypes.get(resource.type)?.toldApartBy?.map((name) => resource.get(name));
  const provider = marks ? toText(marks.reduce((first, next) => first ?? next)) : '';
  if (isSingular && own !== '') names.push(provider ? `${toText(resource.name)}\0${provider}` : own);
  return names.map((name) => `${resource.type}[${toText(name)}]`);
}

const groupName = (type: string, title?: string) => (title === undefined ? type : `${type}[${foldCase(title)}]`);

/** The catalog while it is being compiled. */
export class Draft {
  readonly resources: Resource[] = [];
  readonly contents = new Map<Resource, Set<Resource>>();
  /** The tags that the classes and the node were declared with. */
  readonly tags = new Set<string>();
  private readonly byRef = new Map<string, Resource>();
  private readonly byType = new Map<string, Resource[]>();
  private readonly waitingOverrides: Override[] = [];

  constructor(private readonly services: DraftServices) {}

  find({ name, title, ref }: Reference): Resource | undefined {
    const found = this.byRef.get(ref);
    const schema = found || title === undefined ? undefined : this.ofType(name)[0]?.origin.schema;
    if (!schema || title === undefined) return found;
    const parsed = parseTitle(title, schema);
    return this.byRef.get(`${name}[${identity(schema.keys, title, (key) => parsed.get(key))}]`);
  }

  /** All of them, or those with this title in any letter case. */
  ofType(type: string, title?: string): readonly Resource[] {
    return this.byType.get(groupName(type, title)) ?? [];
  }

  add(resource: Resource): void {
    if (this.resources.length >= compileLimits.resources) {
      throw new DroverError(`The catalog has more than ${compileLimits.resources} resources`, {
        remedy: 'Look for a defined type that declares itself without end.',
      });
    }
    for (const ref of [resource.ref, ...aliasesOf(resource)]) this.claim(ref, resource);
    this.resources.push(resource);
    if (resource.type === 'Class' || resource.type === 'Node') for (const tag of resource.tags) this.tags.add(tag);
    for (const name of [groupName(resource.type), groupName(resource.type, resource.title)]) {
      cached(this.byType, name, (): Resource[] => []).push(resource);
    }
  }

  private claim(ref: string, resource: Resource): void {
    const earlier = this.byRef.get(ref) ?? resource;
    this.byRef.set(ref, earlier);
    if (earlier === resource) return;
    const declared = `${earlier.ref} is already declared${describePlace(earlier.origin.at)}`;
    const cause =
      earlier.ref === resource.ref
        ? `Duplicate declaration: ${declared}; cannot redeclare`
        : `Duplicate declaration: cannot alias ${resource.ref} to ${ref.replaceAll('\0', ' of ')}; resource ${declared}`;
    const remedy =
      resource.type === 'Class'
        ? 'Declare a class with parameters once, before any "include" of it, or give them in Hiera.'
        : 'Declare it once, perhaps in a class that both places include.';
    throw new DroverError(cause, { at: resource.origin.at, remedy });
  }

  contain(container: Resource, resource: Resource): void {
    cached(this.contents, container, () => new Set<Resource>()).add(resource);
  }

  readParameter(reference: Reference, name: Value): Value {
    const resource = this.find(reference);
    if (!resource) {
      throw new DroverError(`Resource not found: ${reference.toText()}`, { remedy: 'Declare it before reading it.' });
    }
    resource.checkParameterName(toText(name), undefined);
    return resource.get(toText(name));
  }

  addOverride(override: Override): void {
    const resource = this.find(override.reference);
    if (resource) this.override(resource, override);
    else this.waitingOverrides.push(override);
  }

  applyWaitingOverrides(): void {
    for (const override of this.waitingOverrides) {
      const { reference, at } = override;
      const resource = this.find(reference);
      const remedy = 'Declare the resource, or remove the override.';
      if (!resource)
        throw new DroverError(`Could not find resource(s) ${reference.ref} for overriding`, { at, remedy });
      this.override(resource, override);
    }
  }

  private override(resource: Resource, { settings, container, at }: Override): void {
    const { inherits } = this.services;
    const owner = resource.origin.container?.source;
    const remedy = 'Override it in a class that inherits the one that declares it, or with a collector.';
    if (container.source !== owner && !inherits(container.source, owner)) {
      throw new DroverError(`Only subclasses can override parameters of ${resource.ref}`, { at, remedy });
    }
    const defaults = container.defaultsFor(resource.type);
    const isDefault = (name: string, { value }: Setting) => isSame(value, defaults.get(name)?.value);
    const changes = [...settings].filter(
      ([name, setting]) => !resource.settings.has(name) || !isDefault(name, setting),
    );
    for (const [name, setting] of changes) {
      const current = resource.settings.get(name);
      if (!current || inherits(container.source, current.source)) continue;
      if (current.source === container.source && isDefault(name, current)) continue;
      const cause = `Parameter '${name}' is already set on ${resource.ref}${describePlace(current.at)}; cannot redefine`;
      throw new DroverError(cause, { at: setting.at, remedy });
    }
    this.amend(resource, new Map(changes), at);
  }

  /** Changes parameters without asking who set them. */
  amend(resource: Resource, settings: Settings, at: Position): void {
    if (resource.isEvaluated && settings.size > 0) {
      this.services.warn(`${resource.ref} is already evaluated, so its body does not see this override`, at);
    }
    for (const [name, setting] of settings) {
      const current = setting.appends ? resource.settings.get(name) : undefined;
      resource.set(name, current ? { ...setting, value: flatten([current.value, setting.value]) } : setting);
    }
  }
}
