import { basename } from 'node:path';
import { shortPluginName } from '../../config/option.ts';
import { pluginFiles } from '../../config/plugin-files.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import type { Dict } from '../../values/value.ts';
import type { InventoryRequest, Source } from '../formats/source.ts';
import type { InventoryPlugins, Reading } from './read-source.ts';

type PluginReader = (source: Source, options: Dict) => Promise<void>;

const ec2Plugin = async () => (await import('../formats/ec2.ts')).readEc2;
/** The native ones. */
export const inventoryPlugins = new Map<string, () => Promise<PluginReader>>([
  ['constructed', async () => (await import('../formats/constructed.ts')).readConstructed],
  ['aws_ec2', ec2Plugin],
  ['amazon.aws.aws_ec2', ec2Plugin],
]);

const formats = ['host_list', 'advanced_host_list', 'script', 'auto', 'yaml', 'ini', 'toml'];
const native = [...formats, ...inventoryPlugins.keys()];

export const isNativeInventoryPlugin = (name: string): boolean => native.includes(shortPluginName(name));

/** Chooses the sources that a Python inventory plugin reads. Python starts only when one is asked. */
export class PythonSources {
  private plugins: InventoryPlugins | undefined;
  /** The sources that have named their plugin. */
  private readonly named = new Set<Source>();

  constructor(private readonly request: InventoryRequest) {}

  /** Whether the plugin is one of the project's own, and not of a collection. */
  isProjects(name: string): boolean {
    const { pluginFolders = [], settings } = this.request;
    return pluginFiles('inventory', pluginFolders, settings).some((file) => basename(file) === `${name}.py`);
  }

  private async read(source: Source, name: string): Promise<Reading> {
    this.plugins ??= new (await import('./read-source.ts')).InventoryPlugins();
    return this.plugins.read(source, name);
  }

  /** For a file that names its plugin. */
  async readWith(source: Source, name: string, at: Position | undefined): Promise<void> {
    this.named.add(source);
    const reading = await this.read(source, name);
    if (reading.outcome === 'failed') throw new ParseError(reading.cause, { at });
    if (reading.outcome === 'declined') {
      const remedy = "Check the file's name against the plugin's documentation.";
      throw new ParseError(`The inventory plugin "${name}" does not accept this file`, { at, remedy });
    }
    if (reading.outcome === 'missing') {
      const remedy = 'Check the spelling, or install the collection that provides it.';
      throw new ParseError(`The inventory plugin "${name}" was not found`, { at, remedy });
    }
  }

  private get enabled(): string[] {
    return this.request.settings.inventoryPlugins.filter((name) => !isNativeInventoryPlugin(name));
  }

  /** Whether one of these plugins has read the source. `failures` gets the causes of those that tried in vain. */
  async offer(source: Source, names = this.enabled, failures: string[] = []): Promise<boolean> {
    for (const name of names) {
      const reading = await this.read(source, name);
      if (reading.outcome === 'read') return true;
      if (reading.outcome === 'failed') failures.push(reading.cause);
    }
    return false;
  }

  /** The project's plugins that `enable_plugins` lists before the usual formats go first, and all others after those. */
  async readInTurn(source: Source, readNatively: () => Promise<void>): Promise<void> {
    const { enabled } = this;
    if (enabled.length === 0) return readNatively();
    const listed = this.request.settings.inventoryPlugins.map(shortPluginName);
    const leading = listed.filter((name) => !['host_list', 'advanced_host_list', 'script', 'auto'].includes(name));
    const firstFormat = leading.findIndex((name) => formats.includes(name));
    const early = leading.slice(0, firstFormat < 0 ? undefined : firstFormat).filter((name) => this.isProjects(name));
    const failures: string[] = [];
    if (await this.offer(source, early, failures)) return;
    try {
      await readNatively();
    } catch (error) {
      if (!(error instanceof DroverError) || this.named.has(source)) throw error;
      const late = enabled.filter((name) => !early.includes(name));
      if (!(await this.offer(source, late, failures)))
        throw failures.length > 0 ? new ParseError(failures.join(' ')) : error;
    }
  }

  close(): void {
    this.plugins?.close();
  }
}
