import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import type { CompileRequest, ExportedResource } from '../api.ts';
import type { Draft } from '../build/draft.ts';
import { type Container, type Origin, Resource } from '../build/resource.ts';
import type { Environment } from '../environment.ts';
import type { Block, Expression } from '../language/ast.ts';
import type { Library } from '../library.ts';
import { unsupportedSetting } from '../settings.ts';
import type { DataType, Reference } from '../values/types.ts';

/** A lambda, or a block that Ruby code gives to a function. */
export interface Callable {
  readonly arity: { readonly least: number; readonly most: number };
  call(...args: Value[]): Value;
}

export interface Call {
  readonly name: string;
  readonly scope: Scope;
  readonly lambda: Callable | undefined;
  readonly at: Position;
}

export interface Functions {
  call(call: Call, args: Value[]): Value;
  has(name: string, scope: Scope): boolean;
  /** Ours is used, whatever the modules hold. */
  isBuiltIn(name: string): boolean;
  /** Ours is used even for Ruby's `function_NAME`, which otherwise takes a module's function before Puppet's. */
  isReplaced(name: string): boolean;
}

/** One run of the manifest for one node, as its code sees it. */
export interface Compilation {
  readonly environment: Environment;
  readonly request: CompileRequest;
  readonly library: Library;
  readonly functions: Functions;
  readonly hiera: { lookup(key: string, scope: Scope, merge?: Value): Value | undefined };
  readonly catalog: Draft;
  readonly top: Scope;
  readonly classes: string[];
  /** By class name. The top scope's is empty. */
  readonly classScopes: Map<string, Scope>;
  readonly declaringScopes: Map<Resource, Scope>;
  readonly collectors: { readonly search: { readonly exported: boolean }; collect(): boolean }[];
  readonly relationships: { apply(catalog: Draft): void }[];
  readonly othersExports: readonly ExportedResource[];
  readonly imported: Map<ExportedResource, Resource>;
  /** What `realize` asked for and has not yet found. */
  unrealized: { reference: Reference; at: Position }[];
  evaluate(expression: Expression, scope: Scope): Value;
  evaluateBlock(block: Block, scope: Scope): Value;
  warn(message: string, at?: Position): void;
  /** Bounds recursion. */
  nested<Result>(run: () => Result): Result;
  typeNamed(written: string): DataType;
}

const reservedVariables = ['facts', 'trusted', 'server_facts'];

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

  evaluate(expression: Expression): Value {
    return this.compilation.evaluate(expression, this);
  }

  evaluateBlock(block: Block): Value {
    return this.compilation.evaluateBlock(block, this);
  }

  /** A resource that is declared here, not yet in the catalog. */
  newResource(type: string, title: string, origin: Omit<Origin, 'container'>): Resource {
    const resource = new Resource(type, title, { ...origin, container: this.container });
    this.compilation.declaringScopes.set(resource, this);
    return resource;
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

  /** For Ruby code that has changed a variable's string in place. */
  replace(name: string, value: Value): void {
    if (this.variables.has(name)) this.variables.set(name, value);
    else this.outer?.replace(name, value);
  }

  /** Those of the variables that can be read without a class's name. */
  names(): string[] {
    return [...new Set([...(this.outer?.names() ?? []), ...this.variables.keys()])];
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
    const value = this.named(name);
    if (value !== undefined) return value;
    const setting = /^(?:::)?settings::(\w+)$/.exec(name)?.[1];
    if (setting) throw unsupportedSetting(setting);
    if (name.lastIndexOf('::') <= 0) this.compilation.request.onMissingFact?.(name.replace(/^::/, ''));
    return undefined;
  }

  private named(name: string): Value | undefined {
    const split = name.lastIndexOf('::');
    if (split < 0) return this.visible(name);
    const owner = this.compilation.classScopes.get(name.slice(0, split).replace(/^::/, ''));
    return owner?.ownOrInherited(name.slice(split + 2));
  }
}
