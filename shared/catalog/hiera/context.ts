import { decodeText } from '../../utilities/bytes.ts';
import { readSourceFile } from '../../utilities/files.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { Jump, takes } from '../evaluate/routines.ts';
import type { Call } from '../evaluate/scope.ts';
import { PuppetObject } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { lookupContextType } from '../values/types.ts';

interface Place {
  /** Tells this level and location from the others. */
  readonly name: string;
  readonly moduleName: string | undefined;
  interpolate(value: Value): Value;
}

type Method = (args: Value[], call: Call) => Value;

/** The last argument of a Hiera back end. Ruby code keeps its cache on its own side, in `ruby/lib/hiera.rb`. */
export class LookupContext extends PuppetObject {
  readonly typeName = lookupContextType;
  readonly methods: ReadonlyMap<string, Method>;

  constructor(
    private readonly place: Place,
    cache: Dict,
  ) {
    super();
    const methods: Record<string, Method> = {
      not_found() {
        throw new Jump('not_found', null);
      },
      explain: () => null,
      interpolate: ([value = null]) => place.interpolate(value),
      environment_name: (_, { scope }) => scope.compilation.environment.name,
      module_name: () => place.moduleName ?? null,
      cache: ([key = null, value = null]) => cache.set(key, value) && value,
      cache_all([entries]) {
        for (const [key, value] of isDict(entries) ? entries : []) cache.set(key, value);
        return null;
      },
      cache_has_key: ([key = null]) => cache.has(key),
      cached_value: ([key = null]) => cache.get(key) ?? null,
      cached_entries(_, { lambda }) {
        if (!lambda) return [...cache];
        for (const entry of cache) lambda.call(...(takes(lambda, 2) ? entry : [entry]));
        return null;
      },
      cached_file_data([path = null], { lambda }) {
        const text = decodeText(readSourceFile(toText(path)));
        return lambda ? lambda.call(text) : text;
      },
    };
    this.methods = new Map(Object.entries(methods));
  }

  toText(): string {
    return `${lookupContextType}(${this.place.name})`;
  }
}
