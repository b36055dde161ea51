import { readFileSync } from 'node:fs';
import { parseYaml } from '../../formats/yaml.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { isFile } from './installation.ts';

export interface Route {
  readonly redirect: string | undefined;
  readonly actionPlugin: string | undefined;
  readonly removed: boolean;
}

function dig(value: Value | undefined, ...keys: string[]): Value | undefined {
  return keys.reduce((inner, key) => (isDict(inner) ? inner.get(key) : undefined), value);
}

const textOf = (value: Value | undefined) => (typeof value === 'string' ? value : undefined);

/** The lines of one entry of a block mapping that is indented by two spaces per level. */
function cutEntry(text: string, keys: readonly string[]): string {
  let rest = text;
  for (const [depth, key] of keys.entries()) {
    const start = rest.indexOf(`\n${'  '.repeat(depth)}${key}:`);
    if (start < 0) return '';
    rest = rest.slice(rest.indexOf('\n', start + 1));
    const end = rest.search(new RegExp(`\\n {0,${depth * 2}}[^\\s#]`));
    if (end >= 0) rest = rest.slice(0, end + 1);
  }
  return rest;
}

/** A collection's `meta/runtime.yml`, or ansible.builtin's. */
export class RoutingTable {
  private readonly text: string;
  private document: Value | undefined;

  constructor(
    readonly collection: string,
    readonly file: string | undefined,
  ) {
    this.text = file !== undefined && isFile(file) ? readFileSync(file, 'utf8') : '';
  }

  get isEmpty(): boolean {
    return this.text === '';
  }

  private entry(...keys: string[]): Value | undefined {
    if (!keys.every((key) => this.text.includes(key))) return undefined;
    const options = { file: this.file ?? '', trusted: false };
    // The large tables have thousands of regular lines: too slow to parse for one name.
    if (this.collection === 'ansible.builtin' || this.isRegular(keys)) {
      return parseYaml(cutEntry(this.text, keys), options);
    }
    this.document ??= parseYaml(this.text, options);
    return dig(this.document, ...keys);
  }

  /** Whether `cutEntry` finds a route if there is one: two spaces for each level, plain keys, and no aliases. */
  private isRegular([first, kind]: readonly string[]): boolean {
    const routes = first === 'plugin_routing' ? cutEntry(this.text, [first]) : '';
    const irregular = /\r|^(?: {2})* \S|^ {2}[^\s#].*:.|^ {4}[^\s#].*:.|^ *['"].*:$|: [*&]/m;
    const hasLevels = /^ {2}\w+:\n(?:\s*#.*\n)* {4}\w/m.test(routes) && !new RegExp(`^ {4,}${kind}:`, 'm').test(routes);
    return hasLevels && !irregular.test(routes);
  }

  route(kind: 'modules' | 'action' | 'module_utils' | 'filter' | 'test' | 'lookup', name: string): Route {
    const entry = this.text.includes(`${name}:`) ? this.entry('plugin_routing', kind, name) : undefined;
    return {
      redirect: textOf(dig(entry, 'redirect')),
      actionPlugin: textOf(dig(entry, 'action_plugin')),
      removed: dig(entry, 'tombstone') !== undefined,
    };
  }

  /** The modules that one of this collection's action groups lists, and the groups it extends, by their full names. */
  group(name: string): { exists: boolean; members: string[]; extended: string[] } {
    const declared = this.entry('action_groups');
    const full = (short: Value) =>
      String(short).split('.').length > 2 ? String(short) : `${this.collection}.${short}`;
    const listed = dig(declared, name) ?? dig(declared, full(name));
    const entries = isList(listed) ? listed : [];
    return {
      exists: isList(listed),
      members: entries.filter((entry) => !isDict(entry)).map(full),
      extended: entries.flatMap((entry) => dig(entry, 'metadata', 'extend_group') ?? []).map(full),
    };
  }
}
