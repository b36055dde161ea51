import { createHash } from 'node:crypto';
import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { type ChecksumAlgorithm, checksumAlgorithms } from '../../../host/files/path-state.ts';
import { bytesIn } from '../../../modules/files/support/content.ts';
import type { Parameters } from '../parameters.ts';
import type { Host } from '../resource.ts';
import type { Entry } from './file-plan.ts';

// Where a file's content comes from, and the checksum that it must have.

export const isUrl = (source: string): boolean => /^https?:\/\//.test(source);

export function readSources(parameters: Parameters): string[] {
  const sources = (parameters.texts('source') ?? []).map((source) => source.replace(/^file:(\/\/)?(?=\/)/, ''));
  if (sources.length === 1 && sources.every(isUrl)) return sources;
  if (sources.every((source) => /^(\/|puppet:\/\/[^/]*\/modules\/)/.test(source))) return sources;
  throw parameters.invalid('source', 'puppet:///modules/NAME/PATH, an absolute path on the host, or one HTTP URL');
}

export interface Checksum {
  readonly algorithm: ChecksumAlgorithm;
  readonly value: string;
}

const otherChecksums = ['md5lite', 'sha1lite', 'sha256lite', 'mtime', 'ctime', 'none'] as const;

/** Content is always compared whole, by whichever hash. Only with `checksum_value` does it matter which is named. */
export function readChecksum(parameters: Parameters, hasSource: boolean): Checksum | undefined {
  const hasContent = hasSource || parameters.value('content') !== undefined;
  parameters.choice('checksum', hasContent ? checksumAlgorithms : [...checksumAlgorithms, ...otherChecksums]);
  const value = parameters.text('checksum_value');
  if (value === undefined || !hasSource) return undefined;
  return { algorithm: parameters.choice('checksum', checksumAlgorithms) ?? 'sha256', value: value.toLowerCase() };
}

export async function hasChecksum({ target }: Host, path: string, { algorithm, value }: Checksum): Promise<boolean> {
  const { own, checksums } = (await inspect(target, { paths: [{ path, checksums: [algorithm] }] })).at(path);
  return own?.kind === 'file' && checksums[algorithm] === value;
}

export async function requireChecksum(host: Host, { content, copies }: Entry, checksum: Checksum): Promise<void> {
  const sum =
    content &&
    createHash(checksum.algorithm)
      .update(await bytesIn(content))
      .digest('hex');
  if (copies ? await hasChecksum(host, copies.path, checksum) : sum === checksum.value) return;
  throw new ModuleFailure(`The source does not have the ${checksum.algorithm} checksum that checksum_value gives.`);
}
