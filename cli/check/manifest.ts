import { basename, join } from 'node:path';
import type { Catalog, CatalogResource } from '../../shared/catalog/api.ts';
import { nativeFactNames } from '../../shared/catalog/apply/facts/common.ts';
import { sortOut } from '../../shared/catalog/apply/prepare.ts';
import { compilerOptions } from '../../shared/catalog/apply/source.ts';
import { NodeCompilation } from '../../shared/catalog/build/compilation.ts';
import { Resource } from '../../shared/catalog/build/resource.ts';
import { builtinTypes } from '../../shared/catalog/builtin-types.ts';
import { functions } from '../../shared/catalog/builtins/index.ts';
import { adviceFor } from '../../shared/catalog/compiler.ts';
import { Environment } from '../../shared/catalog/environment.ts';
import type { Expression, ResourceBody, Syntax } from '../../shared/catalog/language/ast.ts';
import { parseManifest, parseTemplate } from '../../shared/catalog/language/parser.ts';
import { publishedName } from '../../shared/catalog/published.ts';
import { findRubyFunction } from '../../shared/catalog/ruby/locate.ts';
import { DefinedFacts } from '../../shared/catalog/ruby-types/facts.ts';
import { capitalizeSegments, plainName } from '../../shared/catalog/values/text.ts';
import type { ManifestSource, ProgramOptions } from '../../shared/engine/api.ts';
import { DroverError, type Position } from '../../shared/utilities/diagnostic.ts';
import { pathsBelow } from '../../shared/utilities/files.ts';
import { settle } from '../../shared/utilities/suspend.ts';
import { everywhere, type Finding, type Subject, type Support } from './finding.ts';
import { constantOf, expressionsIn, factIn, namesIn } from './manifest-code.ts';
import { noteOf } from './tasks.ts';

// Without a host's facts nothing can be compiled. So this follows every branch of the code that the manifest reaches.

const includers = ['include', 'contain', 'require', 'hiera_include'];
const declarers = ['create_resources', 'ensure_resource', 'ensure_resources'];
const emptyCatalog: Catalog = {
  node: '',
  environment: '',
  resources: [],
  edges: [],
  classes: [],
  tags: [],
  exports: [],
  collectsExports: false,
};

class ManifestCheck {
  private readonly findings = new Map<string, Finding>();
  private readonly compilation: NodeCompilation;
  private readonly facts: DefinedFacts;
  private readonly nativeFacts: ReadonlySet<string>;
  private readonly published: readonly string[];
  /** Code that is reached, by whether only a branch leads there. */
  private readonly reached = { always: new Set<unknown>(), maybe: new Set<unknown>() };
  private isConditional = false;

  constructor(private readonly environment: Environment) {
    const { moduleFolders } = environment;
    this.compilation = new NodeCompilation(environment, { node: '', facts: new Map(), exported: [] }, () => {});
    this.facts = new DefinedFacts(moduleFolders);
    this.nativeFacts = nativeFactNames(moduleFolders);
    this.published = moduleFolders.filter(publishedName).map((folder) => `${environment.shown(folder)}/`);
  }

  async run(hasClassifier: boolean): Promise<Finding[]> {
    const advice = adviceFor(this.environment);
    if (advice) this.note({ at: undefined, kind: 'project', name: 'Puppetfile' }, 'unsupported', advice);
    this.reach(this.environment.mainCode);
    if (hasClassifier) await this.computed({ at: undefined, kind: 'include', name: "the ENC's classes" });
    const { always, maybe } = this.reached;
    for (const codes of [always, maybe]) {
      for (const code of codes) {
        if (codes === maybe && always.has(code)) continue;
        for (const [expression, isInBranch] of expressionsIn(code)) {
          this.isConditional = isInBranch || codes === maybe;
          await this.check(expression);
        }
      }
    }
    return [...this.findings.values()];
  }

  private reach(code: unknown): void {
    this.reached[this.isConditional ? 'maybe' : 'always'].add(code);
  }

  private note(subject: Subject, support: Support, note?: string): void {
    this.findings.set(JSON.stringify(subject), everywhere(subject, support, note));
  }

  private isPublished(at: Position | undefined): boolean {
    return this.published.some((folder) => at?.file.startsWith(folder));
  }

  /** Published modules have branches for other systems, and for modules that they can do without. */
  private fault(subject: Subject, error: DroverError): void {
    if (!this.isConditional || !this.isPublished(subject.at)) this.note(subject, 'unsupported', noteOf(error));
    else this.note(subject, 'unknown', `If a host takes this branch: ${error.message}`);
  }

  private async attempt(subject: Subject, work: () => unknown): Promise<void> {
    try {
      await settle(work);
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      this.fault({ ...subject, at: error.at ?? subject.at }, error);
    }
  }

  /** Hiera or an ENC usually chooses among the project's own classes, so all of those are read. */
  private async computed(subject: Subject): Promise<void> {
    this.note(subject, 'unknown', 'The name is computed.');
    if (subject.kind !== 'include' || this.isPublished(subject.at)) return;
    const own = this.environment.moduleFolders.filter((folder) => !publishedName(folder));
    for (const file of own.flatMap((folder) => pathsBelow(join(folder, 'manifests')))) {
      const read = () => this.reach(this.environment.read(file, parseManifest));
      if (file.endsWith('.pp')) await this.attempt({ ...subject, name: basename(file) }, read);
    }
  }

