import { dumpJson } from '../formats/json.ts';
import { type PlainObject, toValue } from '../values/plain.ts';
import { isDict, isList, type Value } from '../values/value.ts';
import type { Catalog, CatalogResource } from './api.ts';
import { mapValues } from './values/objects.ts';
import { toText } from './values/text.ts';

const kinds = {
  builtin: 'compilable_type',
  stage: 'compilable_type',
  defined: 'defined_type',
  class: 'class',
  node: 'unknown',
};

function withoutBytes(value: Value): Value {
  if (isList(value)) return value.map(withoutBytes);
  if (isDict(value)) return mapValues(value, withoutBytes);
  return value instanceof Uint8Array ? toText(value) : value;
}

function resourceFields(resource: CatalogResource): PlainObject {
  const { type, title, tags, at, exported, kind, partlySensitive } = resource;
  const parameters = new Map<Value, Value>([...resource.parameters, ...(partlySensitive ?? [])]);
  const sensitive = resource.sensitive.filter((name) => !partlySensitive?.has(name));
  return {
    type,
    title,
    tags,
    file: at?.file,
    line: at?.line,
    exported,
    kind: kinds[kind],
    parameters: parameters.size > 0 ? withoutBytes(parameters) : undefined,
    sensitive_parameters: sensitive.length > 0 ? sensitive : undefined,
  };
}

/** The catalog in Puppet's JSON format. As there, it holds Sensitive values in the clear. */
export function catalogJson({ node, environment, tags, resources, edges, classes }: Catalog, version: string): string {
  const fields = {
    tags,
    name: node,
    version,
    code_id: null,
    catalog_format: 2,
    environment,
    resources: resources.map(resourceFields),
    edges: edges.map(({ source, target }) => ({ source, target })),
    classes,
  };
  return dumpJson(toValue(fields), { indent: 2, ensureAscii: false });
}
