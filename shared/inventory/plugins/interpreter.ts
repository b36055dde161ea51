import type { Environment } from '../../config/option.ts';
import { configuredPluginFolders } from '../../config/plugin-files.ts';
import type { Settings } from '../../config/settings.ts';
import type { Vault } from '../../formats/vault.ts';
import { exchangeAnswers } from '../../python/exchange.ts';
import type { PythonHost } from '../../python/host.ts';
import { lacksPython } from '../../python/runtime.ts';
import { Sidecar } from '../../python/sidecar.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { withSubfolders } from '../../utilities/files.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { inventoryProgram } from './source.ts';

export interface PluginPlace {
  readonly settings: Settings;
  readonly env: Environment;
  readonly limit?: string | undefined;
  readonly vault: Pick<Vault, 'decrypt'>;
  /** Those of playbooks and roles, which may hold `vars_plugins` and `inventory_plugins`. */
  readonly folders: readonly string[];
}

export const fieldsOf = (value: Value | undefined): Dict => (isDict(value) ? value : new Map());

/** An interpreter for drover_inventory.py. `purpose` names what needs it. */
export class InventoryInterpreter {
  readonly host: PythonHost;
  private readonly sidecar: Sidecar;

  constructor(
    private readonly place: PluginPlace,
    private readonly purpose: string,
    private readonly warn: (message: string) => void,
  ) {
    this.sidecar = new Sidecar(place);
    const { runtime } = this.sidecar;
    if (!runtime) throw new DroverError(`${purpose} ${lacksPython()}.`);
    this.host = this.sidecar.start(runtime);
  }

  private readonly answer = (question: string, [subject = null]: Value[]): Value =>
    exchangeAnswers(this.place.vault, this.warn)[question === 'decrypt' ? 'decrypt' : 'display'](subject);

  async prepare(): Promise<void> {
    const { settings, folders } = this.place;
    const configured = {
      vars: withSubfolders(configuredPluginFolders('vars', settings)),
      inventory: withSubfolders(configuredPluginFolders('inventory', settings)),
    };
    await this.call('prepare', [{ configured, folders }]).catch((error: Error) => {
      this.host.stop();
      throw new DroverError(
        `${this.purpose} runs on Ansible's own classes, which could not be loaded: ${error.message}`,
        {
          remedy: 'Install ansible-core, so that ansible-playbook is on the PATH.',
        },
      );
    });
  }

  call(name: string, args: readonly unknown[]): Promise<Value> {
    return this.host.call(inventoryProgram, name, args, this.answer);
  }

  callNow(name: string, args: readonly unknown[]): Value {
    return this.host.callNow(inventoryProgram, name, args, this.answer);
  }
}
