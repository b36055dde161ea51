import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import type { Expression, Syntax } from '../language/ast.ts';
import { Regexp } from '../values/regexp.ts';
import { toText } from '../values/text.ts';
import { describePlace, type Source } from './resource.ts';

interface NodeMatch {
  readonly definition: Source;
  readonly captures?: readonly Value[] | undefined;
}

function nameOf(match: Expression): string {
  if (match.kind === 'regex')
    return `__node_regexp__${match.source
      .toLowerCase()
      .replace(/[^-\w:.]/g, '')
      .replace(/^\.+/, '')}`;
  if (match.kind === 'default') return 'default';
  const name = match.kind === 'word' ? match.name : match.kind === 'literal' ? toText(match.value) : '';
  if (/^[\w.-]+$/.test(name)) return name.toLowerCase();
  const remedy = 'Give a name of letters, digits and _ - . only, a regular expression, or default.';
  throw new DroverError('Illegal node name', { at: match.at, remedy });
}

/** The node's exact name wins, then the first regular expression that fits, then `default`. */
export function matchNode(nodes: readonly Syntax<'node'>[], node: string): NodeMatch | undefined {
  const named = new Map<string, Source>();
  let byPattern: NodeMatch | undefined;
  for (const { matches, body, at } of nodes) {
    for (const match of matches) {
      const definition: Source = { name: nameOf(match), moduleName: undefined, parameters: [], body, at };
      const earlier = named.get(definition.name);
      if (earlier) {
        const cause = `Node '${definition.name}' is already defined${describePlace(earlier.at)}; cannot redefine`;
        throw new DroverError(cause, { at, remedy: 'Merge the two blocks.' });
      }
      const captures = match.kind === 'regex' ? new Regexp(match.source).captures(node.toLowerCase()) : undefined;
      if (captures) byPattern ??= { definition, captures };
      if (match.kind !== 'regex') named.set(definition.name, definition);
    }
  }
  const definition = named.get(node.toLowerCase()) ?? (byPattern ? undefined : named.get('default'));
  if (definition) return { definition };
  if (byPattern || nodes.length === 0) return byPattern;
  throw new DroverError(`Could not find node statement with name 'default' or '${node}'`, {
    remedy: 'Add a node block for this host, or "node default {}".',
  });
}
