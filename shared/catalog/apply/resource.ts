import type { Awaitable, Plan, Report } from '../../host/plan.ts';
import type { PlanContext } from '../../modules/api.ts';
import type { Plain, PlainObject } from '../../values/plain.ts';
import { isDict } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import type { Parameters } from './parameters.ts';

/** One thing that a plan puts right. */
export type Change = {
  readonly message: string;
  readonly diff?: Plain | undefined;
  /** It makes a refresh needless, as starting a service does. */
  readonly absorbsRefresh?: boolean | undefined;
};

/** A resource's result holds nothing but its changes, by property. Plans that follow each other add to it. */
export const telling = (property: string, ...changes: Change[]): Report => ({ result: { [property]: changes } });

/** What a resource has to plan with. It can look at the host, but not change it. */
export interface Host extends PlanContext {
  /** For a module that cannot plan, such as a bridged one: a plan whose action and preview run it. */
  planToRun(module: string, args: PlainObject): Plan;
  wouldChange(plan: Plan): Promise<boolean>;
}

/** A resource whose parameters have been accepted. */
export interface Handler {
  /** Resources that come first if the catalog has them. Of each inner list, only the first that it has. */
  readonly autorequires?: readonly (string | readonly string[] | undefined)[];
  /** Other references that automatic relationships find it by. */
  readonly aliases?: readonly string[];
  /** Called before anything is applied, which is when Puppet looks for what to tidy or purge. See `fromStock`. */
  takeStock?(host: Host): Promise<unknown>;
  plan(host: Host): Awaitable<Plan>;
  /** A type without it ignores notifications. */
  planRefresh?(host: Host): Awaitable<Plan>;
  /** Its own changes refresh it. */
  readonly refreshesItself?: boolean;
  /** Its messages are the user's own text, as those of `notify` are, and so are shown in full. */
  readonly speaks?: boolean;
  /** See `RequestOptions.ignoresAccounts`. */
  readonly ignoresAccounts?: boolean;
}

/** What a resource may know of the rest of the catalog. */
export interface Neighbours {
  /** The paths of all resources that manage a whole file. */
  readonly files: ReadonlySet<string>;
  ofType(type: string): readonly CatalogResource[];
  /** The reference to the group or user that has this number. */
  byId(type: 'Group' | 'User', id: string): string | undefined;
  findFile(puppetUrl: string): string | undefined;
}

/** Reads every parameter that it supports, at once: any other is refused. */
export type ResourceType = (parameters: Parameters, neighbours: Neighbours) => Handler;

export const accountReference = (type: 'Group' | 'User', name: string | undefined, { byId }: Neighbours) =>
  name === undefined ? undefined : /^\d+$/.test(name) ? byId(type, name) : `${type}[${name}]`;

/** A fact of the setup module that is text. */
export async function gatheredFact(host: Host, name: string): Promise<string | undefined> {
  const facts = await host.variable('ansible_facts');
  const fact = isDict(facts) ? facts.get(name) : undefined;
  return typeof fact === 'string' ? fact : undefined;
}
