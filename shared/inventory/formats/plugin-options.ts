import { ParseError } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, parseBoolean, type Value } from '../../values/value.ts';

/** A mapping in an inventory plugin's file. A key that is not `known` is refused. */
export class PluginOptions {
  constructor(
    private readonly written: Dict,
    known: readonly string[],
    /** The same entries with their templates evaluated. */
    private readonly values: Dict = written,
  ) {
    for (const key of written.keys()) {
      if (!known.includes(pyStr(key)))
        throw this.fault(pyStr(key), 'is not supported', `The options are: ${known.join(', ')}.`);
    }
  }

  fault(name: string, cause: string, remedy?: string): ParseError {
    return new ParseError(`The inventory option "${name}" ${cause}`, { at: positionOf(this.written, name), remedy });
  }

  value(name: string): Value | undefined {
    return this.values.get(name) ?? undefined;
  }

  /** The first of the names that is set. */
  text(...names: string[]): string | undefined {
    const value = names.map((name) => this.value(name)).find((each) => each !== undefined);
    return value === undefined ? undefined : pyStr(value);
  }

  flag(name: string, fallback = false): boolean {
    const flag = parseBoolean(this.value(name) ?? fallback);
    if (flag === undefined) throw this.fault(name, 'must be true or false');
    return flag;
  }

  mapping(name: string): Dict {
    const value = this.value(name) ?? new Map();
    if (!isDict(value)) throw this.fault(name, 'must be a mapping');
    return value;
  }

  list(name: string): Value[] {
    const value = this.value(name) ?? [];
    if (typeof value === 'string') return value.split(',').map((item) => item.trim());
    if (!isList(value)) throw this.fault(name, 'must be a list');
    return value;
  }

  mappings(name: string): Dict[] {
    const items = this.list(name);
    if (!items.every(isDict)) throw this.fault(name, 'must be a list of mappings');
    return items;
  }
}
