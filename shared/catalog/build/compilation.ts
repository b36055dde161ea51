import { cached } from '../../utilities/cache.ts';
import { DroverError, formatPosition, type Position } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict, Value } from '../../values/value.ts';
import { type CompileRequest, type ExportedResource, puppetVersion } from '../api.ts';
import { functions } from '../builtins/index.ts';
import type { Classification } from '../enc.ts';
import type { Environment } from '../environment.ts';
import { evaluate, evaluateBlock } from '../evaluate/evaluator.ts';
import { evaluateType } from '../evaluate/routines.ts';
import { type Compilation, Scope } from '../evaluate/scope.ts';
import { Hiera } from '../hiera/lookup.ts';
import { Library } from '../library.ts';
import { compileLimits } from '../limits.ts';
import { nodeSettings } from '../settings.ts';
import { plainName, toText } from '../values/text.ts';
import { Alias, coreType, type DataType, Reference } from '../values/types.ts';
import type { Collector } from './collector.ts';
import { addClass, ensureClass, evaluateContainer, settingsFrom } from './declare.ts';
import { Draft } from './draft.ts';
import { tellingOfMisses, warningOfLacks } from './lacking-facts.ts';
import { matchNode } from './nodes.ts';
import type { Relationship } from './relationships.ts';
import { Container, Resource, type Source } from './resource.ts';

function trustedFacts(node: string): Dict {
  const [hostname = node, ...domain] = node.split('.');
  return toDict({
    authenticated: 'local',
    certname: node,
    extensions: {},
    hostname,
    domain: domain.join('.') || null,
    external: {},
  });
}

export class NodeCompilation implements Compilation {
  readonly evaluate = evaluate;
  readonly evaluateBlock = evaluateBlock;
  readonly functions = functions;
  readonly library: Library;
  readonly hiera: Hiera;
  readonly catalog: Draft;
  readonly top: Scope;
  readonly classes = ['settings'];
  readonly classScopes = new Map<string, Scope>();
  readonly declaringScopes = new Map<Resource, Scope>();
  readonly collectors: Collector[] = [];
  readonly relationships: Relationship[] = [];
  readonly othersExports: readonly ExportedResource[];
  readonly imported = new Map<ExportedResource, Resource>();
  unrealized: { reference: Reference; at: Position }[] = [];
  private readonly types = new Map<string, DataType>();
  private depth = 0;

  constructor(
    readonly environment: Environment,
    readonly request: CompileRequest,
    private readonly report: (message: string) => void,
  ) {
    this.library = new Library(environment);
    this.hiera = new Hiera(environment);
    this.catalog = new Draft({
      inherits: (child, ancestor) => this.library.inherits(child, ancestor),
      warn: (message, at) => this.warn(message, at),
    });
    this.othersExports = request.exported.filter(({ node }) => node !== request.node);
    const stage = new Resource('Stage', 'main', { kind: 'stage' });
    this.catalog.add(stage);
    const settings = this.openBuiltinClass('Settings', 'settings', stage);
    settings.container.resource.addTags(['settings']);
    this.catalog.tags.add('settings');
    for (const [name, value] of [...environment.settings, ...nodeSettings(request)])
      settings.variables.set(name, value);
    this.top = this.openBuiltinClass('main', '', stage);
  }

  private openBuiltinClass(title: string, name: string, stage: Resource): Scope {
    const resource = new Resource('Class', title, { kind: 'class' });
    this.catalog.add(resource);
    this.catalog.contain(stage, resource);
    const at = { file: '', line: 1, column: 1 };
    const source: Source = { name, moduleName: undefined, parameters: [], body: [], at };
    const scope = new Scope(this, new Container(resource, source, undefined));
    this.classScopes.set(name, scope);
    return scope;
  }

  warn(message: string, at?: Position): void {
    this.report(at ? `${formatPosition(at)}: ${message}` : message);
  }

  nested<Result>(run: () => Result): Result {
    if (this.depth >= compileLimits.callDepth) {
      throw new DroverError(`Functions, lambdas and classes are nested more than ${compileLimits.callDepth} deep`, {
        remedy: 'Look for code that calls or inherits from itself without end.',
      });
    }
    this.depth++;
    try {
      return run();
    } finally {
      this.depth--;
    }
  }

  typeNamed(written: string): DataType {
    return cached(this.types, written, () => coreType(written) ?? this.loadType(written));
  }

  private loadType(written: string): DataType {
    const alias = this.library.findAlias(written);
    if (alias) return new Alias(alias.name, () => evaluateType(alias.type, this.top));
    const reference = new Reference(written);
    if (!['class', 'resource', 'node'].includes(plainName(written))) this.library.resourceType(reference.name);
    return reference;
  }

  run(classification: Classification): void {
    this.setTopVariables(classification.parameters);
    evaluateBlock(this.environment.mainCode, this.top);
    const scope = this.evaluateNode() ?? this.top;
    const classes = [...classification.classes];
    for (const [name, parameters] of classes.filter(([, given]) => given.size > 0)) {
      addClass(this.library.classNamed(name), settingsFrom(parameters, scope, undefined), scope, undefined);
    }
    for (const [name] of classes) ensureClass(name, scope);
    this.collectAndExpand();
  }

  setTopVariables(parameters: Dict): void {
    const { node, facts: given, areGathered, onMissingFact } = this.request;
    const { name: environment } = this.environment;
    const all: Dict = new Map([...given, ['clientcert', node]]);
    const warning = areGathered ? warningOfLacks(all, (message) => this.warn(message)) : all;
    const facts = onMissingFact ? tellingOfMisses(warning, onMissingFact) : warning;
    const serverFacts = toDict({ serverversion: puppetVersion, environment });
    const own = toDict({ environment, facts, trusted: trustedFacts(node), server_facts: serverFacts });
    const layers: Iterable<[Value, Value]>[] = [facts, serverFacts, parameters, own];
    for (const layer of [...layers, toDict({ title: 'main', name: 'main', module_name: '' })]) {
      for (const [name, value] of layer) this.top.variables.set(toText(name), value);
    }
  }

  private evaluateNode(): Scope | undefined {
    const match = matchNode(this.library.nodes, this.request.node);
    if (!match) return undefined;
    const { definition, captures } = match;
    const resource = this.top.newResource('Node', definition.name, { kind: 'node', definition });
    this.catalog.add(resource);
    this.catalog.contain(this.top.container.resource, resource);
    return evaluateContainer(resource, this, captures);
  }

  private realize(): void {
    this.unrealized = this.unrealized.filter(({ reference }) => {
      const resource = this.catalog.find(reference);
      if (resource) resource.isVirtual = false;
      return !resource;
    });
  }

  /** Collects and evaluates defined types in turn, until neither finds anything new. */
  private collectAndExpand(): void {
    let waiting: Resource[] = [];
    for (let round = 0; round <= compileLimits.rounds; round++) {
      this.realize();
      const hasCollected = this.collectors.filter((collector) => collector.collect()).length > 0;
      waiting = this.catalog.resources.filter((r) => r.origin.definition && !r.isEvaluated && !r.isVirtual);
      if (!hasCollected && waiting.length === 0) return;
      for (const resource of waiting) evaluateContainer(resource, this);
    }
    throw new DroverError(`Defined types and collectors looped more than ${compileLimits.rounds} times`, {
      at: waiting[0]?.origin.at,
      remedy: 'Look for a defined type that declares itself without end.',
    });
  }
}
