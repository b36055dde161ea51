import type { Computations } from '../../engine/layers.ts';
import { localhostNames } from '../../inventory/graph.ts';
import { toDict } from '../../values/plain.ts';
import type { Value } from '../../values/value.ts';
import { type Site, searchPathOf } from '../environment.ts';
import { asLoaded, type Role } from '../model.ts';
import { allDependencies } from '../project.ts';
import { listOf, textOf } from '../written.ts';

type Table = Record<string, (site: Site) => Value | undefined>;

const tableOf = (table: Table): Computations<Site> => new Map(Object.entries(table));
const settingsOf = (site: Site) => site.project.options.settings;
const ownRole = (site: Site) => site.lineage.roles.at(-1);
const namesOf = (roles: readonly Role[]) => roles.map((role) => role.name);

function playRoles({ lineage, view }: Site): Role[] {
  const included = view?.included.flatMap((expansion) => asLoaded(expansion).roles) ?? [];
  return [...new Set([...lineage.play.roles, ...included, ...lineage.roles.filter((role) => role.isIncluded)])];
}
const dependentRoleNames = (site: Site) => [...new Set(namesOf(playRoles(site).flatMap(allDependencies)))];

/** The roles that included or imported the way here, nearest first. */
function parentRoles({ lineage: { roles } }: Site): Role[] | undefined {
  const parents = roles.filter((_, index) => roles[index + 1]?.isIncluded).reverse();
  return parents.length > 0 ? parents : undefined;
}

const playbookPython = 'python3';
const ansibleVersion = toDict({ string: '2.20.3', full: '2.20.3', major: 2, minor: 20, revision: 3 });

/** What every host has, also through `hostvars`. */
export const runVariables = tableOf({
  playbook_dir: (site) => site.lineage.play.folder,
  groups: (site) => site.view?.inventory.groups(),
  ansible_version: () => ansibleVersion,
  ansible_playbook_python: () => playbookPython,
  ansible_config_file: (site) => settingsOf(site).configFile ?? null,
  ansible_check_mode: (site) => settingsOf(site).checkMode,
  ansible_diff_mode: (site) => settingsOf(site).diffMode,
  ansible_forks: (site) => BigInt(settingsOf(site).forks ?? 5),
  ansible_verbosity: (site) => BigInt(settingsOf(site).verbosity),
  ansible_inventory_sources: (site) => [...settingsOf(site).inventory],
  ansible_limit: (site) => site.project.options.limit,
  ansible_run_tags: (site) => (settingsOf(site).runTags.length > 0 ? [...settingsOf(site).runTags] : ['all']),
  ansible_skip_tags: (site) => [...settingsOf(site).skipTags],
});

export const playVariables = tableOf({
  ansible_play_name: ({ lineage: { play } }) =>
    play.written.get('name') || listOf(play.written.get('hosts')).map(textOf).join(','),
  ansible_play_hosts_all: (site) => site.view?.playHostsAll,
  ansible_play_hosts: (site) => site.view?.playHosts,
  ansible_play_batch: (site) => site.view?.batch,
  play_hosts: (site) => site.view?.batch,
  role_names: (site) => namesOf(playRoles(site)),
  ansible_play_role_names: (site) => namesOf(playRoles(site)),
  ansible_dependent_role_names: dependentRoleNames,
  ansible_role_names: (site) => [...new Set([...dependentRoleNames(site), ...namesOf(playRoles(site))])],
  role_name: (site) => ownRole(site)?.shortName,
  role_path: (site) => ownRole(site)?.path,
  role_uuid: (site) => ownRole(site)?.identity.key,
  ansible_role_name: (site) => ownRole(site)?.name,
  ansible_collection_name: (site) => ownRole(site) && (ownRole(site)?.collection ?? null),
  ansible_parent_role_names: (site) => parentRoles(site)?.map((role) => role.name),
  ansible_parent_role_paths: (site) => parentRoles(site)?.map((role) => role.path),
  ansible_search_path: searchPathOf,
  environment: (site) => [...site.lineage.environment],
});

const keyword = (site: Site, name: string) => site.lineage.keywords.get(name)?.at(-1) ?? undefined;

function addressInUse({ view, lineage, host, delegate }: Site): Value | undefined {
  if (delegate === undefined) return host;
  return view?.inventory.variables(delegate, [lineage.play.folder]).get('ansible_host') ?? delegate;
}

/** Ansible gives the implicit localhost the controller's own Python. */
function implicitInterpreter({ view, host }: Site): Value | undefined {
  if (host === undefined || !localhostNames.includes(host)) return undefined;
  return listOf(view?.inventory.groups().get('all')).includes(host) ? undefined : playbookPython;
}

/** What a task reads for a connection variable that nothing sets. */
export const connectionFallbacks = tableOf({
  ansible_host: addressInUse,
  ansible_ssh_host: addressInUse,
  ansible_connection: (site) => keyword(site, 'connection') ?? settingsOf(site).connection,
  ansible_user: (site) => keyword(site, 'remote_user') ?? settingsOf(site).remoteUser,
  ansible_port(site) {
    const { remotePort } = settingsOf(site);
    return keyword(site, 'port') ?? (remotePort === undefined ? undefined : BigInt(remotePort));
  },
  ansible_python_interpreter: implicitInterpreter,
  ansible_private_key_file: (site) => settingsOf(site).privateKeyFile,
  ansible_timeout: (site) => BigInt(settingsOf(site).timeout),
});
