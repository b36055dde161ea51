import { posix } from 'node:path';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import { flatten } from '../values/objects.ts';
import { toText, withoutLastSlash } from '../values/text.ts';

export const referenceTo = ({ type, title }: CatalogResource): string => `${type}[${title}]`;

export function splitReference(reference: string): { type: string; title: string } {
  const [, type = '', title = ''] = /^([^[]*)\[(.*)\]$/s.exec(reference) ?? [];
  return { type, title };
}

export const cleanPath = (path: string): string => withoutLastSlash(posix.normalize(path));

/** The entries of a parameter that may be a list, without undef. */
export const flattened = (value: Value | undefined): Value[] =>
  flatten([value ?? null]).filter((entry) => entry !== null);

const truths: Readonly<Record<string, boolean>> = { true: true, yes: true, false: false, no: false };

/** Drover's own code cannot apply the resource. Puppet's might. */
export class NotNativeResource extends DroverError {}

/** A resource's parameters. It remembers which were asked for, so that none is ever ignored. */
export class Parameters {
  private readonly asked = new Set<string>();

  constructor(
    readonly resource: CatalogResource,
    private readonly namevar = 'name',
    private readonly takesRegexps = false,
  ) {}

  get name(): string {
    const [own, usual] = [this.text(this.namevar), this.text('name')];
    const name = own ?? usual ?? this.resource.title;
    if (name.includes('\0')) throw this.fault('the title cannot hold a NUL.');
    return name;
  }

  fault(cause: string, remedy?: string): DroverError {
    return new DroverError(`${referenceTo(this.resource)}: ${cause}`, { at: this.resource.at, remedy });
  }

  unsupported(cause: string, remedy?: string): NotNativeResource {
    return new NotNativeResource(`${referenceTo(this.resource)}: ${cause}`, { at: this.resource.at, remedy });
  }

  invalid(name: string, wanted: string): DroverError {
    const value = this.resource.parameters.get(name);
    const isShown = typeof value !== 'object' && !this.resource.sensitive.includes(name);
    return this.unsupported(`${name}${isShown ? ` => '${value}'` : ''} is not supported.`, `Give ${wanted}.`);
  }

  value(name: string): Value | undefined {
    this.asked.add(name);
    if (this.resource.withRegexps?.has(name) && !this.takesRegexps)
      throw this.unsupported(`a regular expression in ${name} is not supported.`, 'Give text.');
    return this.resource.parameters.get(name) ?? undefined;
  }

  /** The source of a regular expression, which may be given as one or as text. */
  pattern(name: string): string | undefined {
    const rich = this.resource.withRegexps?.get(name);
    if (!isDict(rich) || rich.get('__ptype') !== 'Regexp') return this.text(name);
    this.asked.add(name);
    return String(rich.get('__pvalue'));
  }

  scalar(name: string, value: Value): string {
    if (value instanceof Uint8Array) return decodeText(value);
    if (typeof value === 'object') throw this.invalid(name, `text, not ${isDict(value) ? 'a hash' : 'a list'}`);
    return toText(value);
  }

  text(name: string): string | undefined {
    const value = this.value(name);
    if (value === undefined) return undefined;
    const text = this.scalar(name, isList(value) && value.length === 1 ? (value[0] ?? '') : value);
    if (text.includes('\0')) throw this.fault(`${name} cannot hold a NUL.`);
    return text;
  }

  /** For text that goes into a file of one entry a line. */
  line(name: string): string | undefined {
    const text = name === this.namevar ? this.name : this.text(name);
    if (/[\r\n]/.test(text ?? '')) throw this.fault(`${name} cannot hold a line break.`);
    return text;
  }

  bytes(name: string): Buffer | undefined {
    const value = this.value(name);
    if (value instanceof Uint8Array) return Buffer.from(value);
    return value === undefined ? undefined : encodeText(this.scalar(name, value));
  }

  texts(name: string): string[] | undefined {
    const value = this.value(name);
    return value === undefined ? undefined : flattened(value).map((entry) => this.scalar(name, entry));
  }

  path(name: string): string | undefined {
    const path = name === this.namevar ? this.name : this.text(name);
    if (path === undefined || path.startsWith('/')) return path;
    throw this.fault(`${name} must be an absolute path.`);
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (Object.hasOwn(truths, text)) return truths[text];
    throw this.invalid(name, 'true or false');
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
    throw this.invalid(name, 'a number');
  }

  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(name);
    const choice = choices.find((candidate) => candidate === text);
    if (text !== undefined && choice === undefined) throw this.invalid(name, `one of: ${choices.join(', ')}`);
    return choice;
  }

  /** For a type whose `ensure` is present unless it is given as absent. */
  isPresent(): boolean {
    return this.choice('ensure', ['present', 'absent']) !== 'absent';
  }

  /** For parameters that Puppet, too, reads only on other systems or with other providers. */
  passOver(...names: string[]): void {
    for (const name of names) this.asked.add(name);
  }

  refuseOthers(): void {
    const other = [...this.resource.parameters.keys()].find((name) => !this.asked.has(name));
    if (other === undefined) return;
    throw this.unsupported(`the parameter "${other}" is not supported.`, `Use: ${[...this.asked].sort().join(', ')}.`);
  }
}
