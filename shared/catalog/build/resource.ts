import { DroverError, formatPosition, type Position } from '../../utilities/diagnostic.ts';
import { closest } from '../../utilities/suggest.ts';
import type { Value } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import { metaparameters } from '../builtin-types.ts';
import type { Routine } from '../language/ast.ts';
import type { TypeSchema } from '../ruby-types/schema.ts';
import { flatten } from '../values/objects.ts';
import { toText } from '../values/text.ts';

/** The code that set a value: a class, a defined type, a node or the main manifest. */
export interface Source extends Routine {
  readonly name: string;
  readonly moduleName: string | undefined;
  /** The class it inherits from. */
  readonly parent?: string | undefined;
}

export interface Setting {
  readonly value: Value;
  readonly source?: Source | undefined;
  readonly appends?: boolean;
  readonly at?: Position | undefined;
}

export type Settings = ReadonlyMap<string, Setting>;

export interface Origin {
  readonly kind: CatalogResource['kind'];
  /** The code of a class, a defined type or a node. */
  readonly definition?: Source | undefined;
  /** A title that came as an Integer, which `create_resources` allows. It stays one in `$title`, and is no tag. */
  readonly numberTitle?: bigint | undefined;
  readonly schema?: TypeSchema | undefined;
  /** Where it was declared. Only the main stage and class have no such place. */
  readonly container?: Container | undefined;
  readonly at?: Position | undefined;
}

const validTag = /^[\p{L}\p{N}_][\p{L}\p{N}_:.-]*$/u;

export const describePlace = (at: Position | undefined): string => (at ? ` at ${formatPosition(at)}` : '');

/** The parameters that a title stands for. */
export const parseTitle = (title: string, schema: TypeSchema | undefined): ReadonlyMap<string, Value> =>
  schema?.parseTitle?.(title) ?? new Map([[schema?.keys[0] ?? 'name', title]]);

export class Resource {
  readonly settings = new Map<string, Setting>();
  readonly tags = new Set<string>();
  readonly ref: string;
  readonly titleParameters: ReadonlyMap<string, Value>;
  isVirtual = false;
  isExported = false;
  isEvaluated = false;

  constructor(
    readonly type: string,
    readonly title: string,
    readonly origin: Origin,
  ) {
    this.ref = `${type}[${title}]`;
    this.titleParameters = parseTitle(title, origin.schema);
    this.addTags(validTag.test(title) && !this.isMain && origin.numberTitle === undefined ? [type, title] : [type]);
  }

  private get isMain(): boolean {
    return this.origin.container === undefined;
  }

  get container(): Resource | undefined {
    return this.origin.container?.resource;
  }

  get namevar(): string {
    const keys = this.origin.schema?.keys;
    return (keys?.length === 1 && keys[0]) || 'name';
  }

  /** The namevar's value. */
  get name(): Value {
    return this.get(this.namevar) ?? this.titleParameters.get(this.namevar) ?? this.title;
  }

  get(name: string): Value {
    return this.settings.get(name === 'name' ? this.namevar : name)?.value ?? null;
  }

  set(name: string, setting: Setting): void {
    this.settings.set(name === 'name' ? this.namevar : name, setting);
    if (name === 'tag') this.addTags([setting.value]);
  }

  addTags(values: readonly Value[]): void {
    for (const value of flatten(values)) {
      if (value === null) continue;
      const tag = toText(value).toLowerCase();
      if (!validTag.test(tag)) {
        throw new DroverError(`Invalid tag '${tag}'`, { remedy: 'A tag holds letters, digits and _ : . - only.' });
      }
      for (const part of [tag, ...tag.split('::')]) if (part) this.tags.add(part);
    }
  }

  inheritTags(from: Resource | undefined): void {
    for (const tag of from?.tags ?? []) this.tags.add(tag);
  }

  /** `tag` is in lower case. Its containers' tags count, even before they are copied. */
  hasTag(tag: string): boolean {
    return this.tags.has(tag) || (this.container?.hasTag(tag) ?? false);
  }

  checkParameterName(name: string, at: Position | undefined): void {
    const { definition, schema } = this.origin;
    if (schema && !schema.parameters) return;
    const own = definition?.parameters.map((parameter) => parameter.name) ?? schema?.parameters ?? [];
    const known = [...own, 'name', ...metaparameters];
    if (known.includes(name)) return;
    const guess = closest(name, known);
    const remedy = guess ? `Rename it to "${guess}".` : `Use one of: ${[...new Set(known)].join(', ')}.`;
    throw new DroverError(`${this.ref}: has no parameter named '${name}'`, { at, remedy });
  }
}

/** The body of a class, a defined type or a node, or the top of the manifest. */
export class Container {
  private readonly defaults = new Map<string, Map<string, Setting>>();

  constructor(
    readonly resource: Resource,
    readonly source: Source,
    /** The class it inherits from, or else the container that declared it. Defaults come this way. */
    readonly parent: Container | undefined,
  ) {}

  addDefault(type: string, name: string, setting: Setting): void {
    const settings = this.defaults.get(type) ?? new Map<string, Setting>();
    if (settings.has(name)) {
      const remedy = 'Set each default once in a scope.';
      throw new DroverError(`Default already defined for ${type} { ${name} }; cannot redefine`, {
        at: setting.at,
        remedy,
      });
    }
    this.defaults.set(type, settings.set(name, setting));
  }

  defaultsFor(type: string): Map<string, Setting> {
    return new Map([...(this.parent?.defaultsFor(type) ?? []), ...(this.defaults.get(type) ?? [])]);
  }
}
