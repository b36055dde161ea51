import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { describeError } from '../utilities/diagnostic.ts';
import { listFolder, statIfPresent } from '../utilities/files.ts';
import { Suspension } from '../utilities/suspend.ts';
import type { ExternalPlugin, PluginKind, TemplateEnvironment } from './api.ts';
import { filters } from './filters/index.ts';
import { lookups } from './lookups/index.ts';
import { PythonHost } from './python/host.ts';
import { findPython } from './python/interpreter.ts';
import { tests } from './tests/index.ts';
import { TemplateError } from './undefined.ts';

interface PythonPluginOptions {
  readonly settings: Settings;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Playbook and role folders, which may hold `filter_plugins` and the like. More may be added as roles load. */
  readonly folders: readonly string[];
}

const builtins = { filter: filters, test: tests, lookup: lookups };

function pythonFiles(folder: string): string[] {
  if (!statIfPresent(folder)?.isDirectory()) return [];
  const names = listFolder(folder).filter((name) => name.endsWith('.py') && name !== '__init__.py');
  return names.map((name) => join(folder, name));
}

/** Spares starting Python to learn that the user has no `default` or `int` of their own. */
function mayDefine(kind: PluginKind, name: string, file: string): boolean {
  if (kind === 'lookup') return basename(file) === `${name}.py`;
  const word = name.replace(/\W/g, '\\$&');
  return new RegExp(`['"]${word}['"]\\s*(?::|\\]\\s*=)|def ${word}\\(|[(,]\\s*${word}=\\w+\\s*[,)]`).test(
    readFileSync(file, 'utf8'),
  );
}

class PythonPlugins {
  private readonly found = { filter: new Map(), test: new Map(), lookup: new Map() } satisfies Record<
    PluginKind,
    Findings
  >;
  private readonly files = new Map<PluginKind, string[]>();
  private folderCount = 0;
  private host: PythonHost | undefined;

  constructor(private readonly options: PythonPluginOptions) {}

  find(kind: PluginKind, name: string): ExternalPlugin | undefined {
    if (this.folderCount !== this.options.folders.length) this.rescan();
    const findings: Findings = this.found[kind];
    if (!findings.has(name)) findings.set(name, this.search(kind, name));
    const finding = findings.get(name);
    if (finding instanceof Suspension) throw finding;
    if (typeof finding !== 'string') return finding;
    throw new TemplateError(`The ${kind} plugin '${name}' cannot be used: ${finding}`);
  }

  private rescan(): void {
    this.folderCount = this.options.folders.length;
    this.files.clear();
    for (const findings of Object.values(this.found)) findings.clear();
  }

  private filesOf(kind: PluginKind): string[] {
    const { folders, settings } = this.options;
    const places = () =>
      new Set([...folders.map((folder) => join(folder, `${kind}_plugins`)), ...settings[`${kind}Plugins`]]);
    const files = this.files.get(kind) ?? [...places()].flatMap(pythonFiles);
    this.files.set(kind, files);
    return files;
  }

  private search(kind: PluginKind, name: string): Finding {
    const files = this.filesOf(kind);
    const isBuiltin = builtins[kind].has(name);
    const seemsDefined = files.some((file) => mayDefine(kind, name, file));
    if (isBuiltin && !seemsDefined) return undefined;
    const python = findPython(this.options.env);
    if (!python) {
      return seemsDefined || name.includes('.')
        ? 'it is written in Python, and this controller has no python3'
        : undefined;
    }
    const load = async (): Promise<PythonHost | undefined> => {
      const host = this.start(python);
      return (await host.request('find', [kind, name, files, isBuiltin])) ? host : undefined;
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
      return host.request('call', [kind, name, args, keywords], variables);
    };
  }

  private start(python: string): PythonHost {
    const { settings, env, folders } = this.options;
    const collections = [...folders.map((folder) => join(folder, 'collections')), ...settings.collectionsPath];
    const configured = settings.configFile ? { ...env, ANSIBLE_CONFIG: settings.configFile } : env;
    if (!this.host?.isRunning) this.host = new PythonHost(python, configured, collections);
    return this.host;
  }
}

/** The plugin, the search that is under way, or why it cannot be used. */
type Finding = ExternalPlugin | Suspension | string | undefined;
type Findings = Map<string, Finding>;

/** Finds the user's own filters, tests and lookups and those of installed collections. Python starts on first need. */
export function createPythonPlugins(options: PythonPluginOptions): Pick<TemplateEnvironment, 'findPlugin'> {
  const plugins = new PythonPlugins(options);
  return { findPlugin: (kind, name) => plugins.find(kind, name) };
}
