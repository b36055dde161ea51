import { relative } from 'node:path';
import { isFile, pathsBelow, readSourceFile, statIfPresent } from '../../../utilities/files.ts';
import type { PlainObject } from '../../../values/plain.ts';
import { type Dict, isDict, isList, type Value } from '../../../values/value.ts';
import type { Catalog, CatalogResource } from '../../api.ts';
import { tagged } from '../../values/deferred.ts';
import { mapValues } from '../../values/objects.ts';
import { flattened, referenceTo, splitReference } from '../parameters.ts';

// A catalog as `host/catalog.rb` takes it.

/** A catalog, sorted out by what applies each resource. */
export interface Division {
  readonly catalog: Catalog;
  readonly hosted: ReadonlySet<CatalogResource>;
  /** References by which Puppet would find a native resource, apart from its own. */
  readonly aliases: readonly string[];
  findFile(puppetUrl: string): string | undefined;
}

/** Puppet's spelling of what JSON lacks. */
function richData(value: Value): Value {
  if (isList(value)) return value.map(richData);
  if (isDict(value)) return mapValues(value, richData);
  if (!(value instanceof Uint8Array)) return value;
  return tagged('Binary', { __pvalue: Buffer.from(value).toString('base64') });
}

function describeResource(resource: CatalogResource, isHosted: boolean): PlainObject {
  const { type, title, tags, kind, parameters, partlySensitive, withRegexps } = resource;
  const described = { reference: referenceTo(resource), type, title, tags };
  if (kind !== 'builtin') return { ...described, contains: true };
  return {
    ...described,
    hosted: isHosted,
    parameters: richData(new Map<Value, Value>([...parameters, ...(partlySensitive ?? []), ...(withRegexps ?? [])])),
    sensitive_parameters: resource.sensitive.filter((name) => !partlySensitive?.has(name)),
  };
}

const describeAlias = (reference: string): PlainObject => ({ reference, ...splitReference(reference), contains: true });

/** What hosted resources name as `puppet:///modules/…`, by its path in the module path: its mode, and a file's content. */
function namedFiles({ hosted, findFile }: Division): Dict {
  const files = new Map<Value, Value>();
  for (const url of [...hosted].flatMap(({ parameters }) => flattened([...parameters.values()]))) {
    const [, module, name] = (typeof url === 'string' && /^puppet:\/\/[^/]*\/modules\/(\w+)\/?(.*)$/s.exec(url)) || [];
    const root = module && findFile(String(url));
    for (const path of root ? [root, ...pathsBelow(root)] : []) {
      const place = [module, 'files', name, relative(String(root), path)].filter(Boolean).join('/');
      const mode = BigInt((statIfPresent(path)?.mode ?? 0o755) & 0o777);
      files.set(place, [mode, isFile(path) ? readSourceFile(path).toString('base64') : null]);
    }
  }
  return files;
}

export function describeCatalog(division: Division): PlainObject {
  const { catalog, hosted, aliases } = division;
  return {
    node: catalog.node,
    resources: catalog.resources.map((resource) => describeResource(resource, hosted.has(resource))),
    aliases: aliases.map(describeAlias),
    edges: catalog.edges.map(({ source, target }) => [source, target]),
    files: namedFiles(division),
  };
}
