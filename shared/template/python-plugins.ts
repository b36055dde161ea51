import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Answerer } from '../python/api.ts';
import type { PythonHost } from '../python/host.ts';
import { lacksPython } from '../python/runtime.ts';
import type { Sidecar } from '../python/sidecar.ts';
import { describeError } from '../utilities/diagnostic.ts';
import { pythonPluginsIn, withSubfolders } from '../utilities/files.ts';
import { Suspension, settle } from '../utilities/suspend.ts';
import type { Dict } from '../values/value.ts';
import type { ExternalPlugin, PluginKind, TemplateEnvironment } from './api.ts';
import { filters } from './filters/index.ts';
import { lookups } from './lookups/index.ts';
import { templatingProgram } from './python/source.ts';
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

/** A variable is given in a list, which is empty if there is no such variable. */
const answerFrom =
  (variables: () => Dict): Answerer =>
  (question, [name = null]) =>
    settle(() => {
      if (question === 'names') return [...variables().keys()];
      const value = variables().get(name);
      return value === undefined ? [] : [value];
    });

class PythonPlugins {
  private readonly found = { filter: new Map(), test: new Map(), lookup: new Map() } satisfies Record<
    PluginKind,
    Findings
  >;
  private readonly files = new Map<PluginKind, string[]>();
  private folderCount = 0;

  constructor(private readonly sidecar: Sidecar) {}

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
    const places = () =>
      new Set([
        ...folders.map((folder) => join(folder, `${kind}_plugins`)),
        ...withSubfolders(settings[`${kind}Plugins`]),
      ]);
    const files = this.files.get(kind) ?? [...places()].flatMap(pythonPluginsIn);
    this.files.set(kind, files);
    return files;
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
    const load = async (): Promise<PythonHost | undefined> => {
      const host = this.sidecar.shared(python);
      return (await host.call(templatingProgram, 'find', [kind, name, files, isBuiltin])) ? host : undefined;
    };
    const finding = load().then((host) => host && this.caller(kind, name, host, load), describeError);
    return new Suspension(finding.then((settled) => this.found[kind].set(name, settled)));
  }

  /** A plugin that ends Python fails its own task only: the next call starts another. */
  private caller(
    kind: PluginKind,
    name: string,
    first: PythonHost,
    load: () => Promise<PythonHost | undefined>,
  ): ExternalPlugin {
    let host = first;
    return async (args, keywords, variables) => {
      if (!host.isRunning) host = (await load()) ?? host;
      return host.call(templatingProgram, 'call', [kind, name, args, keywords], answerFrom(variables));
    };
  }
}

/** The plugin, the search that is under way, or why it cannot be used. */
type Finding = ExternalPlugin | Suspension | string | undefined;
type Findings = Map<string, Finding>;

/** Finds the user's own filters, tests and lookups and those of installed collections. Python starts on first need. */
export function createPythonPlugins(sidecar: Sidecar): Pick<TemplateEnvironment, 'findPlugin'> {
  const plugins = new PythonPlugins(sidecar);
  return { findPlugin: (kind, name) => plugins.find(kind, name) };
}
