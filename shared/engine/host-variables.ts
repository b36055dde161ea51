import { referenceVersion } from '../config/reference.ts';
import { playbookPython } from '../python/interpreter.ts';
import { lazyDict, scopeDict } from '../template/lazy-dict.ts';
import { cached, memoized, once } from '../utilities/cache.ts';
import { toDict } from '../values/plain.ts';
import type { Dict, Value } from '../values/value.ts';
import type { RunView } from './api.ts';
import { factsLayer } from './facts-layer.ts';
import { type Computations, computedLayer, deferredLayer, type Layer, LayeredScope } from './layers.ts';
import type { Standpoint } from './standpoint.ts';
import { listOf, textOf } from './written.ts';

// The variables that a host has under every front end.

const tableOf = (table: Record<string, (point: Standpoint) => Value | undefined>): Computations<Standpoint> =>
  new Map(Object.entries(table));
const settingsOf = (point: Standpoint) => point.project.options.settings;

const [major, minor, revision] = referenceVersion.split('.').map(Number);
const ansibleVersion = toDict({ string: referenceVersion, full: referenceVersion, major, minor, revision });

/** What every host has, also through `hostvars`. */
const runVariables = tableOf({
  playbook_dir: (point) => point.folder,
  groups: (point) => point.view?.inventory.groups(),
  ansible_version: () => ansibleVersion,
  ansible_playbook_python: (point) => playbookPython(point.project.options.env),
  ansible_config_file: (point) => settingsOf(point).configFile ?? null,
  ansible_check_mode: (point) => settingsOf(point).checkMode,
  ansible_diff_mode: (point) => settingsOf(point).diffMode,
  ansible_forks: (point) => BigInt(settingsOf(point).forks ?? 5),
  ansible_verbosity: (point) => BigInt(settingsOf(point).verbosity),
  ansible_inventory_sources: (point) => [...settingsOf(point).inventory],
  ansible_limit: (point) => point.project.options.limit,
  ansible_run_tags: (point) => (settingsOf(point).runTags.length > 0 ? [...settingsOf(point).runTags] : ['all']),
  ansible_skip_tags: (point) => [...settingsOf(point).skipTags],
});

const batchVariables = tableOf({
  ansible_play_hosts_all: (point) => point.view?.playHostsAll,
  ansible_play_hosts: (point) => point.view?.playHosts,
  ansible_play_batch: (point) => point.view?.batch,
  play_hosts: (point) => point.view?.batch,
});

const keyword = (point: Standpoint, name: string) => point.keywords?.get(name)?.at(-1) ?? undefined;

function addressInUse({ view, folder, host, delegate }: Standpoint): Value | undefined {
  if (delegate === undefined) return host;
  return view?.inventory.variables(delegate, [folder]).get('ansible_host') ?? delegate;
}

/** What a task reads for a connection variable that nothing sets. */
export const connectionFallbacks = tableOf({
  ansible_host: addressInUse,
  ansible_ssh_host: addressInUse,
  ansible_connection: (point) => keyword(point, 'connection') ?? settingsOf(point).connection,
  ansible_user: (point) => keyword(point, 'remote_user') ?? settingsOf(point).remoteUser,
  ansible_port(point) {
    const { remotePort } = settingsOf(point);
    return keyword(point, 'port') ?? (remotePort === undefined ? undefined : BigInt(remotePort));
  },
  ansible_private_key_file: (point) => settingsOf(point).privateKeyFile,
  ansible_timeout: (point) => BigInt(settingsOf(point).timeout),
});

/** A host's own layers: those below the play's variables, and those above the task's. */
export function hostLayers({ project, folder, view, host }: Standpoint): { low: Layer[]; high: Layer[] } {
  if (!view || host === undefined) return { low: [], high: [] };
  const state = once(() => view.hostState(host));
  return {
    low: [view.inventory.variables(host, [folder]), factsLayer(() => state().facts, project.options.settings)],
    high: [deferredLayer(() => state().includedVars), deferredLayer(() => state().variables)],
  };
}

const hostvarsLayer = (point: Standpoint): Layer => ({
  get: (name) => (name === 'hostvars' ? hostvars(point) : undefined),
  // Listing it would make a dump of all variables endless.
  keys: () => [],
});

/** What `hostvars` shows of a host: nothing of the play, its roles or the task. */
export function hostScope(point: Standpoint): LayeredScope {
  const { settings, extraVars } = point.project.options;
  const { low, high } = hostLayers(point);
  const magic = [computedLayer(runVariables, point), hostvarsLayer(point)];
  return new LayeredScope([...low, ...high, extraVars, ...magic], settings.hashBehaviour);
}

const hostvarsOf = memoized((_view: RunView) => new Map<string, Dict>());

/** One for all hosts of a step, by which their templates can tell that they see the same. */
function hostvars(point: Standpoint): Dict | undefined {
  const { view, folder } = point;
  if (!view) return undefined;
  return view.isFixed ? cached(hostvarsOf(view), folder, () => newHostvars(point, view)) : newHostvars(point, view);
}

function newHostvars(point: Standpoint, view: RunView): Dict {
  return lazyDict(
    () => listOf(view.inventory.groups().get('all')).map(textOf),
    (host) => (view.inventory.has(host) ? scopeDict(hostScope({ ...point, host })) : undefined),
  );
}

/** Everything in a play sees these, over its extra variables. */
export const engineLayers = (point: Standpoint): Layer[] => [
  computedLayer(runVariables, point),
  computedLayer(batchVariables, point),
  hostvarsLayer(point),
];
