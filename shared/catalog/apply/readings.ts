import { type Inquiry, inspect, mergeInquiries, type Snapshot } from '../../host/files/inspect.ts';
import { sequelFor } from '../../host/plan.ts';
import type { ModuleContext } from '../../modules/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { CatalogResource } from '../api.ts';
import type { Plan } from './plan.ts';
import type { Relay } from './resource.ts';

/** A shorter row of resources is left to the rehearsals, which need fewer round trips where types are mixed. */
const [shortestRow, longestRow] = [64, 256];

/**
 * Answers resources' inquiries before they ask: that of the next one along with a change, and those of a long row with
 * a few processes for all. A reading holds only until the host is changed.
 */
export class Readings {
  private readonly places: ReadonlyMap<CatalogResource, number>;
  private readonly inquiries: readonly (Inquiry | undefined)[];
  /** It serves the places from `first` up to, and without, `end`. */
  private known: { readonly snapshot: Snapshot; readonly first: number; readonly end: number } | undefined;
  /** No row is read before this place, since changes tend to come together. */
  private resumesAt = 0;

  /** `applied` is in the order of applying. */
  constructor(
    applied: readonly CatalogResource[],
    { resources }: Plan,
    private readonly host: ModuleContext,
  ) {
    this.places = new Map(applied.map((resource, place) => [resource, place]));
    this.inquiries = applied.map((one) =>
      one.sensitive.length > 0 ? undefined : resources.get(one)?.handler.inquiry?.(host),
    );
  }

  /** Whether the resource's inquiry is answered, if need be by reading the row that starts with it. */
  async cover(resource: CatalogResource): Promise<boolean> {
    const first = this.places.get(resource) ?? 0;
    if (!this.snapshotAt(first) && first >= this.resumesAt) await this.readRow(first);
    return this.snapshotAt(first) !== undefined;
  }

  relayFor(resource: CatalogResource): Relay {
    const place = this.places.get(resource) ?? 0;
    const accept = (snapshot: Snapshot) => {
      this.known = { snapshot, first: place + 1, end: place + 2 };
    };
    return { brought: this.snapshotAt(place), sequel: sequelFor(this.inquiries[place + 1], accept) };
  }

  /** Call it after a resource that may have changed the host. Only what its own change brought back still holds. */
  changedBy(resource: CatalogResource): void {
    const place = this.places.get(resource) ?? 0;
    if (this.known?.first !== place + 1) this.known = undefined;
    this.resumesAt = place + shortestRow;
  }

  private snapshotAt(place: number): Snapshot | undefined {
    const { known } = this;
    return known && known.first <= place && place < known.end ? known.snapshot : undefined;
  }

  private async readRow(first: number): Promise<void> {
    const row: Inquiry[] = [];
    for (const inquiry of this.inquiries.slice(first, first + longestRow)) {
      if (!inquiry) break;
      row.push(inquiry);
    }
    if (row.length < shortestRow) return;
    this.resumesAt = first + row.length;
    try {
      this.known = { snapshot: await inspect(this.host.target, mergeInquiries(row)), first, end: this.resumesAt };
    } catch (error) {
      // Each resource then finds out for itself whose trouble it is.
      if (!(error instanceof DroverError)) throw error;
    }
  }
}
