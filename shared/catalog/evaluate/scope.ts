import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import type { Compilation } from '../build/compilation.ts';
import type { Resource, Setting, Source } from '../build/resource.ts';

const reservedVariables = ['facts', 'trusted', 'server_facts'];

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

/** The variables of a container, or of a lambda, function or template that runs in one. */
export class Scope {
  readonly variables = new Map<string, Value>();
  /** The parameters whose defaults are still to be evaluated. */
  readonly unevaluated = new Set<string>();
  captures: readonly Value[] | undefined;
  /** Where a template's text goes. */
  output: Value[] | undefined;
  /** The node's scope or the top one: what the classes and defined types declared here can see. */
  global: Scope;
  /** The scope of the class that this one inherits from. */
  inherited: Scope | undefined;

  constructor(
    readonly compilation: Compilation,
    readonly container: Container,
    private readonly outer?: Scope,
  ) {
    this.global = outer?.global ?? this;
  }

  /** A scope for a lambda, which sees everything in this one. */
  local(): Scope {
    const scope = new Scope(this.compilation, this.container, this);
    scope.output = this.output;
    return scope;
  }

  assign(name: string, value: Value): void {
    if (reservedVariables.includes(name)) {
      throw new DroverError(`Attempt to assign to a reserved variable name: '$${name}'`, { remedy: 'Rename it.' });
    }
    if (this.variables.has(name)) {
      const remedy = 'A variable is set once in a scope. Use another name.';
      throw new DroverError(`Cannot reassign variable '$${name}'`, { remedy });
    }
    this.variables.set(name, value);
  }

  private visible(name: string): Value | undefined {
    const value = this.variables.get(name);
    return value === undefined ? this.outer?.visible(name) : value;
  }

  private ownOrInherited(name: string): Value | undefined {
    const value = this.variables.get(name);
    return value === undefined ? this.inherited?.ownOrInherited(name) : value;
  }

  /** Undefined if the variable is not set. */
  find(name: string): Value | undefined {
    if (/^\d/.test(name)) return this.captures ? this.captures[Number(name)] : this.outer?.find(name);
    const split = name.lastIndexOf('::');
    if (split < 0) return this.visible(name);
    const owner = this.compilation.classScopes.get(name.slice(0, split).replace(/^::/, ''));
    return owner?.ownOrInherited(name.slice(split + 2));
  }
}
