import { DroverError } from '../../utilities/diagnostic.ts';
import { settle } from '../../utilities/suspend.ts';
import { pyRepr, pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, Template, type Value, Vaulted } from '../../values/value.ts';
import type { Evaluation, Scope, TemplateEnvironment } from '../api.ts';
import { ScopeDict } from '../lazy-dict.ts';
import { lookups } from '../lookups/index.ts';

// Answers the questions of drover_variables.py.

/** The lookups that ask the outside world or give secrets. */
export const handedOverLookups = [...lookups.keys()].filter((name) =>
  /^(env|lines|password|pipe|random_choice|url)$|aws/.test(name),
);

/** Python has its own. */
const builtThere = ['vars', 'hostvars', 'ansible_delegated_vars'];

export interface VariableSite extends Pick<TemplateEnvironment, 'decrypt' | 'isAuthored' | 'findPlugin'> {
  readonly scope: Scope;
  /** That of the delegate, if there is one. */
  readonly machine?: Scope;
  /** Names that have a value though the scope does not list them. */
  readonly unlisted?: readonly string[];
  compute<T>(scope: Scope, work: (evaluation: Evaluation) => T): Promise<T>;
}

/** Variables as written, for the plugins that evaluate them with Ansible's templar: actions and lookups. */
export class WrittenVariables {
  private readonly scope: Scope;

  constructor(private readonly site: VariableSite) {
    this.scope = site.scope;
  }

  answers() {
    return {
      variables: (owner: Value, name: Value) => this.read(owner, name),
      hosts: () => settle(() => [...this.hostvars.keys()]),
      hasHost: (name: Value) => settle(() => this.hostvars.has(name)),
      hasLookup: (name: Value, short: Value) => this.hasLookup(pyStr(name), pyStr(short)),
      lookup: (name: Value, terms: Value, options: Value) => this.lookup(name, terms, options),
    };
  }

  /** Decrypted, and with all that the author wrote marked: a plugin may read such text as an expression. */
  marked(value: Value): Value {
    if (typeof value === 'string') return this.site.isAuthored(value) ? new Template(value) : value;
    if (value instanceof Vaulted) return this.site.decrypt(value.envelope, value.at);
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
    return (kind === 'delegate' && this.site.machine) || this.scope;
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
  private read(owner: Value, name: Value): Promise<Dict> {
    return settle(() => {
      const scope = this.scopeOf(isList(owner) ? owner : []);
      const names = name === null ? [...(this.site.unlisted ?? []), ...scope.names()] : [pyStr(name)];
      const found: Dict = new Map();
      for (const each of names) {
        const value = builtThere.includes(each) ? undefined : scope.get(each);
        if (value !== undefined) found.set(each, name === null ? this.tolerated(value) : this.marked(value));
      }
      return found;
    });
  }

  /** False if the project has its own of that name. */
  private hasLookup(name: string, short: string): Promise<boolean> {
    return settle(
      () => name.startsWith('ansible.builtin.') || short.includes('.') || !this.site.findPlugin('lookup', short),
    );
  }

  private async lookup(...call: Value[]): Promise<Value> {
    const { scope } = this;
    const withCall: Scope = {
      get: (name) => (name === 'drover_call' ? call : scope.get(name)),
      names: () => scope.names(),
    };
    const query = 'query(drover_call[0], *drover_call[1], **drover_call[2])';
    return (await this.site.compute(withCall, (evaluation) => evaluation.expression(query))) ?? [];
  }
}
