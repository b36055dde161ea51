import { join } from 'node:path';
import { shortPluginName } from '../../config/option.ts';
import { pluginFiles } from '../../config/plugin-files.ts';
import { cached } from '../../utilities/cache.ts';
import { DroverError, describeError, ParseError } from '../../utilities/diagnostic.ts';
import { pythonPluginsIn } from '../../utilities/files.ts';
import { type Dict, isDict, listOrEmpty, type Value } from '../../values/value.ts';
import type { InventoryGraph } from '../graph.ts';
import type { InventoryInterpreter, PluginPlace } from './interpreter.ts';

export interface VarsQuestion {
  /** That of an inventory source or a playbook. */
  readonly folder: string;
  readonly kind: 'group_vars' | 'host_vars';
  readonly names: readonly string[];
  /** Ansible asks at each task, but a plugin may choose to be asked as the inventory is read. */
  readonly stage: 'task' | 'inventory';
}

/** What a plugin of such a name gives is kept out of the history. */
const givesSecrets = /sops|vault|secret|crypt|pass|gpg|keyring|warden|ssm/i;

/** A project's vars plugins. Each process asks them itself, so nothing that they give is stored with the inventory. */
export class VarsPlugins {
  private readonly folders: string[] = [];
  private names: string[] | undefined;
  private python: InventoryInterpreter | undefined;
  private loading: Promise<void> = Promise.resolve();
  private warn: (message: string) => void = () => {};
  private isSealed = false;
  private asked: { readonly graph: InventoryGraph; readonly revision: number } | undefined;
  private readonly answers = new Map<string, (Dict | undefined)[]>();

  constructor(
    private readonly place: Omit<PluginPlace, 'folders'>,
    private readonly noteSecret?: (value: Value) => void,
  ) {}

  addFolder(folder: string): void {
    if (this.folders.includes(folder)) return;
    const [late] = this.isSealed ? pythonPluginsIn(join(folder, 'vars_plugins')) : [];
    if (late !== undefined) {
      throw new ParseError(`${late}: a vars plugin cannot join during the run`, {
        remedy: 'Use import_role or "roles", or move the plugin beside the playbook.',
      });
    }
    this.folders.push(folder);
  }

  /** The program has been loaded. */
  seal(): void {
    this.isSealed = true;
  }

  /** Call it once the folders are known. It starts Python only if there are plugins that have not been loaded. */
  load(warn: (message: string) => void): Promise<void> {
    this.loading = this.loading.then(() => this.loadAnew(warn));
    return this.loading;
  }

  private async loadAnew(warn: (message: string) => void): Promise<void> {
    const { settings } = this.place;
    const enabled = settings.varsPluginsEnabled.map(shortPluginName).filter((name) => name !== 'host_group_vars');
    const names = [...pluginFiles('vars', this.folders, settings), ...enabled];
    const isKnown = names.length === (this.names?.length ?? 0);
    this.names = names;
    if (isKnown) return;
    const { InventoryInterpreter } = await import('./interpreter.ts');
    this.python?.host.stop();
    const python = new InventoryInterpreter(
      { ...this.place, folders: this.folders },
      `The vars plugin ${names[0]}`,
      warn,
    );
    await python.prepare();
    const warnings = await python.call('load_vars_plugins', []).catch((error: Error) => {
      throw new ParseError(`A vars plugin cannot be loaded: ${error.message}`);
    });
    for (const warning of listOrEmpty(warnings)) warn(String(warning));
    this.python = python;
    this.warn = warn;
    this.asked = undefined;
  }

  get areInUse(): boolean {
    return this.python !== undefined;
  }

  /** The plugins' layers in order. Undefined stands for the files in `group_vars` or `host_vars`. */
  layers(graph: InventoryGraph, question: VarsQuestion): readonly (Dict | undefined)[] {
    const { python } = this;
    const { folder, kind, names, stage } = question;
    if (!python) return this.readsFiles ? [undefined] : [];
    try {
      if (this.asked?.graph !== graph || this.asked.revision !== graph.revision) {
        python.callNow('learn_inventory', [graph.toData([], [])]);
        this.asked = { graph, revision: graph.revision };
        this.answers.clear();
      }
      const key = JSON.stringify(question);
      return cached(this.answers, key, () =>
        this.accept(graph, python.callNow('variables', [folder, kind, names, stage])),
      );
    } catch (error) {
      throw new DroverError(`A vars plugin failed in ${folder} for ${names.join(', ')}: ${describeError(error)}`);
    }
  }

  private get readsFiles(): boolean {
    return this.place.settings.varsPluginsEnabled.some((name) => shortPluginName(name) === 'host_group_vars');
  }

  private accept(graph: InventoryGraph, reply: Value): (Dict | undefined)[] {
    const { layers, warnings } = Object.fromEntries(reply as Dict) as Record<'layers' | 'warnings', Value[]>;
    for (const warning of warnings) this.warn(String(warning));
    const isSecret = this.names?.some((name) => givesSecrets.test(name.replace(/.*\//, '')));
    return layers.map((layer) => {
      if (!isDict(layer)) return undefined;
      for (const name of layer.keys()) graph.computedNames.add(name);
      if (isSecret) this.noteSecret?.(layer);
      return layer;
    });
  }
}
