import type { Target } from '../../transport/api.ts';
import type { Script } from '../../transport/script.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { withAdminPath } from '../commands.ts';
import { ModuleFailure } from '../failure.ts';
import type { Work } from '../plan.ts';
import { followed, inspect, type PathState, type Snapshot } from './inspect.ts';
import { installWork } from './install.ts';
import type { Permissions } from './permissions.ts';

/** Empty if there is no such file. */
export function textIn({ path, target, content }: PathState): string {
  if (target && !content) throw new ModuleFailure(`Failed to open ${path}: it is not a readable file.`);
  return content ? decodeText(content) : '';
}

/** Replaces the entry atomically. It keeps its owner and mode, unless `wanted` says otherwise. */
export function replacement(file: PathState, text: string, snapshot: Snapshot, wanted: Permissions = {}): Work {
  const replaces = file.own?.kind === 'file' ? file.own : undefined;
  return installWork([{ path: file.path, source: encodeText(text), replaces, wanted }], {}, snapshot);
}

/** Reads a file through any link, and in the same round trip the output of each probe. */
export async function readTextFile(target: Target, path: string, probes: Readonly<Record<string, Script>> = {}) {
  const snapshot = await inspect(target, { paths: [{ path, content: true, probes: { withAdminPath, ...probes } }] });
  const file = snapshot.at(path);
  return {
    exists: file.target !== undefined,
    text: textIn(file),
    probes: file.probes,
    replaceWith: (text: string) => replacement(followed(file), text, snapshot),
  };
}

export type TextFile = Awaited<ReturnType<typeof readTextFile>>;
