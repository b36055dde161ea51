import { textOf } from '../../engine/written.ts';
import type { Evaluation } from '../../template/api.ts';
import type { ConnectionKeywords } from '../../transport/resolve.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { pyRepr } from '../../values/text.ts';
import { type Dict, isDict, isList, parseBoolean, type Value } from '../../values/value.ts';
import type { Lineage } from '../model.ts';

export type Resolver = Pick<Evaluation, 'resolve'>;

/** Evaluates keywords to their types. One that is left out, null or `omit` is undefined. */
export class Keywords {
  /** `inherited` holds those that also come from outer levels. */
  constructor(
    private readonly resolver: Resolver,
    private readonly written: Dict,
    private readonly inherited?: Lineage['keywords'],
  ) {}

  value(name: string): Value | undefined {
    const candidates = this.inherited?.get(name) ?? [this.written.get(name) ?? null];
    for (let index = candidates.length - 1; index >= 0; index--) {
      const candidate = candidates[index] ?? null;
      if (candidate === null) return undefined;
      const value = typeof candidate === 'object' ? this.resolver.resolve(candidate) : candidate;
      if (value !== undefined) return value ?? undefined;
    }
    return undefined;
  }

  text(name: string): string | undefined {
    return this.converted(name, 'text', (value) => (isList(value) || isDict(value) ? undefined : textOf(value)));
  }

  flag(name: string): boolean | undefined {
    return this.converted(name, 'true or false', parseBoolean);
  }

  number(name: string): number | undefined {
    return this.converted(name, 'a number', toNumber);
  }

  integer(name: string): number | undefined {
    return this.converted(name, 'a whole number', (value) => {
      const number = toNumber(value);
      return Number.isInteger(number) ? number : undefined;
    });
  }

  converted<T>(name: string, wanted: string, convert: (value: Value) => T | undefined): T | undefined {
    const value = this.value(name);
    if (value === undefined) return undefined;
    const converted = convert(value);
    if (converted !== undefined) return converted;
    throw new DroverError(`The keyword '${name}' must be ${wanted}, not ${pyRepr(value)}.`, {
      at: positionOf(this.written, name),
    });
  }

  connection(): ConnectionKeywords {
    return {
      connection: this.value('connection'),
      port: this.value('port'),
      remoteUser: this.value('remote_user'),
      become: this.value('become'),
      becomeUser: this.value('become_user'),
      becomeMethod: this.value('become_method'),
      becomeExe: this.value('become_exe'),
      becomeFlags: this.value('become_flags'),
    };
  }
}

export function toNumber(value: Value): number | undefined {
  if (typeof value === 'object' || (typeof value === 'string' && value.trim() === '')) return undefined;
  return Number.isFinite(Number(value)) ? Number(value) : undefined;
}
