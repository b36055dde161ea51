import type { Codec } from '../../../formats/encodings.ts';
import type { Reader } from '../../../host/api.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import type { Permissions } from '../../../host/files/effects.ts';
import { folderCommands, lineageQueries, missingFolders, newFile } from '../../../host/files/folders.ts';
import { type InstallOptions, installOptions, installWork, validationInOneLine } from '../../../host/files/install.ts';
import { folderOf } from '../../../host/files/names.ts';
import { followed, type PathState, type Snapshot } from '../../../host/files/path-state.ts';
import type { Current } from '../../../host/files/permissions.ts';
import {
  adjustmentCommands,
  adjustmentWork,
  type Comparison,
  comparePermissions,
  isOwnershipOnly,
  permissionInquiry,
  permissionOptions,
} from '../../../host/files/permissions.ts';
import { basisOf } from '../../../host/files/text-file.ts';
import { followedBy, type Plan, precededBy, type Report, type Work, withPreview, workOf } from '../../../host/plan.ts';
import type { ByteSource } from '../../../transport/api.ts';
import { encodeText } from '../../../utilities/bytes.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import { isLongerThan, type Pieces, shortPieces } from '../../../utilities/pieces.ts';
import { Overrun } from '../../../utilities/watchdog.ts';
import type { Plain, PlainObject } from '../../../values/plain.ts';
import { requireCodec } from './encoding.ts';
import { planOnPaths, writingBeforeOwner } from './planning.ts';

/** The arguments that lineinfile, blockinfile and replace share. */
export const editOptions = {
  ...permissionOptions,
  ...installOptions,
  path: { type: 'path', required: true, aliases: ['dest', 'destfile', 'name'] },
  encoding: { default: 'utf-8' },
} as const;

export interface EditArguments extends Permissions, InstallOptions {
  readonly path: string;
  readonly encoding?: string | undefined;
  /** Make the folders above a file that is missing. */
  readonly create?: boolean | undefined;
  /** Write into a file that has several names, so that they all get the new text. */
  readonly keepsHardLinks?: boolean | undefined;
}

export interface Edited {
  /** The whole new text. Undefined leaves the content as it is. */
  readonly text?: string | Pieces | undefined;
  readonly msg?: string;
  /** Leaves owner and mode alone too. */
  readonly abandoned?: boolean;
}

export interface EditOutcome<E extends Edited> {
  readonly edited: E;
  /** Undefined if there was no file. */
  readonly before: string | undefined;
  /** Undefined if there is no file to compare, as for a new one in check mode. */
  readonly permissions: Comparison | undefined;
  /** With Ansible's addition about a changed owner or mode. */
  readonly msg: string;
}

export interface Editor<E extends Edited> {
  /** Gets undefined if there is no file. */
  edit(text: string | undefined): E;
  report(outcome: EditOutcome<E>): Report;
  /** The result's field for the name of a backup. */
  readonly backupField?: string;
  /** Whether the result tells the file's owner, mode and size. */
  readonly describesFile?: boolean;
  /** It is none of Ansible's, which make a file private if they cannot keep its owner. */
  readonly keepsMode?: boolean;
  /** The folders above a missing file are made, unreported, even if there is nothing to write. */
  readonly alwaysMakesFolders?: boolean;
  /** What a link at the path means. By default the content and the permissions of its target are changed. */
  readonly link?: 'permissions stay on the link' | 'is replaced' | undefined;
}

/** Lines with their ends. */
export const linesIn = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** As Python reads a text file. */
export const withUnixNewlines = (text: string): string => text.replace(/\r\n?/g, '\n');

export const wholeText = (text: string | Pieces): string => (typeof text === 'string' ? text : [...text].join(''));

const longestHeldText = 4 * 2 ** 20;

/** A long text is encoded as it is sent, so that neither it nor its bytes are held whole. */
function encoded(text: string | Pieces, codec: Codec): Buffer | ByteSource {
  const pieces = typeof text === 'string' ? [text] : text;
  // Other codecs may start each piece with a byte order mark.
  if (codec.encode !== encodeText || !isLongerThan(pieces, longestHeldText)) return codec.encode(wholeText(text));
  let length = 0;
  for (const piece of shortPieces(pieces)) length += encodeText(piece).length;
  return {
    length,
    async *open() {
      for (const piece of shortPieces(pieces)) yield encodeText(piece);
    },
  };
}

function textOf({ path, target, content, resolved }: PathState, codec: Codec): string | undefined {
  if (!target) return undefined;
  if (target.kind === 'directory') throw new ModuleFailure(`Path ${path} is a directory !`, { rc: 256 });
  if (content) return codec.decode(content);
  if (resolved === '/dev/null') return '';
  const reason = target.kind === 'file' ? '[Errno 13] Permission denied' : 'Not a regular file';
  throw new ModuleFailure(`${reason}: '${path}'`);
}

