// Finds what tasks and variables say that may be a path on the controller. It reads parsed values, so a comment says
// nothing. It evaluates nothing, so a path that a template builds is not found.

import { localhostNames } from '../../inventory/graph.ts';
import { earlyTraitsOf, runsHostCommand } from '../../modules/early-traits.ts';
import { builtinName } from '../../playbook/model.ts';
import { withoutComments } from '../../utilities/lines.ts';
import { isDict, isList, sourceText, type Value } from '../../values/value.ts';

export interface Mention {
  /** Relative to one of the folders in which the task looks for files, or absolute. */
  readonly path: string;
  /** Whether it may mean a folder. A bare word such as `secrets` is too often something else. */
  readonly mayBeFolder: boolean;
  /** Whether the file is sent to a host, rather than loaded as tasks or variables. */
  readonly isSent: boolean;
}

interface Place {
  readonly key: string;
  /** The task runs on the controller, so all its paths are the controller's. */
  readonly isLocal: boolean;
  /** `src` is on the host. */
  readonly isRemoteSource: boolean;
}

const proseKeys = /^(name|tags|notify|listen|register|hosts|(fail_|success_)?msg|content|line|block|regexp|replace)$/;
const hostPathKeys = /^(dest|path|creates|removes|chdir|cmd|argv|local_action)$/;
const conditionKeys = /^(when|until|that|changed_when|failed_when)$/;
const folderKeys = /^(src|dest|dir|paths|with_filetree)$/;

const expressions = /\{\{.*?\}\}|\{%.*?%\}/gs;
const readsFiles = /\b(lookup|query|q)\s*\(|\b(include|import|extends)\b|\bis\s+(not\s+)?(exists|file|directory)\b/;
const knownFolder = /\{\{\s*(?:playbook_dir|role_path|inventory_dir)\s*\}\}\/([^\s"';|&<>)]+)/g;
const knownFolderName = /\b(playbook_dir|role_path|inventory_dir)\b/;

const wordsOf = (text: string): string[] => withoutComments(text).match(/[^\s"'=;|&<>()]+/g) ?? [];
/** Up to the last slash before a template. */
const literalFolder = (path: string): string => path.replace(/[^/]*\{\{.*/s, '');

function inExpression(expression: string): Mention[] {
  const isBelowKnownFolder = knownFolderName.test(expression);
  if (!isBelowKnownFolder && !readsFiles.test(expression)) return [];
  // These two need a whole folder: one lists it, and the other keeps a file for each password in it.
  const mayBeFolder = /["'][\w.]*(password|filetree)["']/.test(expression);
  return [...expression.matchAll(/'([^']*)'|"([^"]*)"/g)]
    .flatMap(([, single, double = '']) => [single ?? double, ...wordsOf(single ?? double)])
    .map((text) => (isBelowKnownFolder ? text.replace(/^\//, '') : text))
    .map((text) => ({ path: mayBeFolder ? literalFolder(text) : text, mayBeFolder, isSent: true }));
}

/** What a template's expressions read. Its other text is only output. */
export const mentionsInTemplate = (text: string): Mention[] =>
  (text.replace(/\{#.*?#\}/gs, '').match(expressions) ?? []).flatMap(inExpression);

function inText(text: string, place: Place): Mention[] {
  const { key, isLocal, isRemoteSource } = place;
  if (conditionKeys.test(key)) return inExpression(text);
  const evaluated = mentionsInTemplate(text);
  if (proseKeys.test(key)) return evaluated;
  const isHostKey = hostPathKeys.test(key) || runsHostCommand(key);
  const isOnHost = key === 'src' ? isRemoteSource : isHostKey && !(key === 'dest' && isRemoteSource);
  const belowKnown = Array.from(withoutComments(text).matchAll(knownFolder), ([, path = '']) => path);
  const paths = [...belowKnown];
  if (isLocal || !isOnHost) paths.push(text.trim());
  if (isLocal && isOnHost) paths.push(...wordsOf(text));
  if (earlyTraitsOf(key).sendsProgram) paths.push(...wordsOf(text).slice(0, 1));
  const own = paths.map((path) => ({
    path: key === 'dest' ? literalFolder(path) : path,
    mayBeFolder: folderKeys.test(key) || path.includes('/'),
    isSent: key === 'src' || isOnHost,
  }));
  const pairs = isOnHost && !isLocal ? [] : [...text.matchAll(/(?:^|\s)(\w+)=["']?((?:\{\{.*?\}\}|[^\s"'])+)/g)];
  const inner = { ...place, isRemoteSource: isRemoteSource || /\bremote_src=(yes|true)/i.test(text) };
  return [
    ...evaluated,
    ...own,
    ...pairs.flatMap(([, name = '', value = '']) => inText(value, { ...inner, key: name })),
  ];
}

function inValue(value: Value, place: Place): Mention[] {
  if (isList(value)) return value.flatMap((item) => inValue(item, place));
  if (!isDict(value)) {
    const text = sourceText(value);
    return text === undefined ? [] : inText(text, place);
  }
  const isController = (key: string) => ['local', ...localhostNames].includes(String(value.get(key)));
  const isLocal =
    place.isLocal || value.has('local_action') || ['delegate_to', 'connection', 'hosts'].some(isController);
  const isRemoteSource =
    place.isRemoteSource || /^(yes|true)$/i.test(String(value.get('remote_src'))) || value.get('mode') === 'pull';
  return [...value].flatMap(([name, entry]) => {
    const key = builtinName(String(name));
    const { hasRemoteSource = false } = earlyTraitsOf(key);
    return inValue(entry, { key, isLocal, isRemoteSource: isRemoteSource || hasRemoteSource });
  });
}

/** Of a playbook, a task file or variables. */
export const mentionsIn = (document: Value, isLocal = false): Mention[] =>
  inValue(document, { key: '', isLocal, isRemoteSource: false });
