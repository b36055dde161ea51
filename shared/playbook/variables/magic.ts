import type { Computations } from '../../engine/layers.ts';
import { listOf, textOf } from '../../engine/written.ts';
import type { Value } from '../../values/value.ts';
import { type Site, searchPathOf } from '../environment.ts';
import { asLoaded, type Role } from '../model.ts';
import { allDependencies } from '../project.ts';

const ownRole = (site: Site) => site.lineage.roles.at(-1);
const namesOf = (roles: readonly Role[]) => roles.map((role) => role.name);

function playRoles({ lineage, view }: Site): Role[] {
  const included = view?.included.flatMap((expansion) => asLoaded(expansion).roles) ?? [];
  return [...new Set([...lineage.play.roles, ...included, ...lineage.roles.filter((role) => role.isIncluded)])];
}

function playRoleNames(site: Site): string[] {
  const included = site.view?.includedRoles?.flatMap(([name, times]) => Array<string>(times).fill(name));
  return included ? [...namesOf(site.lineage.play.roles), ...included] : namesOf(playRoles(site));
}

const dependentRoleNames = (site: Site) => [...new Set(namesOf(playRoles(site).flatMap(allDependencies)))];

/** The roles that included or imported the way here, nearest first. */
function parentRoles({ lineage: { roles } }: Site): Role[] | undefined {
  const parents = roles.filter((_, index) => roles[index + 1]?.isIncluded).reverse();
  return parents.length > 0 ? parents : undefined;
}

const table: Record<string, (site: Site) => Value | undefined> = {
  ansible_play_name: ({ lineage: { play } }) =>
    play.written.get('name') || listOf(play.written.get('hosts')).map(textOf).join(','),
  role_names: playRoleNames,
  ansible_play_role_names: playRoleNames,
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
};

export const playVariables: Computations<Site> = new Map(Object.entries(table));
