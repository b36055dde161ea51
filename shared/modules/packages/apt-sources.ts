import { ModuleFailure } from '../../host/failure.ts';
import { joinLines, linesOf } from '../../utilities/lines.ts';

export const sourcesFolder = '/etc/apt/sources.list.d';

interface SourceLine {
  readonly enabled: boolean;
  /** With single spaces. Undefined if the line holds no source. */
  readonly source: string | undefined;
  readonly comment: string;
}

function parseLine(line: string): SourceLine {
  const text = line.trim();
  const enabled = !text.startsWith('#');
  const [body = '', ...comment] = text.slice(enabled ? 0 : 1).split('#');
  const words = body.trim().split(/\s+/);
  const isSource = words[0] === 'deb' || words[0] === 'deb-src';
  return { enabled, source: isSource ? words.join(' ') : undefined, comment: comment.join('#').trim() };
}

export function parseSource(repo: string): string {
  const { enabled, source } = parseLine(repo);
  if (!enabled || source === undefined) throw new ModuleFailure(`Invalid repository string: ${repo}`);
  return source;
}

/** A file name made of the source's address, without its credentials. */
export function suggestedName(source: string): string {
  const [, address = ''] = source
    .replace(/\[[^\]]+\]/g, '')
    .replace(/\w+:\/\//g, '')
    .split(/\s+/);
  return (address.slice(address.indexOf('@') + 1).match(/[a-z\d]+/gi) ?? []).join('_');
}

/** The new text of each file that must change. An empty text means that the file goes. */
export function editSources(files: ReadonlyMap<string, string>, source: string, isWanted: boolean, home: string) {
  const edits = new Map<string, string>();
  let isListed = false;
  for (const [path, text] of files) {
    const lines = linesOf(text);
    const edited = lines.flatMap((line) => {
      const parsed = parseLine(line);
      if (parsed.source !== source) return line;
      isListed = true;
      if (parsed.enabled === isWanted) return line;
      return isWanted ? `${source}${parsed.comment && ` # ${parsed.comment}`}` : [];
    });
    if (joinLines(edited) !== joinLines(lines)) edits.set(path, joinLines(edited));
  }
  if (isWanted && !isListed) edits.set(home, joinLines([...linesOf(files.get(home) ?? ''), source]));
  return edits;
}
