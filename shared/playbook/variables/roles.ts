import type { Settings } from '../../config/settings.ts';
import { memoized } from '../../utilities/cache.ts';
import { overlayVariables } from '../../values/merge.ts';
import type { Dict } from '../../values/value.ts';
import type { Role } from '../model.ts';
import { allDependencies } from '../project.ts';

export interface RoleLayers {
  readonly defaults: readonly Dict[];
  readonly vars: readonly Dict[];
  readonly params: readonly Dict[];
}

/** Drops layers that are empty, or that come again later. */
const essential = (layers: Dict[]): Dict[] =>
  [...new Set(layers.reverse())].filter((layer) => layer.size > 0).reverse();

/** What a task sees of its own role, of the roles that led to it, and of its role's dependencies. */
export const ownRoleLayers = memoized((chain: readonly Role[]): RoleLayers => {
  const role = chain.at(-1);
  if (!role) return { defaults: [], vars: [], params: [] };
  const dependencies = allDependencies(role);
  return {
    defaults: essential([...dependencies, ...chain].map(({ defaults }) => defaults)),
    vars: essential([
      ...chain.slice(0, -1).flatMap((parent) => [parent.privateVars, parent.vars]),
      ...dependencies.map(({ vars }) => vars),
      role.vars,
      role.privateVars,
    ]),
    params: essential(chain.map(({ params }) => params)),
  };
});

interface Exported {
  readonly defaults: Dict;
  readonly vars: Dict;
  count: number;
}

const exportedBy = memoized(
  (_roles: readonly Role[]): Exported => ({ defaults: new Map(), vars: new Map(), count: 0 }),
);

/** What public roles show to the whole play, merged once. `roles` may have grown since the last call. */
export function publicRoleLayers(
  roles: readonly Role[],
  { hashBehaviour }: Settings,
): Pick<Exported, 'defaults' | 'vars'> {
  const exported = exportedBy(roles);
  for (const role of roles.slice(exported.count)) {
    for (const { defaults, vars } of [...allDependencies(role), role]) {
      overlayVariables(exported.defaults, defaults, hashBehaviour);
      overlayVariables(exported.vars, vars, hashBehaviour);
    }
  }
  exported.count = roles.length;
  return exported;
}
