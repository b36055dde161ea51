import type { Script } from '../../transport/script.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import type { Reader } from '../api.ts';
import { ModuleFailure } from '../failure.ts';
import { sha1Of } from '../guard.ts';
import type { Work } from '../plan.ts';
import type { Basis } from './effects.ts';
import { inspect } from './inspect.ts';
import { installWork } from './install.ts';
import { followed, type PathState, type Snapshot } from './path-state.ts';

/** Empty if there is no such file. */
export function textIn({ path, target, content }: PathState): string {
  if (target && !content) throw new ModuleFailure(`Failed to open ${path}: it is not a readable file.`);
  return content ? decodeText(content) : '';
}

/** For a file whose content was asked for. Undefined for what is no regular file, such as /dev/null. */
export const basisOf = ({ target, content }: PathState): Basis | undefined =>
  target ? content && { sha1: sha1Of(content) } : 'absent';

/** Replaces the entry atomically, if it still holds what was read. It keeps its owner and mode. */
export function replacement(file: PathState, text: string, snapshot: Snapshot): Work {
  const replaces = file.own?.kind === 'file' ? file.own : undefined;
  const installation = { path: file.path, source: encodeText(text), replaces, wanted: {}, basis: basisOf(file) };
  return installWork([installation], {}, snapshot);
}

/** The text that an edit starts from: the one that was read, unless it is about to join earlier edits of it. */
export const textToEdit = (target: Reader, subject: string | undefined, read: string): string =>
  (subject === undefined ? undefined : target.sharing?.pendingText(subject)) ?? read;

/** Reads a file through any link, and in the same round trip the output of each probe. */
export async function readTextFile(target: Reader, path: string, probes: Readonly<Record<string, Script>> = {}) {
  // The items of a loop or a catalog share this file's probes by name, and each may ask about something else.
  const byText = Object.fromEntries(Object.values(probes).map((probe) => [probe.text, probe]));
  const snapshot = await inspect(target, { paths: [{ path, content: true, probes: byText }] });
  const file = snapshot.at(path);
  return {
    exists: file.target !== undefined,
    text: textIn(file),
    probes: Object.fromEntries(Object.entries(probes).map(([name, { text }]) => [name, file.probes[text]])),
    replaceWith: (text: string) => replacement(followed(file), text, snapshot),
  };
}

export type TextFile = Awaited<ReturnType<typeof readTextFile>>;
