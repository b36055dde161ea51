import type { RunView } from '../../engine/api.ts';
import { isLiteral, listOf, textOf } from '../../engine/written.ts';
import { expandHome, findInSearchPath } from '../../template/search.ts';
import { cached, memoized } from '../../utilities/cache.ts';
import { DroverError, ParseError } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';
import { refuseUnknown } from '../../utilities/left-out.ts';
import { positionOf } from '../../values/positions.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { Site } from '../environment.ts';
import type { PlayHeader } from '../model.ts';
import type { Project } from '../project.ts';

/** `names` is the entry with its templates resolved. */
export function loadFirstFound(
  project: Project,
  play: PlayHeader,
  entry: Value,
  names = entry,
  isPlaying = false,
): Dict | undefined {
  for (const name of listOf(names)) {
    if (typeof name !== 'string') {
      throw new ParseError('An entry of vars_files must be a file name or a list of them.', {
        at: positionOf(play.written, 'vars_files'),
      });
    }
    const path = findInSearchPath([play.folder], 'vars', name);
    if (path && isFile(path)) return project.loadVarsFile(path, isPlaying);
    // What is written out was looked for when the project was packed.
    if (!isLiteral(entry)) refuseUnknown(expandHome(name));
  }
  return undefined;
}

/** A fault in a file that is the same for every host stops the load, and a stack's bundle gets the file. */
export function checkLiteralVarsFiles(project: Project, play: PlayHeader): void {
  for (const entry of play.varsFiles.filter(isLiteral)) loadFirstFound(project, play, entry);
}

const readInStep = memoized((_view: RunView) => memoized((_play: PlayHeader) => new Map<Value, Dict | undefined>()));

/** An entry without templates. Each step reads it again, once for all its hosts. */
export function literalVarsFile(
  { project, lineage: { play }, view }: Site,
  entry: Value,
  isPlaying = false,
): Dict | undefined {
  const read = () => loadFirstFound(project, play, entry, entry, isPlaying);
  return view ? cached(readInStep(view)(play), entry, read) : read();
}

const reportedMissing = memoized((_play: PlayHeader) => new Set<string>());

/** Ansible passes over a missing file in silence. */
export function reportMissing(project: Project, play: PlayHeader, names: Value): void {
  const listed = listOf(names).map(textOf).join(' or ');
  if (reportedMissing(play).has(listed)) return;
  reportedMissing(play).add(listed);
  const at = positionOf(play.written, 'vars_files');
  project.services.warn(
    new DroverError(`The vars file ${listed} was not found, so it is left out.`, { at }).describe(),
  );
}
