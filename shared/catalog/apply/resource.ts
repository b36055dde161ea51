import { ModuleFailure } from '../../host/failure.ts';
import type { ModuleContext } from '../../modules/api.ts';
import { type Plain, type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import { isDict } from '../../values/value.ts';
import type { Parameters } from './parameters.ts';

/** One thing that was put right, or under noop would have been. */
export interface Change {
  readonly message: string;
  readonly diff?: Plain | undefined;
}

export interface Host extends ModuleContext {
  /** The same host in check mode: for asking a module what it would do. */
  readonly preview: ModuleContext;
}

/** A resource whose parameters have been accepted. Under `host.checkMode` it changes nothing. */
export interface Handler {
  /** Resources that come first if the catalog has them. Of each inner list, only the first that it has. */
  readonly autorequires?: readonly (string | readonly string[] | undefined)[];
  sync(host: Host): Promise<Change[]>;
  /** A type without it ignores notifications. It is not called under noop. */
  refresh?(host: Host): Promise<void>;
  /** Whether these changes make a refresh needless, as starting a service does. */
  absorbsRefresh?(changes: readonly Change[]): boolean;
  /** Its own changes refresh it. */
  readonly refreshesItself?: boolean;
  /** Its messages are what the user asked to see. */
  readonly speaks?: boolean;
}

/** What a resource may know of the rest of the catalog. */
export interface Neighbours {
  /** The paths of all file resources. */
  readonly files: ReadonlySet<string>;
  /** The reference to the group or user that has this number. */
  byId(type: 'Group' | 'User', id: string): string | undefined;
  findFile(puppetUrl: string): string | undefined;
}

export interface ResourceType {
  /** The parameter that `name` and the title stand for. */
  readonly namevar: string;
  /** Reads every parameter that it supports, at once: any other is refused. */
  prepare(parameters: Parameters, neighbours: Neighbours): Handler;
}

export const accountReference = (type: 'Group' | 'User', name: string | undefined, { byId }: Neighbours) =>
  name === undefined ? undefined : /^\d+$/.test(name) ? byId(type, name) : `${type}[${name}]`;

/** Runs a module, and throws its failure. */
export async function useModule(host: ModuleContext, name: string, args: PlainObject) {
  const result = await host.runModule(name, toDict(args));
  if (result.get('failed') === true) throw new ModuleFailure(pyStr(result.get('msg') ?? `${name} failed`).trim());
  return { result, changed: result.get('changed') === true };
}

/** A fact of the setup module that is text. */
export async function gatheredFact(host: ModuleContext, name: string): Promise<string | undefined> {
  const facts = await host.variable('ansible_facts');
  const fact = isDict(facts) ? facts.get(name) : undefined;
  return typeof fact === 'string' ? fact : undefined;
}
