import { isLiteral, listOf, textOf } from '../../engine/written.ts';
import { expandHome, findInSearchPath } from '../../template/search.ts';
import { memoized } from '../../utilities/cache.ts';
import { DroverError, ParseError } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';
import { refuseUnknown } from '../../utilities/left-out.ts';
import { positionOf } from '../../values/positions.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { PlayHeader } from '../model.ts';
import type { Project } from '../project.ts';

const literalFiles = new WeakMap<PlayHeader, (Dict | undefined)[]>();

/** `names` is the entry with its templates resolved. */
export function loadFirstFound(project: Project, play: PlayHeader, entry: Value, names = entry): Dict | undefined {
  for (const name of listOf(names)) {
    if (typeof name !== 'string') {
      throw new ParseError('An entry of vars_files must be a file name or a list of them.', {
        at: positionOf(play.written, 'vars_files'),
      });
    }
    const path = findInSearchPath([play.folder], 'vars', name);
    if (path && isFile(path)) return project.loadVariables(path);
    // What is written out was looked for when the project was packed.
    if (!isLiteral(entry)) refuseUnknown(expandHome(name));
  }
  return undefined;
}

/** Reads the files that are the same for every host, once. */
export function loadLiteralVarsFiles(project: Project, play: PlayHeader): void {
  literalFiles.set(
    play,
    play.varsFiles.map((entry) => (isLiteral(entry) ? loadFirstFound(project, play, entry) : undefined)),
  );
}

/** The entry's variables if they were read with the play. */
export const literalVarsFile = (play: PlayHeader, index: number): Dict | undefined => literalFiles.get(play)?.[index];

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
