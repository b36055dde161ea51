import { decodeText } from '../../utilities/bytes.ts';
import { isDict, type Value } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import { flattened } from './parameters.ts';

function textsIn(value: Value | undefined): string[] {
  return flattened(value).flatMap((entry) => {
    if (isDict(entry)) return textsIn([...entry.values()]);
    return entry instanceof Uint8Array ? decodeText(entry) : String(entry);
  });
}

/** The message without these resources' Sensitive values. */
export function redacted(message: string, ...resources: CatalogResource[]): string {
  return resources
    .flatMap(({ sensitive, parameters }) => sensitive.flatMap((name) => textsIn(parameters.get(name))))
    .flatMap((text) => text.split('\n'))
    .map((secret) => secret.trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), message);
}
