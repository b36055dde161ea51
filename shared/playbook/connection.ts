import type { RunView } from '../engine/api.ts';
import type { ConnectionSettings } from '../transport/api.ts';
import { resolveConnection } from '../transport/resolve.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { Suspension } from '../utilities/suspend.ts';
import { evaluateNow } from './environment.ts';
import { Keywords } from './execute/keywords.ts';
import type { Play } from './model.ts';
import type { Project } from './project.ts';
import { hostScope, scopeBeforeRun } from './variables/scope.ts';

/** These say who logs in, not where, and often need a lookup that waits. */
const credential = /_(pass|password|passphrase|private_key|private_key_file|become|sudo|su)(_|$)/;

/** See `Program.connectionOf`. Only a host of the play has its variables and keywords. */
export function connectionOf(
  project: Project,
  { lineage }: Play,
  host: string,
  given: RunView,
  isInPlay: boolean,
): ConnectionSettings | undefined {
  let wait: Suspension | undefined;
  // To `evaluateNow`, a wait for another host's state is a fault like any other.
  const view: RunView = Object.create(given);
  view.hostState = (name) => {
    try {
      return given.hostState(name);
    } catch (thrown) {
      if (thrown instanceof Suspension) wait = thrown;
      throw thrown;
    }
  };
  const site = { project, lineage, view, host };
  try {
    const scope = isInPlay ? scopeBeforeRun(site) : hostScope(site);
    return evaluateNow(site, scope, (evaluation) => {
      const variable = (name: string) =>
        !credential.test(name) && scope.defines(name) ? evaluation.variable(name) : undefined;
      const keywords = new Keywords(evaluation, lineage.play.written);
      const chosen = isInPlay ? { connection: keywords.value('connection'), port: keywords.value('port') } : {};
      return resolveConnection(host, variable, { ...chosen, become: false }, project.options.settings, {}).connection;
    });
  } catch (error) {
    if (wait) throw wait;
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}
