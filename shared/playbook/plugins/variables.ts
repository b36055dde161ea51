import { connectionFallbacks } from '../../engine/host-variables.ts';
import type { LayeredScope } from '../../engine/layers.ts';
import { listOf, textOf } from '../../engine/written.ts';
import type { Scope } from '../../template/api.ts';
import { ScopeDict } from '../../template/lazy-dict.ts';
import { lookups } from '../../template/lookups/index.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { settle } from '../../utilities/suspend.ts';
import { toDict } from '../../values/plain.ts';
import { pyRepr } from '../../values/text.ts';
import { type Dict, isDict, isList, Template, type Value, Vaulted } from '../../values/value.ts';
import type { TaskContext } from '../execute/context.ts';

// Answers the questions of drover_variables.py.

/** The lookups that ask the outside world or give secrets. */
export const handedOverLookups = [...lookups.keys()].filter((name) =>
  /^(env|lines|password|pipe|random_choice|url)$|aws/.test(name),
);

/** Python has its own. */
const builtThere = ['vars', 'hostvars', 'ansible_delegated_vars'];

export class PluginVariables {
  constructor(
    private readonly context: TaskContext,
    private readonly scope: LayeredScope,
    /** The delegate's, or else the same. */
    private readonly machine: Scope,
  ) {}

  /** Decrypted, and with all that the author wrote marked: a plugin may read such text as an expression. */
  marked(value: Value): Value {
    const { project } = this.context;
    if (typeof value === 'string') {
      const { untagged, unsafe } = project.writtenTexts();
      return untagged.has(value) && !unsafe.has(value) ? new Template(value) : value;
    }
    if (value instanceof Vaulted) return decodeText(project.vault.decrypt(value.envelope, value.at));
    if (isList(value)) return value.map((item) => this.marked(item));
    return isDict(value) ? new Map([...value].map(([key, entry]) => [key, this.marked(entry)])) : value;
  }

  private get hostvars(): Dict {
    const hostvars = this.scope.get('hostvars');
    return isDict(hostvars) ? hostvars : new Map();
  }

  private scopeOf([kind, host = null]: Value[]): Scope {
    const found = kind === 'host' ? this.hostvars.get(host) : undefined;
    if (found instanceof ScopeDict) return found.scope;
    return kind === 'delegate' ? this.machine : this.scope;
  }

  /** Among all the others, a variable that cannot be decrypted fails only if a template uses it. */
  private tolerated(value: Value): Value {
    try {
      return this.marked(value);
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      return new Template(`{{ undef() | mandatory(${pyRepr(error.message)}) }}`);
    }
  }

  /** One variable, or all of them, as written. */
  read(owner: Value, name: Value): Promise<Dict> {
    return settle(() => {
      const scope = this.scopeOf(listOf(owner));
      const names = name === null ? [...connectionFallbacks.keys(), ...scope.names()] : [textOf(name)];
      const found: Dict = new Map();
      for (const each of names) {
        const value = builtThere.includes(each) ? undefined : scope.get(each);
        if (value !== undefined) found.set(each, name === null ? this.tolerated(value) : this.marked(value));
      }
      return found;
    });
  }

  hosts(): Promise<Value[]> {
    return settle(() => [...this.hostvars.keys()]);
  }

  hasHost(name: Value): Promise<boolean> {
    return settle(() => this.hostvars.has(name));
  }

  /** False if the project has its own of that name. */
  hasLookup(name: string, short: string): Promise<boolean> {
    const { project } = this.context;
    return settle(
      () => name.startsWith('ansible.builtin.') || short.includes('.') || !project.findPlugin('lookup', short),
    );
  }

  async lookup(name: Value, terms: Value, options: Value): Promise<Value> {
    const scope = this.scope.with(toDict({}).set('drover_call', [name, terms, options]));
    const call = 'query(drover_call[0], *drover_call[1], **drover_call[2])';
    return (await this.context.evaluate(scope, (evaluation) => evaluation.expression(call))) ?? [];
  }
}
