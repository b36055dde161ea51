import type { Position } from '../utilities/diagnostic.ts';
import type { LoadListener } from '../utilities/files.ts';
import type { Dict, Value } from '../values/value.ts';

/** The version that manifests are told they run under. */
export const puppetVersion = '7.23.0';

/** What `onMissingFact` hears when code goes through all of `$facts`. */
export const everyFact = '*';

/** A resource with its defaults and overrides applied. Plain data, storable by `encode`. */
export interface CatalogResource {
  /** Capitalised in each segment: `File`, `Web::Vhost`, `Class`, `Stage`, `Node`. */
  readonly type: string;
  /** A class's title is capitalised too (`Web::Tls`), apart from `main`. */
  readonly title: string;
  /** Only a `builtin` resource is applied. The others contain resources. */
  readonly kind: 'builtin' | 'class' | 'defined' | 'node' | 'stage';
  /**
   * As in Puppet's catalog JSON: no `undef` values, a reference is text such as `File[/etc/motd]`, and
   * chaining arrows have become `before` and `notify`. A relationship is one reference or a list, perhaps
   * nested. `name` and the namevar are left out when they equal the title. Binary data is a `Uint8Array`.
   */
  readonly parameters: ReadonlyMap<string, Value>;
  /** The parameters that hold a Sensitive value. It is unwrapped in `parameters`, and must never be shown. */
  readonly sensitive: readonly string[];
  /** Of those, the arrays and hashes with Sensitive parts, marked as Puppet's catalog JSON marks them. */
  readonly partlySensitive?: ReadonlyMap<string, Value> | undefined;
  /** The parameters that hold a regular expression, as rich data. In `parameters` it is text, with its slashes. */
  readonly withRegexps?: ReadonlyMap<string, Value> | undefined;
  /** The parameters that hold a Deferred, as rich data. Their entries in `parameters` are only for showing. */
  readonly deferred?: ReadonlyMap<string, Value> | undefined;
  /** In lower case, with those of its containers. */
  readonly tags: readonly string[];
  readonly exported: boolean;
  readonly at?: Position | undefined;
}

/** `source` contains `target`. Both are references such as `Class[Web]`. A class may have several containers. */
interface Containment {
  readonly source: string;
  readonly target: string;
}

export interface ExportedResource extends CatalogResource {
  /** The node that exported it. */
  readonly node: string;
}

export interface Catalog {
  readonly node: string;
  readonly environment: string;
  /** In manifest order, starting with `Stage[main]`. Unrealized virtual and uncollected exported ones are left out. */
  readonly resources: readonly CatalogResource[];
  readonly edges: readonly Containment[];
  readonly classes: readonly string[];
  readonly tags: readonly string[];
  /** What this node exports, whether or not it also collects it. */
  readonly exports: readonly ExportedResource[];
  /** True if a `<<| |>>` was evaluated, so that other nodes' exports may change this catalog. */
  readonly collectsExports: boolean;
}

export interface CompilerOptions {
  readonly onLoad?: LoadListener | undefined;
  /** A `.pp` file, or a folder of them. Like every path here, it may be relative to `cwd`. */
  readonly manifest: string;
  /** Folders of modules. By default those of `environment.conf`, or else `modules`, at the environment's root. */
  readonly modulepath?: readonly string[] | undefined;
  readonly hieraConfig?: string | undefined;
  /** A program that is given the node's name and prints YAML. */
  readonly enc?: string | undefined;
  readonly environment?: string | undefined;
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  warn(message: string): void;
}

/** The files that code can read. Paths are absolute. A method throws for a path that it must not answer for. */
export interface FileView {
  stat(path: string): { readonly kind: 'file' | 'folder'; readonly size: number } | undefined;
  read(path: string): Buffer;
  list(path: string): string[];
}

export interface HostView extends FileView {
  /** Runs shell source. */
  run(command: string, input: string): { readonly rc: number; readonly stdout: string; readonly stderr: string };
}

export interface CompileRequest {
  readonly node: string;
  /** Under Puppet's names. */
  readonly facts: Dict;
  /** The facts are Drover's, and so lack some of Facter's. */
  readonly areGathered?: boolean | undefined;
  /** Hears of each fact, or variable that could be one, that is read and not set. It may throw. */
  readonly onMissingFact?: ((name: string) => void) | undefined;
  /** The private keys that may open eyaml's values, in PEM. */
  readonly eyamlKeys?: readonly Uint8Array[] | undefined;
  /** Told of each value that is decrypted. */
  readonly noteSecret?: ((secret: string) => void) | undefined;
  /** Set for deferred calls, which see the host's files in place of the controller's. */
  readonly host?: HostView | undefined;
  /** Every stored export. The node's own are ignored, since it declares them afresh. */
  readonly exported: readonly ExportedResource[];
  /** Other nodes have yet to export, so a catalog that collects may refer to resources that it lacks. */
  readonly isDraft?: boolean | undefined;
}

/** Made by `createCompiler(options)` of compiler.ts. It parses each file once, for all hosts. */
export interface Compiler {
  /** A hash of the main manifest's text. */
  readonly fingerprint: string;
  /** The absolute folders that compiling and `findFile` read. */
  readonly folders: readonly string[];
  /** The modules of the node's environment, each once, in the order of the module path. */
  modulesOf(node: string): Promise<readonly string[]>;
  /** The file or folder behind `puppet:///modules/NAME/PATH`, if it exists. `environment` is the catalog's. */
  findFile(puppetUrl: string, environment?: string): string | undefined;
  /** Rejects with a `DroverError` if the code is at fault. */
  compile(request: CompileRequest): Promise<Catalog>;
  /** The catalog with its deferred calls made. They see the request's facts. Each attempt takes a new view of the host. */
  resolveDeferred(catalog: Catalog, request: CompileRequest, viewHost: () => HostView): Promise<Catalog>;
}