/** Turns a fault in the user's pattern into a failed task. */
export function attempt<T>(work: () => T, prefix = ''): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof DroverError) || error instanceof ModuleFailure || error instanceof Overrun) throw error;
    throw new ModuleFailure(prefix + error.describe());
  }
}

function planEdit<E extends Edited>(args: EditArguments, codec: Codec, editor: Editor<E>, snapshot: Snapshot): Plan {
  const given = snapshot.at(args.path);
  const before = textOf(given, codec);
  const edited = attempt(() => editor.edit(before));
  const { text } = edited;
  const subject = editor.describesFile ? given : undefined;

  const written = editor.link === 'is replaced' ? given : followed(given);
  const adjusted =
    editor.link === undefined || (editor.link === 'is replaced' && text !== undefined) ? followed(given) : given;

  function compared(current: Current | undefined) {
    const permissions = current && comparePermissions(adjusted.path, current, args, snapshot);
    const addition = permissions?.adjustment ? 'ownership, perms or SE linux context changed' : '';
    const msg = [edited.msg, addition].filter(Boolean).join(' and ');
    return { adjustment: permissions?.adjustment, report: editor.report({ edited, before, permissions, msg }) };
  }

  function writing(content: string | Pieces, current: Current): Plan {
    const { adjustment, report } = compared(current);
    const work = (): Work => {
      if (given.target && given.target.kind !== 'file') throw new ModuleFailure(`Not a regular file: '${given.path}'`);
      const onLink = adjusted.own?.kind === 'link';
      const file = {
        path: written.path,
        link: given.path,
        source: encoded(content, codec),
        replaces: given.target,
        wanted: onLink ? {} : args,
        basis: basisOf(given),
        temporary: editor.keepsMode ? undefined : { mode: 0o600 },
      };
      const missing = args.create && !given.own ? missingFolders(folderOf(args.path), snapshot) : [];
      const options = { ...args, inPlace: args.keepsHardLinks && (given.target?.links ?? 1) > 1 };
      const install = precededBy(folderCommands(missing, {}, snapshot), installWork([file], options, snapshot));
      return followedBy(install, adjustmentCommands(onLink ? [adjustment] : []));
    };
    return { ...report, subject, work, backupField: editor.backupField, failed: validationInOneLine };
  }

  if (text === undefined) {
    const { adjustment, report } = compared(edited.abandoned ? undefined : adjusted.own);
    if (editor.alwaysMakesFolders && !given.own) {
      const commands = folderCommands(missingFolders(folderOf(args.path), snapshot), {}, snapshot);
      return { ...report, subject, changed: false, work: workOf({ commands }) };
    }
    return { ...report, subject, work: workOf(adjustmentWork(adjustment)) };
  }
  if (adjusted.own) return writing(text, adjusted.own);
  return withPreview(compared(undefined).report, () => writing(text, newFile(args.path, snapshot)));
}

/** Reads a text file, has `editor` decide on its new text, and replaces it atomically if it is still what was read. */
export async function editFile<E extends Edited>(
  args: EditArguments,
  editor: Editor<E>,
  target: Reader,
): Promise<Plan> {
  const codec = await requireCodec(args.encoding ?? 'utf-8');
  const own = permissionInquiry(args, [{ path: args.path, content: true }]);
  const above = args.create ? lineageQueries(folderOf(args.path)) : [{ path: folderOf(args.path) }];
  const inquiry = { ...own, paths: [...own.paths, ...above], isForeseeable: isOwnershipOnly(args) };
  return writingBeforeOwner(target, args, (wanted) =>
    planOnPaths(target, inquiry, (snapshot) => planEdit(wanted, codec, editor, snapshot)),
  );
}

const headers = (title: string) => ({ before_header: title, after_header: title });

/** Ansible's editing modules give a `diff` in any case, but with the texts only in diff mode. */
function reportWith(result: PlainObject, outcome: EditOutcome<Edited>, diffOf: (sides: PlainObject) => Plain): Report {
  const { before = '', edited } = outcome;
  return {
    result: { ...result, diff: diffOf({ before: '', after: '' }) },
    diff: () => diffOf({ before, after: wholeText(edited.text ?? before) }),
  };
}

export const withTextDiff = (result: PlainObject, path: string, outcome: EditOutcome<Edited>): Report =>
  reportWith(result, outcome, (sides) => ({ ...sides, ...headers(`${path} (content)`) }));

/** The diff of lineinfile and blockinfile: the text, then owner and mode. */
export function withTextAndPermissionDiff(result: PlainObject, path: string, outcome: EditOutcome<Edited>): Report {
  const { permissions } = outcome;
  if (!permissions) return withTextDiff(result, path, outcome);
  const attributes = permissions.adjustment && { before: permissions.before, after: permissions.after };
  return reportWith(result, outcome, (sides) => [
    { ...sides, ...headers(`${path} (content)`) },
    { ...attributes, ...headers(`${path} (file attributes)`) },
  ]);
}
