import type { Catalog, CatalogResource } from '../../api.ts';
import type { ResourceOutcome, Signal } from '../evaluation.ts';

// A hosted resource is applied by its type's own Ruby code, under Puppet's libraries on the host.

export const installAdvice =
  "Install Puppet's libraries on the host: the package puppet-agent or openvox-agent, and with Debian's own also " +
  'ruby-puppet-resource-api. The agent need not run.';

export type Relationship = readonly [earlier: string, later: string, refreshes: boolean, isAutomatic: boolean];

/** The provider does not work on the host. A later resource may yet install what it lacks. */
export interface Unsuitable {
  readonly unsuitable: string;
}

/** A catalog that the host's Ruby has accepted. */
export interface Hosting {
  /** With the resources that Ruby types have generated. */
  readonly catalog: Catalog;
  readonly relationships: readonly Relationship[];
  /** The values of a hosted resource's namevar, by which others may refer to it. */
  namesOf(resource: CatalogResource): readonly string[];
  /** A native resource becomes a hosted one when Ruby code alters it. */
  runs(resource: CatalogResource): boolean;
  /** Applies the resource, and refreshes it if it has `heard` of a change. */
  evaluate(resource: CatalogResource, heard: Signal | undefined): Promise<ResourceOutcome | Unsuitable>;
  /** Tells it of a native resource whose turn is over, so that altering it is a fault. */
  passed(resource: CatalogResource): void;
  close(): Promise<void>;
}
