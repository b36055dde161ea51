import { LiveInventory } from '../inventory/inventory.ts';
import type { Explanation } from '../playbook/explain/api.ts';
import { explainIn } from '../playbook/explain/explain.ts';
import { invalidVariableName, isVariableName } from '../playbook/load/keywords.ts';
import { maskValue } from '../run/shown/mask.ts';
import { DroverError, misuse } from '../utilities/diagnostic.ts';
import { closest } from '../utilities/suggest.ts';
import { tracingMerges } from '../values/merge-trace.ts';
import type { Value } from '../values/value.ts';
import type { Call, Caller, Options } from './api.ts';
import { draftOf } from './drafts.ts';
import { workspaceWithoutRun } from './workspace.ts';

/** Where a host's variable is defined, and what it comes to. It reads the project, and reaches no host and no stack. */
export async function explainVariable(
  { host, name, playbooks }: { host: string; name: string; playbooks: readonly string[] },
  options: Options,
  caller: Caller,
): Promise<Explanation> {
  if (!isVariableName(name)) throw misuse(invalidVariableName(name), 'Give the name alone, without a key or an index.');
  const call: Call =
    playbooks.length > 0
      ? { command: 'playbook', operands: playbooks, options }
      : { command: 'run', operands: ['all:localhost'], options: { ...options, moduleName: 'ping' } };
  return tracingMerges(async () => {
    const { program: given } = await draftOf(call, caller, false);
    const workspace = workspaceWithoutRun(given);
    const program = await workspace.loadProgram(caller.warn);
    const inventory = workspace.openInventory(await workspace.resolveInventory(caller.warn));
    if (!(inventory instanceof LiveInventory)) throw new TypeError('This inventory does not tell its sources');
    if (!inventory.has(host)) {
      const guess = closest(host, inventory.match('all'));
      throw new DroverError(`The inventory has no host ${host}.`, {
        remedy: guess ? `Did you mean ${guess}?` : 'Give the inventory with -i, and one host by its name.',
      });
    }
    const mask = (value: Value) => maskValue(value, workspace.secrets);
    return explainIn(program, inventory, { host: inventory.hostNamed(host).name, name, mask });
  });
}
