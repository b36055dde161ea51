import type { TaskOutcome } from '../../engine/api.ts';
import type { ConnectionSettings } from '../../transport/api.ts';
import { settle } from '../../utilities/suspend.ts';
import type { StateChange } from '../decision.ts';
import { interruptOnFailure } from '../interruptions.ts';
import { secretsInEnvironment } from '../shown/mask.ts';
import { addressOf, type FactUpdate } from '../state/fact-cache.ts';
import type { Occurrence } from './occurrence.ts';
import type { TaskShift } from './shift.ts';
import type { TaskWatch } from './task-watch.ts';

/** One task on one host, with the connections that it used. */
interface Finding {
  readonly occurrence: Occurrence;
  readonly host: number;
  readonly outcome: TaskOutcome;
  readonly changes: readonly StateChange[];
  readonly connections: readonly ConnectionSettings[];
  readonly watch: TaskWatch | undefined;
}

/** The connection by which the task learnt a host's facts. With none, as for `set_fact`, they are of the host's own machine. */
async function sourceOf({ world }: TaskShift, { occurrence, connections }: Finding, host: string) {
  const used = new Map(connections.map((connection) => [addressOf(connection), connection]));
  if (used.size === 1) return connections[0];
  const { view, tree } = occurrence;
  const play = used.size > 0 || view.playHostsAll.includes(host) ? tree.play : undefined;
  const own = await settle(() => world.connectionOf(host, view, play));
  return own && used.size > 0 ? used.get(addressOf(own)) : own;
}

/** Records the facts that a task gave or cleared, and caches them if the user asked for that. */
export async function storeFacts(shift: TaskShift, finding: Finding): Promise<void> {
  const { world, ledger } = shift;
  for (const { hosts, layer, values: facts } of finding.changes) {
    if (layer !== 'facts') continue;
    if (facts) world.keeper.secrets.add(secretsInEnvironment(facts));
    const isGathered = finding.outcome.hasGathered === true;
    if (facts === null) {
      finding.watch?.disturb();
      // A replay of an earlier task would miss them.
      await ledger.flush(finding.host);
      await interruptOnFailure(world.facts.forget(hosts));
    } else if (world.facts.keeps(isGathered) && !finding.outcome.result.has('censored')) {
      finding.watch?.disturb();
      const updates: FactUpdate[] = [];
      for (const host of hosts)
        updates.push({ host, facts, isGathered, connection: await sourceOf(shift, finding, host) });
      await interruptOnFailure(world.facts.update(updates));
    }
  }
}
