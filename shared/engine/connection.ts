import type { Evaluation } from '../template/api.ts';
import type { ConnectionSettings } from '../transport/api.ts';
import { type ConnectionKeywords, resolveConnection } from '../transport/resolve.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { Suspension } from '../utilities/suspend.ts';
import type { RunView } from './api.ts';
import type { LayeredScope } from './layers.ts';
import { evaluateNowAt, type Standpoint } from './standpoint.ts';

/** These say who logs in, not where, and often need a lookup that waits. */
const credential = /_(pass|password|passphrase|private_key|private_key_file|become|sudo|su|doas)(_|$)/;

/** The variables that count for a connection, as they are in a view. */
type ScopeIn = (view: RunView) => LayeredScope;

/** See `Program.connectionOf`. */
export function connectionIfKnown(
  point: Standpoint & { readonly host: string; readonly view: RunView },
  scopeIn: ScopeIn,
  keywordsIn?: (evaluation: Evaluation) => ConnectionKeywords,
): ConnectionSettings | undefined {
  const { project, host, view: given } = point;
  let wait: Suspension | undefined;
  // To `evaluateNowAt`, a wait for another host's state is a fault like any other.
  const view: RunView = Object.create(given);
  view.hostState = (name) => {
    try {
      return given.hostState(name);
    } catch (thrown) {
      if (thrown instanceof Suspension) wait = thrown;
      throw thrown;
    }
  };
  try {
    const scope = scopeIn(view);
    return evaluateNowAt({ ...point, view }, scope, (evaluation) => {
      const variable = (name: string) =>
        !credential.test(name) && scope.defines(name) ? evaluation.variable(name) : undefined;
      const chosen = keywordsIn?.(evaluation);
      return resolveConnection(host, variable, { ...chosen, become: false }, project.options.settings, {}).connection;
    });
  } catch (error) {
    if (wait) throw wait;
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}
