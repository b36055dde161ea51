import { dirname } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import type { DataLoader } from '../../formats/loader.ts';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import type { Dict } from '../../values/value.ts';
import { expandRanges, parseAddress } from '../addresses.ts';
import type { Group, Host, InventoryGraph } from '../graph.ts';
import type { VarsPlugins } from '../plugins/vars-plugins.ts';

export interface Ec2Query {
  readonly region: string;
  readonly filters: ReadonlyMap<string, readonly string[]>;
  /** If so, a refusal by AWS gives undefined instead of an error. */
  readonly mayBeForbidden: boolean;
}

export interface AwsAccess {
  readonly profile?: string | undefined;
  readonly endpoint?: string | undefined;
  readonly credentials?:
    | { accessKeyId: string; secretAccessKey: string; sessionToken?: string | undefined }
    | undefined;
  readonly roleArn?: string | undefined;
}

/** What the `aws_ec2` inventory needs from AWS. */
export interface Ec2Service {
  regions(access: AwsAccess, askedRegion: string | undefined): Promise<string[]>;
  /** Instances as the API names their fields, each with the `OwnerId`, `RequesterId` and `ReservationId` of its reservation. */
  instances(access: AwsAccess, query: Ec2Query): Promise<object[] | undefined>;
}

export interface InventoryRequest {
  readonly sources: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  readonly settings: Settings;
  readonly loader: DataLoader;
  readonly warn: (message: string) => void;
  /** For plugins with `use_extra_vars`. */
  readonly extraVars?: Dict | undefined;
  readonly ec2?: Ec2Service | undefined;
  /** Playbook folders, which may hold `inventory_plugins`. */
  readonly pluginFolders?: readonly string[] | undefined;
  /** The run's `--limit`, which a plugin may read. */
  readonly limit?: string | undefined;
  /** For `constructed` with `use_vars_plugins`. */
  readonly varsPlugins?: VarsPlugins | undefined;
  /** Under `meta: refresh_inventory`, plugins pass over their caches. */
  readonly isRefresh?: boolean | undefined;
}

/** One file or host list that is being read into the graph. */
export interface Source extends InventoryRequest {
  readonly path: string;
  readonly graph: InventoryGraph;
  /** The folders of the sources so far. */
  readonly folders: readonly string[];
}

/** Gives a position to the faults that have none. */
export function located<T>(at: () => Position | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof DroverError) error.at ??= at();
    throw error;
  }
}

export function addSourceHost({ graph, path }: Source, name: string, port?: bigint): Host {
  const known = graph.hosts.get(name);
  if (known) return known;
  const variables: Dict = new Map();
  if (port) variables.set('ansible_port', port);
  variables.set('inventory_file', path).set('inventory_dir', path.startsWith('/') ? dirname(path) : 'None');
  return graph.addHost(name, variables);
}

/** Adds the hosts that an entry such as `web[1:3]:2222` stands for. */
export function addHostEntry(source: Source, group: Group, entry: string, variables: Dict): void {
  const address = parseAddress(entry);
  for (const name of expandRanges(address?.host ?? entry)) {
    const host = addSourceHost(source, name, address?.port);
    source.graph.addMember(group, host);
    source.graph.setVariables(host, variables);
  }
}
