import type { ReachHost } from '../../engine/coded-program.ts';
import { parseJson } from '../../formats/json.ts';
import { memoized, once } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { LoadListener } from '../../utilities/files.ts';
import { type Dict, isDict } from '../../values/value.ts';
import { type Catalog, type CompileRequest, type Compiler, everyFact } from '../api.ts';
import { DefinedFacts, factsOfRuby } from '../ruby-types/facts.ts';
import { nativeFactNames } from './facts/common.ts';
import type { HostFacts } from './facts/host-facts.ts';
import { hostViews } from './host-view.ts';
import { installAdvice } from './hosted/api.ts';
import type { PuppetServer } from './hosted/server.ts';
import { flattened } from './parameters.ts';

/** What all nodes with the same modules share. */
export const modulesRuby = (onLoad: LoadListener | undefined) =>
  memoized((folders: readonly string[]) => ({
    defined: new DefinedFacts(folders),
    native: once(() => nativeFactNames(folders)),
    code: once(async () => {
      const { packCode } = await import('./hosted/pack.ts');
      return once(() => packCode(folders, onLoad));
    }),
  }));

interface Node {
  readonly name: string;
  readonly reach: ReachHost;
  readonly facts: HostFacts;
  readonly secrets: Pick<CompileRequest, 'eyamlKeys' | 'noteSecret'>;
  readonly modules: ReturnType<ReturnType<typeof modulesRuby>>;
}

/** Compiles for one host. Its modules' Ruby facts take seconds, so they are run only once the manifest reads one. */
export class NodeCompiler {
  constructor(
    private readonly compiler: Compiler,
    private readonly node: Node,
    /** The reply of `host/facts.rb`, or nothing from a host without Puppet's libraries. Undefined until it is asked. */
    public rubyFacts?: string,
  ) {}

  /** Undefined if the host lacks Puppet's libraries. */
  readonly server = once(async (): Promise<PuppetServer | undefined> => {
    const { reach, facts, modules } = this.node;
    const { PuppetServer } = await import('./hosted/server.ts');
    return PuppetServer.on(reach, { facts: facts.others, code: await modules.code() });
  });

  private get resolved(): { values: Dict; errors: string[] } {
    const reply = this.rubyFacts ? parseJson(this.rubyFacts) : null;
    const [values, errors] = ['values', 'errors'].map((field) => (isDict(reply) ? reply.get(field) : undefined));
    return { values: isDict(values) ? values : new Map(), errors: flattened(errors).map(String) };
  }

  private checkListing(): void {
    const { defined, native } = this.node.modules;
    const lacking = defined.named.filter((name) => !native().has(name) && !this.node.facts.others.has(name));
    if (this.rubyFacts || lacking.length === 0) return;
    if (this.rubyFacts === undefined) throw new UnresolvedFact('Listing the facts needs Ruby.');
    this.node.reach().warn(`Without Puppet's libraries on the host, a listing of $facts lacks: ${lacking.join(', ')}.`);
  }

  /** Throws unless the fact is undef to Puppet too. */
  private checkMissing(name: string, errors: readonly string[]): void {
    const { defined, native } = this.node.modules;
    if (factsOfRuby.includes(name) && this.rubyFacts === undefined) throw new UnresolvedFact(`${name} needs Ruby.`);
    const definer = defined.definerOf(name);
    if (!definer || native().has(name)) return;
    const { path, isLikely } = definer;
    const error = errors.find((text) => text.includes(`'${name}'`) || (isLikely && text.includes(path)));
    const instead = `Or give ${name} in the variable puppet_facts.`;
    if (error)
      throw new DroverError(`The fact ${name} has failed on the host: ${error}`, {
        remedy: `Mend ${path}. ${instead}`,
      });
    if (this.rubyFacts) return;
    if (this.rubyFacts === undefined || isLikely) {
      throw new UnresolvedFact(`The fact ${name} is defined in Ruby, by ${path}.`, {
        remedy: `${installAdvice} ${instead}`,
      });
    }
    this.node.reach().warn(`The fact ${name} is undef, but ${path} computes its facts' names, and cannot run here.`);
  }

  compile(request: Pick<CompileRequest, 'exported' | 'isDraft'>): Promise<Catalog> {
    return this.withFacts((known) => this.compiler.compile({ ...request, ...known }));
  }

  /** As in Puppet 7, all deferred calls are made before anything is applied. */
  async resolveDeferred(catalog: Catalog, isNoop: boolean): Promise<Catalog> {
    if (!catalog.resources.some(({ deferred }) => deferred)) return catalog;
    const views = hostViews(this.node.reach({ noLog: true }).target, isNoop);
    return this.withFacts((known) => this.compiler.resolveDeferred(catalog, { ...known, exported: [] }, views));
  }

  private async withFacts(work: (known: Omit<CompileRequest, 'exported'>) => Promise<Catalog>): Promise<Catalog> {
    const { name: node, facts: given, modules, secrets } = this.node;
    const { values, errors } = this.resolved;
    const outweighed = this.rubyFacts ? [] : modules.defined.weighted.filter((name) => !modules.native().has(name));
    const core = [...given.core].filter(([name]) => !outweighed.includes(String(name)));
    const facts = new Map([...core, ...values, ...given.others]);
    let needsRuby = false;
    const onMissingFact = (name: string) => {
      try {
        if (name === everyFact) this.checkListing();
        else this.checkMissing(name, errors);
      } catch (error) {
        needsRuby ||= error instanceof UnresolvedFact && this.rubyFacts === undefined;
        throw error;
      }
    };
    // A Ruby function may rescue the error, so the compilation's own end does not tell.
    const compiling = work({ ...secrets, node, facts, areGathered: true, onMissingFact });
    await Promise.allSettled([compiling]);
    if (!needsRuby) return compiling;
    this.rubyFacts = (await (await this.server())?.start('facts')) ?? '';
    return this.withFacts(work);
  }
}

class UnresolvedFact extends DroverError {}
