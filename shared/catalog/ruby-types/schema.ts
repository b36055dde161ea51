import type { Value } from '../../values/value.ts';

/** What the compiler needs to know of a resource type that is not a defined type. */
export interface TypeSchema {
  /** Undefined if they cannot all be known here. The type's own code then judges them, before anything is applied. */
  readonly parameters: readonly string[] | undefined;
  /** The namevars: the parameters that together tell one resource from another. */
  readonly keys: readonly string[];
  /** Several resources may have the same keys, as execs may. */
  readonly allowsTwins?: boolean | undefined;
  /** The parameters that a title stands for. Without it, the title is the first key. */
  readonly parseTitle?: ((title: string) => ReadonlyMap<string, Value>) | undefined;
}

/** The namevar comes first in the list of parameters. */
export function schemaOf(list: string): TypeSchema {
  const parameters = list.split(/\s+/);
  return { keys: parameters.slice(0, 1), parameters };
}
