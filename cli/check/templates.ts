import { shortPluginName } from '../../shared/config/option.ts';
import type { PluginKind, TemplateEnvironment } from '../../shared/template/api.ts';
import { filters } from '../../shared/template/filters/index.ts';
import { lookups } from '../../shared/template/lookups/index.ts';
import type { Expression, PluginCall, Statement } from '../../shared/template/syntax/tree.ts';
import { tests } from '../../shared/template/tests/index.ts';
import { DroverError, type Position } from '../../shared/utilities/diagnostic.ts';
import { settle } from '../../shared/utilities/suspend.ts';
import { everywhere, type Finding, scratchOnStack } from './finding.ts';
import { noteOf } from './tasks.ts';

export interface PluginUse {
  readonly at: Position | undefined;
  readonly kind: PluginKind;
  readonly name: string;
}

const builtIn = { filter: filters, test: tests, lookup: lookups };

/** Filters that name another plugin in one of their arguments. */
const namedInArgument = new Map<string, readonly [PluginKind, number]>([
  ['map', ['filter', 0]],
  ['select', ['test', 0]],
  ['reject', ['test', 0]],
  ['selectattr', ['test', 1]],
  ['rejectattr', ['test', 1]],
]);

function namedBy(argument: Expression | undefined, kind: PluginKind, at: Position | undefined): PluginUse[] {
  return argument?.kind === 'constant' && typeof argument.value === 'string'
    ? [{ at, kind, name: argument.value }]
    : [];
}

function filterUses({ name, args }: PluginCall, at: Position | undefined): PluginUse[] {
  const [kind, index = 0] = namedInArgument.get(shortPluginName(name)) ?? [];
  return [{ at, kind: 'filter', name }, ...(kind ? namedBy(args.positional[index], kind, at) : [])];
}

function ownUses(node: Expression | Statement, at: Position | undefined): PluginUse[] {
  if (node.kind === 'filter') return filterUses(node, at);
  if (node.kind === 'test') return [{ at, kind: 'test', name: node.name }];
  if (node.kind === 'capture') return node.filters.flatMap((call) => filterUses(call, at));
  const isLookup = node.kind === 'call' && node.callee.kind === 'name' && /^(lookup|query|q)$/.test(node.callee.name);
  return isLookup ? namedBy(node.args.positional[0], 'lookup', at) : [];
}

/** The plugins that a parsed template calls. `locate` gives the position of one of its lines. */
export function pluginUses(tree: unknown, locate: (line: number) => Position | undefined, line = 1): PluginUse[] {
  if (typeof tree !== 'object' || tree === null) return [];
  const here = 'line' in tree && typeof tree.line === 'number' ? tree.line : line;
  const own = 'kind' in tree ? ownUses(tree as Expression | Statement, locate(here)) : [];
  return [...own, ...Object.values(tree).flatMap((child) => pluginUses(child, locate, here))];
}

/** Nothing for a plugin that is built in and runs the same everywhere. */
export async function checkPlugin(use: PluginUse, findPlugin: TemplateEnvironment['findPlugin']): Promise<Finding[]> {
  const { kind, name } = use;
  const short = shortPluginName(name);
  const isBuiltIn = builtIn[kind].has(short);
  try {
    const mayBeOwn = !isBuiltIn || !name.includes('.');
    if (mayBeOwn && (await settle(() => findPlugin(kind, name.startsWith('ansible.builtin.') ? name : short))))
      return [everywhere(use, 'python')];
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    return [everywhere(use, 'unsupported', noteOf(error))];
  }
  if (!isBuiltIn) return [everywhere(use, 'unsupported', `There is no such ${kind}. Install what provides it.`)];
  const runsCommand = kind === 'lookup' && ['pipe', 'lines'].includes(short);
  return runsCommand ? [{ ...use, embedded: 'native', stack: 'limited', note: scratchOnStack }] : [];
}
