import type { CatalogStore } from '../shared/catalog/apply/stored.ts';
import { catalogJson } from '../shared/catalog/catalog-json.ts';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';
import type { StackFlags } from './flags.ts';
import { withBackend } from './launch.ts';
import { print } from './output/terminal.ts';

export interface StoredFlags extends StackFlags {
  readonly scope?: string;
}

const notStored = (node: string) =>
  new DroverError(`There is no stored catalog of ${node}.`, { remedy: 'For one on a stack, add --stack.' });

/** Staging and production may each have a node of this name, so there is no guessing. */
async function scopeOf(catalogs: CatalogStore, node: string, chosen: string | undefined): Promise<string> {
  const [scope, ...others] = (await catalogs.scopesOf(node)).filter((one) => (chosen ?? one) === one);
  if (scope === undefined) throw notStored(node);
  if (others.length === 0) return scope;
  throw new DroverError(`${node} has a catalog in several scopes: "${[scope, ...others].join('", "')}".`, {
    remedy: 'Choose one with --scope.',
  });
}

export function forgetNode(name: string, flags: StoredFlags): Promise<number> {
  const node = name.toLowerCase();
  return withBackend(flags, async ({ catalogs }) => {
    await catalogs.forget(await scopeOf(catalogs, node, flags.scope), node);
    print(`Forgot the catalog and the exports of ${node}.`);
    return ExitCode.ok;
  });
}

export function showStored(name: string, flags: StoredFlags): Promise<number> {
  const node = name.toLowerCase();
  return withBackend(flags, async ({ catalogs }) => {
    const catalog = await catalogs.catalogOf(await scopeOf(catalogs, node, flags.scope), node);
    if (!catalog) throw notStored(node);
    const resources = catalog.resources.map((resource) => ({
      ...resource,
      parameters: new Map([...resource.parameters, ...resource.sensitive.map((one) => [one, '[redacted]'] as const)]),
      partlySensitive: undefined,
    }));
    process.stdout.write(`${catalogJson({ ...catalog, resources }, 'stored')}\n`);
    return ExitCode.ok;
  });
}
