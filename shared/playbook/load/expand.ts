import type { Inclusion } from '../../engine/api.ts';
import { emptyDict } from '../../engine/written.ts';
import { encode } from '../../formats/codec.ts';
import { cached, memoized } from '../../utilities/cache.ts';
import { stackVariables } from '../../values/merge.ts';
import { type Dict, isDict } from '../../values/value.ts';
import { builtinName, type Lineage, type LoadedExpansion, type Role, type Task } from '../model.ts';
import type { Project } from '../project.ts';
import { roleFlag } from './include-arguments.ts';
import { checkBlock, dictKeyword } from './keywords.ts';
import { descend } from './lineage.ts';
import { selectByTags } from './selection.ts';
import { includedRole, TreeBuilder } from './tree.ts';

function detail({ details }: Inclusion, name: 'variables' | 'args'): Dict {
  const value = details.get(name);
  return isDict(value) ? value : emptyDict;
}

/** Included tasks get the include's variables and its `apply`, but none of its other keywords. */
function includedLineage(project: Project, task: Task, vars: Dict): Lineage {
  const { outer } = task;
  const lineage = vars.size > 0 ? { ...outer, includeParams: [...outer.includeParams, vars] } : outer;
  const apply = dictKeyword(task.args, 'apply');
  if (!apply) return lineage;
  checkBlock(apply, false);
  return descend(project, lineage, apply);
}

export function loadInclusion(project: Project, task: Task, inclusion: Inclusion): LoadedExpansion {
  const vars = stackVariables(dictKeyword(task.written, 'vars'), detail(inclusion, 'variables'));
  const lineage = includedLineage(project, task, vars);
  const roles: Role[] = [];
  const publicRoles: Role[] = [];
  const addRole = (role: Role, isPublic: boolean) => {
    roles.push(role);
    if (isPublic) publicRoles.push(role);
  };
  const builder = new TreeBuilder(project, addRole);
  const load = () => {
    if (builtinName(task.action) === 'include_tasks') return builder.file(lineage, inclusion.target, task.at);
    const args = detail(inclusion, 'args');
    const role = includedRole(project, task, inclusion.target, args, vars);
    addRole(role, roleFlag(args, 'public', task.at) ?? project.options.settings.privateRoleVars === false);
    return builder.role(lineage, role, task.at);
  };
  const nodes = load();
  return {
    nodes: lineage.isHandler ? nodes : selectByTags(nodes, project.options.settings),
    handlers: builder.roleHandlers,
    extendsPlay: builder.roleHandlers.length + publicRoles.length > 0,
    roleNames: roles.map(({ name }) => name),
    roles,
    publicRoles,
  };
}

const expansionsOf = memoized((_task: Task) => new Map<string, LoadedExpansion>());

/** Equal inclusions give the same nodes. */
export function expandInclusion(project: Project, task: Task, inclusion: Inclusion): LoadedExpansion {
  const key = encode([inclusion.target, inclusion.details]);
  return cached(expansionsOf(task), key, () => loadInclusion(project, task, inclusion));
}
