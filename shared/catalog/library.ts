import { join } from 'node:path';
import { DroverError, type Position } from '../utilities/diagnostic.ts';
import { isFile } from '../utilities/files.ts';
import { closest } from '../utilities/suggest.ts';
import type { Value } from '../values/value.ts';
import { describePlace, type Source } from './build/resource.ts';
import { builtinTypes } from './builtin-types.ts';
import { stdlibTypes } from './builtins/stdlib-types.ts';
import type { Environment } from './environment.ts';
import type { Block, Expression, Routine, Syntax } from './language/ast.ts';
import { parseManifest } from './language/parser.ts';
import { checkEffects, misplacedDefinition } from './language/shapes.ts';
import { coreTypes } from './ruby-types/core.ts';
import { findRubyType, schemaIn } from './ruby-types/modules.ts';
import type { TypeSchema } from './ruby-types/schema.ts';
import { plainName } from './values/text.ts';

type Definition = Source & { readonly kind: 'class' | 'define' };

function checkParameters({ parameters }: Routine, isResource: boolean): void {
  for (const [index, { name, fallback, capturesRest, at }] of parameters.entries()) {
    const fail = (fault: string) => new DroverError(`The parameter $${name} ${fault}`, { at });
    if (isResource && ['name', 'title'].includes(name)) throw fail('redefines a built in parameter');
    if (parameters.findIndex((other) => other.name === name) < index) throw fail('is declared more than once');
    const followsOptional = !isResource && parameters.slice(0, index).some((other) => other.fallback);
    if (followsOptional && !fallback && !capturesRest) throw fail('is required but appears after optional parameters');
    if (capturesRest && (isResource || index < parameters.length - 1)) throw fail('cannot capture the rest here');
  }
}

/** The classes, defined types, functions, aliases and nodes that one compilation has come to know. */
export class Library {
  readonly nodes: Syntax<'node'>[] = [];
  private readonly definitions = new Map<string, Definition>();
  private readonly functions = new Map<string, Syntax<'function'>>();
  private readonly aliases = new Map<string, Syntax<'alias'>>();
  private readonly registered = new Set<Expression>();
  private readonly triedFiles = new Set<string>();

  constructor(private readonly environment: Environment) {
    this.register(environment.mainCode, undefined);
  }

  private register(block: Block, moduleName: string | undefined, namespace = ''): void {
    for (const node of block) {
      if (node.kind === 'node') this.nodes.push(node);
      else if (node.kind === 'alias') this.keep(this.aliases, plainName(node.name), node);
      else if (node.kind === 'function') {
        checkParameters(node, false);
        this.keep(this.functions, plainName(node.name), node);
      } else if (node.kind === 'class' || node.kind === 'define') {
        const name = namespace + plainName(node.name);
        checkParameters(node, true);
        checkEffects(node.body, false);
        this.keep(this.definitions, name, { ...node, name, moduleName });
        if (node.kind === 'class') this.register(node.body, moduleName, `${name}::`);
      } else continue;
      this.registered.add(node);
    }
  }

  private keep<Entry extends { at: Position }>(table: Map<string, Entry>, name: string, entry: Entry): void {
    const earlier = table.get(name);
    if (earlier) {
      const cause = `'${name}' is already defined${describePlace(earlier.at)}; cannot redefine`;
      throw new DroverError(cause, { at: entry.at, remedy: 'Rename or remove one of the two.' });
    }
    table.set(name, entry);
  }

  /** A definition does nothing when it is reached, but it must stand where it was registered from. */
  checkPlacement(definition: Expression): Value {
    if (this.registered.has(definition)) return null;
    throw misplacedDefinition(definition.at);
  }

  private load(moduleName: string, ...segments: string[]): void {
    const folder = moduleName === 'environment' ? this.environment.root : this.environment.moduleFolder(moduleName);
    const path = folder && `${join(folder, ...segments)}.pp`;
    if (!path || this.triedFiles.has(path)) return;
    this.triedFiles.add(path);
    if (!isFile(path)) return;
    const block = this.environment.read(path, parseManifest);
    this.register(block, moduleName);
    const stray = block.find((node) => !this.registered.has(node));
    if (!stray) return;
    const remedy = 'Move it into a class, or into the main manifest.';
    throw new DroverError("A module's file may hold only definitions at its top level", { at: stray.at, remedy });
  }

  /** `a::b::c` is looked for in b/c.pp, b.pp and init.pp of the module `a`. */
  findDefinition(written: string): Definition | undefined {
    const name = plainName(written);
    if (!/^\w+(::\w+)*$/.test(name)) return undefined;
    const [moduleName = '', ...rest] = name.split('::');
    for (let count = rest.length; count >= 0 && !this.definitions.has(name); count--) {
      this.load(moduleName, 'manifests', ...(count > 0 ? rest.slice(0, count) : ['init']));
    }
    return this.definitions.get(name);
  }

  private findIn<Entry>(table: Map<string, Entry>, folder: string, written: string): Entry | undefined {
    const name = plainName(written);
    const [moduleName = '', ...rest] = name.split('::');
    if (!table.has(name) && rest.length > 0 && /^[\w:]+$/.test(name)) this.load(moduleName, folder, ...rest);
    return table.get(name);
  }

  findFunction(name: string): Syntax<'function'> | undefined {
    return this.findIn(this.functions, 'functions', name);
  }

  findAlias(name: string): Syntax<'alias'> | undefined {
    const own = this.findIn(this.aliases, 'types', name);
    if (own || !plainName(name).startsWith('stdlib::')) return own;
    return this.environment
      .remember('stdlib types', () => parseManifest(stdlibTypes, 'stdlib'))
      .filter((node) => node.kind === 'alias')
      .find((alias) => plainName(alias.name) === plainName(name));
  }

  classNamed(name: string, at?: Position): Source {
    const definition = this.findDefinition(name);
    if (definition?.kind === 'class') return definition;
    const [moduleName, ...rest] = plainName(name).split('::');
    const file = `${moduleName}/manifests/${rest.join('/') || 'init'}.pp`;
    const remedy = `Define it in the manifest, or in ${file} on the module path.`;
    throw new DroverError(`Could not find class ::${plainName(name)}`, { at, remedy });
  }

  /** The code of a defined type. Undefined for a type that has a schema. */
  resourceType(type: string): Source | undefined {
    const name = plainName(type);
    const definition = builtinTypes.has(type) ? this.definitions.get(name) : this.findDefinition(name);
    if (definition?.kind === 'define') return definition;
    if (this.schemaOf(type)) return undefined;
    const known = [...builtinTypes.keys()].map(plainName);
    const guess = closest(name, [...known, ...this.definitions.keys()]);
    const remedy = guess && guess !== name ? `Did you mean "${guess}"?` : 'Define it, or check the module path.';
    throw new DroverError(`Unknown resource type: '${name}'`, { remedy });
  }

  /** That of a type that Drover has built in, a module has in Ruby, or Puppet's agent comes with. */
  schemaOf(type: string): TypeSchema | undefined {
    if (builtinTypes.has(type)) return builtinTypes.get(type);
    const file = findRubyType(plainName(type), this.environment);
    return file ? schemaIn(file, this.environment) : coreTypes.get(type);
  }

  inherits(child: Source, ancestor: Source | undefined): boolean {
    const parent = child.parent === undefined ? undefined : this.classNamed(child.parent);
    return parent !== undefined && (parent === ancestor || this.inherits(parent, ancestor));
  }
}