  private async check(expression: Expression): Promise<void> {
    const { at } = expression;
    const name = factIn(expression);
    const definer = name && !this.nativeFacts.has(name) ? this.facts.definerOf(name) : undefined;
    if (name && definer?.isLikely) this.note({ at, kind: 'fact', name }, 'hosted', definer.path);
    if (expression.kind === 'call') await this.checkCall(expression);
    if (expression.kind === 'class' && expression.parent) await this.include([expression.parent], at);
    if (expression.kind !== 'resource') return;
    const [type] = namesIn(expression.type) ?? [];
    if (!type || !/^class$/i.test(type)) return this.declare(type, expression.bodies, at);
    for (const { title } of expression.bodies) if (title.kind !== 'default') await this.include(namesIn(title), at);
  }

  private async include(names: readonly string[] | undefined, at: Position): Promise<void> {
    if (!names) return this.computed({ at, kind: 'include', name: 'include' });
    for (const name of names) {
      await this.attempt({ at, kind: 'class', name }, () => this.reach(this.compilation.library.classNamed(name)));
    }
  }

  private async checkCall({ name: written, args, at }: Syntax<'call'>): Promise<void> {
    const [name, { environment, compilation }] = [plainName(written), this];
    if (includers.includes(name)) {
      for (const argument of args) await this.include(name === 'hiera_include' ? undefined : namesIn(argument), at);
    }
    const [first] = namesIn(args[0]) ?? [];
    if (declarers.includes(name)) await this.declare(first?.replace(/^@+/, ''), [], at);
    if (first && (name === 'epp' || name === 'template')) {
      await this.attempt({ at, kind: 'template', name: first }, () => this.checkTemplate(name, first));
    }
    const subject = { at, kind: 'function', name } as const;
    await this.attempt(subject, () => {
      // An unknown function is refused before it would get its arguments, in the words of a run.
      if (!functions.has(name, compilation.top))
        functions.call({ name, scope: compilation.top, lambda: undefined, at }, []);
      if (functions.isBuiltIn(name)) return;
      const own = compilation.library.findFunction(name);
      if (own) this.reach(own);
      else if (findRubyFunction(name, environment)) this.note(subject, 'native', 'Ruby, on the controller');
    });
  }

  private checkTemplate(renderer: string, name: string): void {
    const path =
      this.environment.find('templates', renderer === 'epp' ? name.replace(/(\.epp)?$/, '.epp') : name) ??
      this.environment.find('templates', name);
    if (!path) throw new DroverError(`Could not find template '${name}'`);
    if (renderer === 'epp') this.reach(this.environment.read(path, parseTemplate));
  }

  private async declare(written: string | undefined, bodies: readonly ResourceBody[], at: Position): Promise<void> {
    if (written === undefined) return this.computed({ at, kind: 'resource', name: 'declaration' });
    const [type, { library }] = [capitalizeSegments(plainName(written)), this.compilation];
    if (type === 'Class') return this.include(undefined, at);
    const subject = { at, kind: 'resource', name: plainName(written) } as const;
    const attributes = bodies.flatMap((body) => body.attributes).filter(({ name }) => name !== '*');
    await this.attempt(subject, () => {
      const definition = library.resourceType(type);
      if (definition) this.reach(definition);
      const schema = definition ? undefined : library.schemaOf(type);
      const title = namesIn(bodies[0]?.title)?.[0] ?? '…';
      const sample = new Resource(type, title, {
        kind: 'builtin',
        definition,
        schema: schema && { ...schema, parseTitle: undefined },
      });
      for (const attribute of attributes) sample.checkParameterName(attribute.name, attribute.at);
      return definition || type === 'Stage' ? undefined : this.sortOut(subject, type, bodies);
    });
  }

  /** Asks the native code, with the values that are written out. Where some are computed, its complaints may be idle. */
  private async sortOut(subject: Subject, type: string, bodies: readonly ResourceBody[]): Promise<void> {
    const resources = (bodies.length > 0 ? bodies : [undefined]).map((body): CatalogResource => {
      const given = body?.attributes.filter(({ name }) => name !== '*') ?? [];
      const parameters = new Map(given.map(({ name, value }) => [name, constantOf(value) ?? null]));
      const title = namesIn(body?.title)?.[0] ?? '/…';
      return { type, title, kind: 'builtin', parameters, sensitive: [], tags: [], exported: false };
    });
    const { needRuby, refused } = await sortOut({ ...emptyCatalog, resources }, () => '');
    const [[need], isNativeType] = [needRuby.values(), builtinTypes.has(type)];
    const refusal = [...refused.values()].find(({ message }) => message.endsWith('is not supported.'));
    if (refusal) this.fault(subject, refusal);
    else if (need)
      this.note(
        subject,
        'hosted',
        isNativeType ? need.message.replace(/^.*?\]: (.*) is not supported/s, '$1 is not native') : undefined,
      );
    else this.note(subject, 'native');
  }
}

export function checkManifest(source: ManifestSource, options: ProgramOptions): Promise<Finding[]> {
  const environment = new Environment(compilerOptions(source, options, () => {}));
  return new ManifestCheck(environment).run(source.enc !== undefined);
}
