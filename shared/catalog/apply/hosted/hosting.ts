import type { ReachHost } from '../../../engine/coded-program.ts';
import { resultOfError } from '../../../engine/result.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import { groupBy } from '../../../utilities/groups.ts';
import type { Catalog, CatalogResource } from '../../api.ts';
import { coreTypes } from '../../ruby-types/core.ts';
import { type ResourceOutcome, type Signal, stronger } from '../evaluation.ts';
import { Parameters, referenceTo, splitReference } from '../parameters.ts';
import { redacted } from '../redaction.ts';
import type { Hosting, Relationship, Unsuitable } from './api.ts';
import { type Division, describeCatalog } from './description.ts';
import type { PuppetServer } from './server.ts';

// The replies of `host/catalog.rb` and `host/evaluation.rb`.

interface Entry {
  readonly resource: string;
  readonly names: readonly unknown[];
  /** For a generated resource: the declared one that it comes from, and the one that it follows in the manifest. */
  readonly parent: string | null;
  readonly follows: string | null;
  readonly tags: readonly string[];
}

interface Opened {
  readonly faults: readonly { readonly resource: string; readonly message: string }[];
  readonly resources: readonly Entry[];
  readonly relationships: readonly Relationship[];
  readonly warnings: readonly string[];
}

interface Evaluated {
  readonly changes: readonly { readonly message: string; readonly signal: Signal }[];
  readonly faults: readonly string[];
  readonly diffs: readonly string[];
  readonly notices: readonly string[];
  readonly warnings: readonly string[];
  readonly altered: readonly string[];
}

function remedyFor(message: string, { type }: CatalogResource): string | undefined {
  if (message.includes('puppet/resource_api')) return 'Install the package ruby-puppet-resource-api on the host.';
  if (!message.startsWith('Puppet on the host has no type')) return undefined;
  const name = coreTypes.has(type)
    ? type
        .toLowerCase()
        .replace(/^sel.*/, 'selinux')
        .replace('zpool', 'zfs')
    : undefined;
  if (!name) return 'Put the module that has it on the module path.';
  return `Put puppetlabs/${name}_core on the module path, or install Debian's puppet-module-puppetlabs-${name}-core on the host.`;
}

/** It has its parent's parameters only so that the same secrets are redacted and its changes are told alike. */
function generatedResource({ resource, tags }: Entry, parent: CatalogResource): CatalogResource {
  const kept = [...parent.parameters].filter(([name]) => name === 'loglevel' || parent.sensitive.includes(name));
  return { ...parent, ...splitReference(resource), tags, parameters: new Map(kept) };
}

function outcomeOf({ changes, faults, diffs, notices }: Evaluated): ResourceOutcome {
  const signal = changes.reduce((sofar: Signal | undefined, change) => stronger(sofar, change.signal), undefined);
  const diff = diffs.length > 0 ? { prepared: diffs.join('').trimStart() } : undefined;
  const told = [...notices.map((message) => ({ message })), ...changes.map(({ message }) => ({ message }))];
  return {
    changes: told.map((change, index) => (index === 0 ? { ...change, diff } : change)),
    faults: faults.map((message) => resultOfError(new ModuleFailure(message))),
    signal,
  };
}

class HostedCatalog implements Hosting {
  catalog: Catalog;
  relationships: readonly Relationship[] = [];
  private readonly byReference: Map<string, CatalogResource>;
  private readonly names = new Map<CatalogResource, readonly string[]>();
  private readonly applied = new Set<CatalogResource>();
  /** References to what Ruby code has altered, and to those of them whose server has ended since. */
  private readonly altered = new Set<string>();
  private forgotten = new Set<string>();

  constructor(
    private readonly server: PuppetServer,
    private readonly reach: ReachHost,
    private readonly division: Division,
  ) {
    this.catalog = division.catalog;
    this.byReference = new Map(this.catalog.resources.map((resource) => [referenceTo(resource), resource]));
  }

  private get secretive(): CatalogResource[] {
    return this.division.catalog.resources.filter(({ sensitive }) => sensitive.length > 0);
  }

  private warn(messages: readonly string[]): void {
    for (const message of messages) this.reach().warn(redacted(message, ...this.secretive));
  }

