import { DroverError } from '../../utilities/diagnostic.ts';
import { listOrEmpty } from '../../values/value.ts';
import type { Source } from '../formats/source.ts';
import { fieldsOf, InventoryInterpreter } from './interpreter.ts';

export type Reading =
  { readonly outcome: 'read' | 'missing' | 'declined' } | { readonly outcome: 'failed'; readonly cause: string };

/** The Python inventory plugins of one resolution of the inventory. */
export class InventoryPlugins {
  private python: InventoryInterpreter | undefined;

  async read(source: Source, name: string): Promise<Reading> {
    const { graph, path, warn, loader, pluginFolders = [], extraVars = new Map(), isRefresh } = source;
    if (!this.python?.host.isRunning) {
      const place = { ...source, vault: loader.vault, folders: pluginFolders };
      this.python = new InventoryInterpreter(place, `The inventory plugin "${name}"`, warn);
      await this.python.prepare();
    }
    const reply = await this.python
      .call('parse', [name, path, graph.toData([], []), extraVars, !isRefresh])
      .then(fieldsOf, (error: Error) => {
        throw new DroverError(`The inventory plugin "${name}" failed: ${error.message}`);
      });
    const warnings = listOrEmpty(reply.get('warnings')).map(String);
    const outcome = reply.get('outcome') as Reading['outcome'];
    if (outcome === 'failed') return { outcome, cause: warnings.join(' ') };
    for (const warning of warnings) warn(warning);
    for (const [host, variables] of fieldsOf(reply.get('hosts'))) {
      graph.setComputed(graph.addHost(String(host)), fieldsOf(variables));
    }
    const groups = listOrEmpty(reply.get('groups')).map(listOrEmpty);
    for (const [groupName] of groups) graph.addGroup(String(groupName));
    for (const [groupName, variables, priority, hosts, children] of groups) {
      const group = graph.addGroup(String(groupName));
      graph.setComputed(group, fieldsOf(variables));
      group.priority = Number(priority);
      for (const host of listOrEmpty(hosts)) graph.addMember(group, graph.addHost(String(host)));
      for (const child of listOrEmpty(children)) graph.addChild(group, graph.addGroup(String(child)));
    }
    return { outcome };
  }

  close(): void {
    this.python?.host.stop();
  }
}
