import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { pluginFiles } from '../config/plugin-files.ts';
import type { Vault } from '../formats/vault.ts';
import type { Answerer } from '../python/api.ts';
import { exchangeAnswers } from '../python/exchange.ts';
import type { PythonHost } from '../python/host.ts';
import { lacksPython } from '../python/runtime.ts';
import type { Sidecar } from '../python/sidecar.ts';
import { cached } from '../utilities/cache.ts';
import { Semaphore } from '../utilities/concurrency.ts';
import { describeError } from '../utilities/diagnostic.ts';
import { Suspension } from '../utilities/suspend.ts';
import type { Value } from '../values/value.ts';
import type { ExternalPlugin, PluginKind, TemplateEnvironment } from './api.ts';
import { filters } from './filters/index.ts';
import { lookups } from './lookups/index.ts';
import { templatingProgram } from './python/source.ts';
import { handedOverLookups } from './runtime/written-variables.ts';
import { tests } from './tests/index.ts';
import { TemplateError } from './undefined.ts';

export const builtins = { filter: filters, test: tests, lookup: lookups };

/** Spares starting Python to learn that the user has no `default` or `int` of their own. */
export function mayDefine(kind: PluginKind, name: string, file: string): boolean {
  if (kind === 'lookup') return basename(file) === `${name}.py`;
  const word = name.replace(/\W/g, '\\$&');
  return new RegExp(`['"]${word}['"]\\s*(?::|\\]\\s*=)|def ${word}\\(|[(,]\\s*${word}=\\w+\\s*[,)]`).test(
    readFileSync(file, 'utf8'),
  );
}

/** While a call waits for an answer, later ones run on top of it in Python's stack, which has room for only a few. */
const mostCallsAtOnce = 4;

/** What `find` in drover_templating.py tells of a plugin. */
type Traits = [acceptsUndefined: boolean, readsContext: boolean];

class PythonPlugins {
  private readonly found = { filter: new Map(), test: new Map(), lookup: new Map() } satisfies Record<
    PluginKind,
    Findings
  >;
  private readonly files = new Map<PluginKind, string[]>();
  private folderCount = 0;

  private readonly turns = new Semaphore(mostCallsAtOnce);
  private readonly taskNumbers = new WeakMap<object, bigint>();
  private taskCount = 0n;

  constructor(
    private readonly sidecar: Sidecar,
    private readonly vault: Pick<Vault, 'decrypt'>,
  ) {}

  find(kind: PluginKind, name: string): ExternalPlugin | undefined {
    if (this.folderCount !== this.sidecar.options.folders.length) this.rescan();
    const findings: Findings = this.found[kind];
    if (!findings.has(name)) findings.set(name, this.search(kind, name));
    const finding = findings.get(name);
    if (finding instanceof Suspension) throw finding;
    if (typeof finding !== 'string') return finding;
    throw new TemplateError(`The ${kind} plugin '${name}' cannot be used: ${finding}`);
  }

  private rescan(): void {
    this.folderCount = this.sidecar.options.folders.length;
    this.files.clear();
    for (const findings of Object.values(this.found)) findings.clear();
  }

  private filesOf(kind: PluginKind): string[] {
    const { folders, settings } = this.sidecar.options;
    return cached(this.files, kind, () => pluginFiles(kind, folders, settings));
  }

  private search(kind: PluginKind, name: string): Finding {
    const files = this.filesOf(kind);
    const isBuiltin = builtins[kind].has(name);
    const seemsDefined = files.some((file) => mayDefine(kind, name, file));
    if (isBuiltin && !seemsDefined) return undefined;
    const python = this.sidecar.runtime;
    if (!python) {
      return seemsDefined || name.includes('.') ? `it ${lacksPython()}` : undefined;
    }
    const load = async (): Promise<Loaded | undefined> => {
      const host = this.sidecar.shared(python);
      const project = { folders: this.sidecar.options.folders, lookups: handedOverLookups };
      const traits = await host.call(templatingProgram, 'find', [kind, name, files, isBuiltin, project], () => null);
      return traits ? { host, traits: traits as Traits } : undefined;
    };
    const finding = load().then((loaded) => loaded && this.pluginOf(kind, name, loaded, load), describeError);
    return new Suspension(finding.then((settled) => this.found[kind].set(name, settled)));
  }

  /** A plugin that ends Python fails its own task only: the next call starts another. */
  private pluginOf(
    kind: PluginKind,
    name: string,
    first: Loaded,
    load: () => Promise<Loaded | undefined>,
  ): ExternalPlugin {
    let { host } = first;
    const [acceptsUndefined, readsContext] = first.traits;
    const call: ExternalPlugin['call'] = async (args, keywords, assigned, { environment, answers }) => {
      if (!host.isRunning) host = (await load())?.host ?? host;
      const { searchPath, warn } = environment;
      const task = cached(this.taskNumbers, environment.task ?? environment, () => this.taskCount++);
      const all: Record<string, (...args: Value[]) => Value | Promise<Value>> = {
        ...exchangeAnswers(this.vault, warn),
        ...answers,
      };
      const answer: Answerer = (question, given) => all[question]?.(...given) ?? null;
      return host.call(templatingProgram, 'call', [kind, name, args, keywords, { assigned, searchPath, task }], answer);
    };
    return {
      acceptsUndefined,
      readsContext,
      call: (...given) => (given[3].isNested ? call(...given) : this.turns.run(() => call(...given))),
    };
  }
}

interface Loaded {
  readonly host: PythonHost;
  readonly traits: Traits;
}

/** The plugin, the search that is under way, or why it cannot be used. */
type Finding = ExternalPlugin | Suspension | string | undefined;
type Findings = Map<string, Finding>;

/** Finds the user's own filters, tests and lookups and those of installed collections. Python starts on first need. */
export function createPythonPlugins(
  sidecar: Sidecar,
  vault: Pick<Vault, 'decrypt'>,
): Pick<TemplateEnvironment, 'findPlugin'> {
  const plugins = new PythonPlugins(sidecar, vault);
  return { findPlugin: (kind, name) => plugins.find(kind, name) };
}
