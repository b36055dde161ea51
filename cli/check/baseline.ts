// The findings that a project has accepted, so that only new ones fail its CI.
import { dirname, relative, resolve } from 'node:path';
import { z } from 'zod';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { isFile, readSourceFile, sourceFileText } from '../../shared/utilities/files.ts';
import { groupBy } from '../../shared/utilities/groups.ts';
import { replaceFile } from '../write-file.ts';
import type { Finding } from './finding.ts';

const entrySchema = z.strictObject({
  file: z.string(),
  kind: z.string(),
  name: z.string(),
  on: z.enum(['every back end', 'a stack']),
  count: z.int().positive(),
});
const baselineSchema = z.strictObject({ version: z.literal(1), accepted: z.array(entrySchema) });

type Entry = z.infer<typeof entrySchema>;

const isUnsupported = ({ embedded, stack }: Finding) => embedded === 'unsupported' || stack === 'unsupported';
const keyOf = ({ file, kind, name, on }: Omit<Entry, 'count'>) => JSON.stringify([file, kind, name, on]);

/** It holds no line and no absolute path, so that it outlives edits above it and a checkout in another place. */
function entryFor({ at, kind, name, embedded }: Finding, baseline: string): Omit<Entry, 'count'> {
  const near = (path: string) => (path.startsWith('/') ? relative(dirname(resolve(baseline)), path) : path);
  return {
    file: near(at?.file ?? ''),
    kind,
    name: near(name),
    on: embedded === 'unsupported' ? 'every back end' : 'a stack',
  };
}

export function writeBaseline(path: string, findings: readonly Finding[]): void {
  const groups = groupBy(
    findings.filter(isUnsupported).map((found) => entryFor(found, path)),
    keyOf,
  );
  const accepted = [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, same]) => ({ ...same[0], count: same.length }));
  replaceFile(path, `${JSON.stringify({ version: 1, accepted }, null, 2)}\n`);
}

function readBaseline(path: string): Entry[] {
  const remedy = 'Write it with --update-baseline.';
  if (!isFile(path)) throw new DroverError(`There is no baseline ${path}.`, { remedy });
  try {
    return baselineSchema.parse(JSON.parse(sourceFileText(readSourceFile(path), path))).accepted;
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const cause = issue ? `${issue.path.join('.')}: ${issue.message}` : error.message;
    throw new DroverError(`The baseline ${path} cannot be read: ${cause}.`, { remedy });
  }
}

/** `fixed` counts the accepted findings that no longer come up. */
export function applyBaseline(path: string, findings: readonly Finding[]): { findings: Finding[]; fixed: number } {
  const left = new Map<string, number>();
  for (const entry of readBaseline(path)) left.set(keyOf(entry), (left.get(keyOf(entry)) ?? 0) + entry.count);
  const judged = findings.map((found) => {
    const key = keyOf(entryFor(found, path));
    const count = isUnsupported(found) ? (left.get(key) ?? 0) : 0;
    if (count === 0) return found;
    left.set(key, count - 1);
    return { ...found, accepted: true };
  });
  return { findings: judged, fixed: [...left.values()].reduce((sum, count) => sum + count, 0) };
}
