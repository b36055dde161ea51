// Finds the filters, tests and lookups that a text may name. It reads text and not values, so that it also covers files
// that only a run would come to load. It may find too many: `| grep` in a command looks like a filter.
import type { PluginKind } from '../../../template/api.ts';

export interface PluginMention {
  readonly kind: PluginKind;
  readonly name: string;
  readonly line: number;
}

const name = String.raw`([a-zA-Z_]\w*(?:\.\w+)*)`;
/** YAML may double a quote or escape it. */
const quote = String.raw`\\?["']+`;

const patterns: readonly (readonly [PluginKind, string])[] = [
  ['filter', String.raw`(?:\||\{%[-+]?\s*filter\s)\s*${name}`],
  ['filter', String.raw`\bmap\s*\(\s*${quote}${name}`],
  ['test', String.raw`\bis\s+(?:not\s+)?${name}`],
  ['test', String.raw`\b(?:select|reject)\s*\(\s*${quote}${name}`],
  ['test', String.raw`\b(?:select|reject)attr\s*\([^,()]{1,200},\s*${quote}${name}`],
  ['lookup', String.raw`\b(?:lookup|query|q)\s*\(\s*${quote}${name}`],
  ['lookup', String.raw`\bwith_${name}["']?\s*:`],
];
const expressions = patterns.map(([kind, pattern]) => [kind, new RegExp(pattern, 'g')] as const);

const blanked = (comment: string) => comment.replace(/[^\n]+/g, '');

/** The first mention of each name. In YAML, a line that is only a comment does not count. */
export function pluginMentions(written: string, isYaml: boolean): PluginMention[] {
  const text = (isYaml ? written.replace(/^[ \t]*#.*$/gm, '') : written).replace(/\{#(?:(?!\{#).)*?#\}/gs, blanked);
  const first = new Map<string, PluginMention>();
  for (const [kind, expression] of expressions) {
    for (const { 1: name = '', index } of text.matchAll(expression)) {
      if (first.has(`${kind} ${name}`)) continue;
      first.set(`${kind} ${name}`, {
        kind,
        name,
        get line() {
          return text.slice(0, index).split('\n').length;
        },
      });
    }
  }
  return [...first.values()];
}
