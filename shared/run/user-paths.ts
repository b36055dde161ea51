import type { ShownResult } from '../engine/api.ts';
import type { Position } from '../utilities/diagnostic.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';
import type { RunEvent, Workspace } from './api.ts';

/** The event with the user's own paths in what Drover itself says, and in diffs' headers. Other results stay as they are. */
export function withUserPaths(event: RunEvent, { userPaths }: Pick<Workspace, 'userPaths'>): RunEvent {
  const atHome = (at: Position | undefined) => at && { ...at, file: userPaths(at.file) };
  switch (event.kind) {
    case 'play':
      return { ...event, at: atHome(event.at) };
    case 'task':
      return { ...event, task: { ...event.task, at: atHome(event.task.at) } };
    case 'result':
      return withUserDiffs(event, userPaths);
    case 'progress':
      return event.progress.kind === 'item' ? { ...event, progress: withUserDiffs(event.progress, userPaths) } : event;
    case 'included':
      return { ...event, target: userPaths(event.target) };
    case 'warning':
      return { ...event, message: userPaths(event.message) };
    default:
      return event;
  }
}

type Edit = (value: Value) => Value;

/** It copies only what changes, since most results have no diff. */
const inEach =
  (edit: Edit): Edit =>
  (value) => {
    if (!isList(value)) return edit(value);
    const edited = value.map(edit);
    return edited.some((item, index) => item !== value[index]) ? edited : value;
  };

function withEdits(dict: Dict, edits: Readonly<Record<string, Edit>>): Dict {
  let result = dict;
  for (const [name, edit] of Object.entries(edits)) {
    const value = dict.get(name);
    const edited = value && edit(value);
    if (edited && edited !== value) result = new Map(result).set(name, edited);
  }
  return result;
}

/** The result with the user's own paths in the headers of its diffs, and of its items' diffs. */
function withUserDiffs<Shown extends ShownResult>(shown: Shown, userPaths: Workspace['userPaths']): Shown {
  if (!shown.result.has('diff') && !shown.result.has('results')) return shown;
  const inDicts = (edits: Record<string, Edit>) => inEach((value) => (isDict(value) ? withEdits(value, edits) : value));
  const header: Edit = (value) => (typeof value === 'string' ? userPaths(value) : value);
  const diff = inDicts({ before_header: header, after_header: header });
  return { ...shown, result: withEdits(shown.result, { diff, results: inDicts({ diff }) }) };
}