  /** Throws for a resource that its type does not accept. */
  private async send(): Promise<Opened> {
    const { checkMode, diffMode } = this.reach();
    const fields = { ...describeCatalog(this.division), noop: checkMode, diff: diffMode };
    const opened: Opened = JSON.parse(await this.server.start('open', fields, { isSecret: this.secretive.length > 0 }));
    const [fault] = opened.faults;
    if (!fault) return opened;
    const [resource, message] = [this.byReference.get(fault.resource), redacted(fault.message, ...this.secretive)];
    if (!resource) throw new DroverError(`${fault.resource}: ${message}`);
    throw new Parameters(resource).fault(message, remedyFor(message, resource));
  }

  async open(): Promise<void> {
    const { resources: entries, relationships, warnings } = await this.send();
    this.warn(warnings);
    this.relationships = relationships;
    const { resources, edges } = this.catalog;
    const containers = groupBy(edges, ({ target }) => target);
    const generated = entries.flatMap((entry) => {
      const parent = this.byReference.get(entry.parent ?? '');
      const resource = parent ? generatedResource(entry, parent) : this.byReference.get(entry.resource);
      if (resource) this.names.set(resource, entry.names.map(String));
      return parent && resource ? [{ ...entry, made: resource }] : [];
    });
    const followers = groupBy(generated, ({ follows }) => follows ?? undefined);
    const after = (resource: CatalogResource) => followers.get(referenceTo(resource))?.map(({ made }) => made) ?? [];
    const containment = generated.flatMap(({ resource: target, parent }) =>
      (containers.get(parent ?? '') ?? []).map(({ source }) => ({ source, target })),
    );
    const all = resources.flatMap((resource) => [resource, ...after(resource)]);
    this.catalog = { ...this.catalog, resources: all, edges: [...edges, ...containment] };
  }

  namesOf(resource: CatalogResource): readonly string[] {
    return this.names.get(resource) ?? [];
  }

  runs(resource: CatalogResource): boolean {
    return this.names.has(resource);
  }

  passed(resource: CatalogResource): void {
    this.applied.add(resource);
  }

  /** Gives the faults. */
  private adopt(references: readonly string[]): string[] {
    return references.flatMap((reference) => {
      this.altered.add(reference);
      const resource = this.byReference.get(reference);
      if (!resource || this.runs(resource)) return [];
      if (this.applied.has(resource)) return `it alters ${reference}, which has been applied already`;
      this.names.set(resource, []);
      return [];
    });
  }

  async evaluate(resource: CatalogResource, heard: Signal | undefined): Promise<ResourceOutcome | Unsuitable> {
    const activity = referenceTo(resource);
    const manner = { mayChange: !this.reach().checkMode, isSecret: resource.sensitive.length > 0, activity };
    const ask = async (): Promise<Evaluated | Unsuitable | { closed: true }> => {
      if (!this.forgotten.has(activity))
        return JSON.parse(await this.server.ask('evaluate', { resource: activity, heard }, manner));
      throw new DroverError('The Ruby process in which another resource had altered this one has ended.', {
        remedy: 'Apply the catalog again.',
      });
    };
    try {
      let reply = await ask();
      // A reboot, or a long wait, has ended the server that had the catalog.
      if ('closed' in reply) {
        this.forgotten = new Set(this.altered);
        reply = await this.send().then(ask);
      }
      if ('closed' in reply) throw new DroverError('Something on the host keeps ending the Ruby process.');
      if ('unsuitable' in reply) return reply;
      const outcome = outcomeOf({ ...reply, faults: [...reply.faults, ...this.adopt(reply.altered)] });
      const isShown = outcome.signal !== undefined || outcome.faults.length > 0;
      this.warn([...reply.warnings, ...(isShown ? [] : reply.notices.map((notice) => `${activity}: ${notice}`))]);
      return outcome;
    } catch (error) {
      return { changes: [], faults: [resultOfError(error)] };
    }
  }

  /** Some providers write only now. */
  async close(): Promise<void> {
    const reply = await this.server.ask('close', {}, { mayChange: !this.reach().checkMode });
    this.warn(JSON.parse(reply).warnings);
  }
}

export async function openCatalog(server: PuppetServer, reach: ReachHost, division: Division): Promise<Hosting> {
  const hosting = new HostedCatalog(server, reach, division);
  await hosting.open();
  return hosting;
}
