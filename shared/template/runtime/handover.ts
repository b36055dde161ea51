import { formatPosition } from '../../utilities/diagnostic.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, Template, Tuple, tuple, type Value } from '../../values/value.ts';
import type { PluginCaller } from '../api.ts';
import { AllVariables, LazyDict, scopeDict } from '../lazy-dict.ts';
import { omit, TemplateError, Undefined, UndefinedError } from '../undefined.ts';
import { getItem } from './access.ts';
import type { Evaluator } from './api.ts';
import { OpenedDict } from './lazy-values.ts';
import { TemplateObject } from './objects.ts';
import { WrittenVariables } from './written-variables.ts';

// The values that go to a Python filter, test or lookup and come back; drover_values.py is the other end.
// A tuple stands for what plain data cannot hold, so no text from a host can pose as one of these:
//   ('tuple', ITEMS), ('omit', None)
//   ('undefined', REASON), ('failed', REASON)   a value that fails only the plugin that uses it
//   ('view', ROOT, KEY...), ('vars', ...)       `hostvars` or a host's variables, and `vars`, read entry by entry
//   ('object', TYPE, STR, REPR, TRUTH, ATTRIBUTES, NUMBER)   any other object that a plugin gives

/** Evaluating all of it would be slow, and would run every lookup that any variable has. */
const isView = (value: Value): value is OpenedDict =>
  value instanceof OpenedDict && value.stored instanceof LazyDict && !value.isChanged;

function spoilt(error: unknown): Value {
  if (!(error instanceof TemplateError)) throw error;
  const reason = error.at ? `${error.message} (at ${formatPosition(error.at)})` : error.message;
  return tuple([error instanceof UndefinedError ? 'undefined' : 'failed', reason]);
}

function tolerating(work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    return spoilt(error);
  }
}

const follow = (start: Value, keys: readonly Value[]): Value => keys.reduce((value, key) => getItem(value, key), start);

/** What a template can do with an object that has stayed in Python. */
class PythonObject extends TemplateObject {
  constructor(
    readonly typeName: string,
    private readonly shown: readonly [text: string, repr: string, truth: boolean],
    private readonly attributes: Dict,
    override readonly asNumber: Value,
  ) {
    super();
  }

  override toText = () => this.shown[0];
  override toRepr = () => this.shown[1];
  override toBoolean = () => this.shown[2];
  override equals = () => this.refuse('compared');
  override attribute = (name: string) =>
    this.attributes.has(name) ? this.attributes.get(name) : this.refuse(`asked for '${name}'`);

  private refuse(what: string): never {
    throw new TemplateError(`The ${this.typeName} that a Python plugin gave cannot be ${what} under Drover.`, {
      remedy: 'Have the plugin give text, a number, a list or a dict.',
    });
  }
}

export class Handover {
  /** The views among the arguments, after that of all variables. */
  private readonly roots: OpenedDict[];

  constructor(private readonly evaluator: Evaluator) {
    this.roots = [new OpenedDict(scopeDict(evaluator.scope), evaluator)];
  }

  packArgument(value: Value, mayBeUndefined: boolean): Value {
    return mayBeUndefined ? tolerating(() => this.pack(value)) : this.pack(value);
  }

  /** `address` leads from a root to the value, if it was read from a view. */
  pack(value: Value, evaluator = this.evaluator, address?: readonly Value[]): Value {
    if (typeof value !== 'object' || value === null) return value;
    if (value === omit) return tuple(['omit', null]);
    if (isView(value))
      return tuple([
        value.stored instanceof AllVariables ? 'vars' : 'view',
        ...(address ?? [BigInt(this.roots.push(value) - 1)]),
      ]);
    const inner = (entry: Value, key: Value) => this.pack(entry, evaluator, address && [...address, key]);
    evaluator.session.step();
    if (isList(value)) {
      const items = Array.from(value).flatMap((item, index) => (item === omit ? [] : [inner(item, BigInt(index))]));
      return value instanceof Tuple ? tuple(['tuple', items]) : items;
    }
    if (!isDict(value)) return evaluator.finalize(value);
    const packed: Dict = new Map();
    for (const key of value.keys()) {
      const entry = tolerating(() => {
        const read = value.get(key) ?? null;
        return read === omit ? omit : inner(read, key);
      });
      if (entry !== omit) packed.set(key, entry);
    }
    return packed;
  }

  /** Gives the result, and makes the changes that the plugin has made to its arguments. */
  accept(reply: Value, args: readonly Value[]): Value {
    const [result, changes] = reply as [Value, Dict];
    for (const [place, packed] of changes) {
      const [argument, changed] = [args[Number(place)] ?? null, this.unpack(packed)];
      if (isList(argument) && isList(changed)) Object.assign(argument, changed).length = changed.length;
      if (!isDict(argument) || !isDict(changed)) continue;
      argument.clear();
      for (const [key, entry] of changed) argument.set(key, entry);
    }
    return this.unpack(result);
  }

  private unpack(value: Value): Value {
    if (value instanceof Template) return this.evaluator.open(value);
    if (isDict(value)) {
      const get = (key: Value) => (value.has(key) ? this.unpack(value.get(key) ?? null) : undefined);
      return new LazyDict({ keys: () => value.keys(), has: (key) => value.has(key), get });
    }
    if (!isList(value)) return value;
    if (!(value instanceof Tuple)) return value.map((item) => this.unpack(item));
    const [kind, first = null, ...keys] = value;
    if (kind === 'view') return follow(this.rootOf(first), keys);
    if (kind === 'tuple') return tuple((first as Value[]).map((item) => this.unpack(item)));
    if (kind === 'omit') return omit;
    if (kind === 'failed') throw new TemplateError(pyStr(first));
    if (kind !== 'object') return new Undefined(pyStr(first));
    const [text, repr, truth, attributes, number] = keys as [string, string, boolean, Dict, Value];
    return new PythonObject(pyStr(first), [text, repr, truth], this.unpack(attributes) as Dict, number);
  }

  private rootOf(number: Value): OpenedDict {
    return this.roots[Number(number)] as OpenedDict;
  }

  /** What the waiting evaluation has opened is tied to the order of its own waits, so each question opens the view anew. */
  private read(address: Value, look: (view: Dict, evaluator: Evaluator) => Value): Promise<Value> {
    const [number = null, ...keys] = address as Value[];
    const { stored, opener } = this.rootOf(number);
    return this.evaluator.aside(opener.scope, (evaluator) =>
      look(follow(evaluator.open(stored), keys) as Dict, evaluator),
    );
  }

  caller(): PluginCaller {
    const { evaluator } = this;
    const { outside, isAside } = evaluator.session;
    const written = new WrittenVariables({
      scope: evaluator.scope,
      decrypt: outside.decrypt,
      findPlugin: outside.findPlugin,
      isAuthored: () => false,
      compute: (scope, work) => evaluator.aside(scope, work),
    });
    const entry = (address: Value, key: Value) =>
      this.read(address, (view, reader) => {
        if (!view.has(key)) return [];
        return [tolerating(() => this.pack(view.get(key) ?? null, reader, [...(address as Value[]), key]))];
      });
    const answers = {
      ...written.answers(),
      entry,
      keys: (address: Value) => this.read(address, (view) => [...view.keys()]),
      hasKey: (address: Value, key: Value) => this.read(address, (view) => view.has(key)),
    };
    return { environment: outside, isNested: isAside, answers };
  }
}
