import { dirname, extname, join } from 'node:path';
import { expandPath, shortPluginName } from '../config/option.ts';
import { dataExtensions } from '../formats/loader.ts';
import { DroverError, ParseError } from '../utilities/diagnostic.ts';
import { isExecutable, listFolder, readSourceFile, statIfPresent } from '../utilities/files.ts';
import { looksLikeProgram } from '../utilities/program.ts';
import { positionOf } from '../values/positions.ts';
import { compilePattern } from '../values/regex.ts';
import { type Dict, isDict } from '../values/value.ts';
import { expandRanges, parseAddress } from './addresses.ts';
import type { InventoryData } from './data.ts';
import { readIni } from './formats/ini.ts';
import { readScript } from './formats/script.ts';
import { addSourceHost, type InventoryRequest, type Source } from './formats/source.ts';
import { readTree } from './formats/tree.ts';
import { InventoryGraph } from './graph.ts';
import { inventoryPlugins, PythonSources } from './plugins/sources.ts';

export type { Ec2Service, InventoryRequest } from './formats/source.ts';

function requireEnabled({ settings }: Source, ...names: string[]): void {
  const lastPart = (name: string) => name.split('.').at(-1);
  if (settings.inventoryPlugins.some((enabled) => names.map(lastPart).includes(lastPart(enabled)))) return;
  throw new ParseError(`The inventory plugin "${names[0]}" is not enabled`, { remedy: 'Add it to enable_plugins.' });
}

function readHostList(source: Source): void {
  requireEnabled(source, 'host_list', 'advanced_host_list');
  for (const entry of source.path.split(',').map((each) => each.trim())) {
    if (entry === '') continue;
    const address = parseAddress(entry);
    const name = address?.host ?? entry;
    const allowsRanges = source.settings.inventoryPlugins.map(shortPluginName).includes('advanced_host_list');
    for (const host of allowsRanges ? expandRanges(name) : [name]) addSourceHost(source, host, address?.port);
  }
}

async function readPlugin(source: Source, name: string, options: Dict, python: PythonSources): Promise<void> {
  requireEnabled(source, name, 'auto');
  const load = inventoryPlugins.get(shortPluginName(name));
  if (!load || python.isProjects(name)) return python.readWith(source, name, positionOf(options, 'plugin'));
  await (await load())(source, options);
}

/** Ansible tries YAML and then INI. Telling them apart first lets a fault be reported in the right language. */
function isYaml(path: string, text: string): boolean {
  const extension = extname(path).toLowerCase();
  if (extension !== '' && !dataExtensions.includes(extension)) return false;
  const firstLine = /^[ \t]*([^\s#;].*)/m.exec(text)?.[1] ?? '';
  return (
    /^(---|%YAML|```|\/\/|[{"']|- |[^\s=]+[ \t]*:(\s|$))/.test(firstLine) || (extension !== '' && firstLine === '[')
  );
}

async function readFile(source: Source, python: PythonSources): Promise<void> {
  const { path, loader } = source;
  // A pipe, such as /dev/stdin, can be read only once.
  if (statIfPresent(path)?.isFile() && looksLikeProgram(readSourceFile(path))) {
    if (!isExecutable(path))
      throw new ParseError('This inventory script is not executable', { remedy: 'Run "chmod +x" on it.' });
    requireEnabled(source, 'script');
    return readScript(source);
  }
  const text = loader.readText(path);
  if (extname(path).toLowerCase() === '.toml') {
    requireEnabled(source, 'toml');
    return (await import('./formats/toml.ts')).readToml(source, text);
  }
  if (!isYaml(path, text)) {
    requireEnabled(source, 'ini');
    return readIni(source, text);
  }
  const content = loader.parse(text, path);
  const plugin = isDict(content) ? content.get('plugin') : undefined;
  if (isDict(content) && typeof plugin === 'string') return readPlugin(source, plugin, content, python);
  requireEnabled(source, 'yaml');
  readTree(source, content);
}

function filesIn(path: string, request: InventoryRequest): string[] {
  const stats = statIfPresent(path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const { inventoryIgnoreExtensions, inventoryIgnorePatterns } = request.settings;
  const isIgnored = (name: string) =>
    /^\.|^(host_vars|group_vars|vars_plugins)$/.test(name) ||
    inventoryIgnoreExtensions.some((ending) => name.endsWith(ending)) ||
    inventoryIgnorePatterns.some((pattern) => compilePattern(pattern).search(name));
  return listFolder(path).flatMap((name) => (isIgnored(name) ? [] : filesIn(join(path, name), request)));
}

function reportMissing(path: string, { settings, warn }: InventoryRequest): void {
  const message = `Unable to parse ${path} as an inventory source: it is missing or holds no inventory file`;
  if (settings.anyUnparsedIsFailed) throw new DroverError(message);
  if (path !== '/etc/ansible/hosts') warn(message);
}

/** Reads files, folders, scripts and host lists in order. A source that exists is read whole, or it is an error. */
export async function resolveInventory(request: InventoryRequest): Promise<InventoryData> {
  const python = new PythonSources(request);
  try {
    return await readSources(request, python);
  } finally {
    python.close();
  }
}

async function readSources(request: InventoryRequest, python: PythonSources): Promise<InventoryData> {
  const { settings, warn } = request;
  const graph = new InventoryGraph(settings, warn);
  const sources: string[] = [];
  const folders: string[] = [];
  let isAnyRead = false;
  for (const written of request.sources.filter(Boolean)) {
    const path = expandPath(written, request.cwd, request.env);
    const stats = statIfPresent(path);
    if (!stats && written.includes(',')) {
      sources.push(written);
      const list = { ...request, path: written, graph, folders };
      await python.readInTurn(list, async () => readHostList(list));
      isAnyRead = true;
      continue;
    }
    sources.push(path);
    folders.push(stats?.isDirectory() ? path : dirname(path));
    const files = filesIn(path, request);
    if (!stats && (await python.offer({ ...request, path, graph, folders }))) isAnyRead = true;
    else if (files.length === 0) reportMissing(path, request);
    for (const file of files) {
      const source = { ...request, path: file, graph, folders };
      graph.file = file;
      await python
        .readInTurn(source, () => readFile(source, python))
        .catch((error: unknown) => {
          if (error instanceof DroverError && !error.at && !error.message.includes(file))
            error.message = `${file}: ${error.message}`;
          throw error;
        });
      isAnyRead = true;
    }
  }
  if (!isAnyRead && settings.unparsedIsFailed)
    throw new DroverError('No inventory was parsed', { remedy: 'Name one with -i.' });
  if (!isAnyRead && settings.unparsedWarning) warn('No inventory was parsed, only implicit localhost is available');
  graph.reconcile();
  return graph.toData(sources, folders);
}
