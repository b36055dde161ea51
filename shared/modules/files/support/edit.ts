import { ModuleFailure } from '../../../host/failure.ts';
import { folderSteps, lineageQueries, missingFolders } from '../../../host/files/folders.ts';
import { followed, type PathState, type Snapshot } from '../../../host/files/inspect.ts';
import {
  followedBy,
  type InstallOptions,
  installOptions,
  installWork,
  precededBy,
  validationInOneLine,
} from '../../../host/files/install.ts';
import { folderOf } from '../../../host/files/names.ts';
import {
  adjustmentSteps,
  adjustmentWork,
  type Comparison,
  comparePermissions,
  isOwnershipOnly,
  type Permissions,
  permissionInquiry,
  permissionOptions,
} from '../../../host/files/permissions.ts';
import { type Plan, type Work, workOf } from '../../../host/plan.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { ModuleContext } from '../../api.ts';
import { type Codec, requireCodec } from './encoding.ts';
import type { FileTask } from './task.ts';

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
}

export interface Edited {
  /** The whole new text. Undefined leaves the content as it is. */
  readonly text?: string | undefined;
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
  report(outcome: EditOutcome<E>): Omit<Plan, 'work'>;
  /** What a link at the path means. By default the content and the permissions of its target are changed. */
  readonly link?: 'permissions stay on the link' | 'is replaced' | undefined;
}

/** Lines with their ends. */
export const linesIn = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** As Python reads a text file. */
export const withUnixNewlines = (text: string): string => text.replace(/\r\n?/g, '\n');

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
    if (!(error instanceof DroverError) || error instanceof ModuleFailure) throw error;
    throw new ModuleFailure(prefix + error.describe());
  }
}

function planEdit<E extends Edited>(
  args: EditArguments & { readonly codec: Codec },
  editor: Editor<E>,
  snapshot: Snapshot,
  isDryRun: boolean,
): Plan {
  const { codec } = args;
  const given = snapshot.at(args.path);
  const before = textOf(given, codec);
  const edited = attempt(() => editor.edit(before));
  const { text } = edited;

  const written = editor.link === 'is replaced' ? given : followed(given);
  const adjusted =
    editor.link === undefined || (editor.link === 'is replaced' && text !== undefined) ? followed(given) : given;
  const fresh = text === undefined || isDryRun ? undefined : ({ kind: 'file', mode: 0o666 & ~snapshot.umask } as const);
  const current = edited.abandoned ? undefined : (adjusted.own ?? fresh);
  const permissions = current && comparePermissions(adjusted.path, current, args, snapshot);
  const addition = permissions?.adjustment ? 'ownership, perms or SE linux context changed' : '';
  const msg = [edited.msg, addition].filter(Boolean).join(' and ');
  const report = editor.report({ edited, before, permissions, msg });
  if (text === undefined) return { ...report, work: workOf(adjustmentWork(permissions?.adjustment)) };

  const work = (): Work => {
    if (given.target && given.target.kind !== 'file') throw new ModuleFailure(`Not a regular file: '${given.path}'`);
    const onLink = adjusted.own?.kind === 'link';
    const file = {
      path: written.path,
      link: given.path,
      source: codec.encode(text),
      replaces: given.target,
      wanted: onLink ? {} : args,
    };
    const missing = args.create && !given.own ? missingFolders(folderOf(args.path), snapshot) : [];
    const install = precededBy(folderSteps(missing, {}, snapshot), installWork([file], args, snapshot));
    return followedBy(install, adjustmentSteps(onLink ? [permissions?.adjustment] : []));
  };
  return { ...report, work, onFailure: validationInOneLine };
}

/** Reads a text file, has `editor` decide on its new text, and replaces it atomically. */
export function editFile<E extends Edited>(args: EditArguments, editor: Editor<E>, context: ModuleContext): FileTask {
  const codec = requireCodec(args.encoding ?? 'utf-8');
  const inquiry = permissionInquiry(args, [{ path: args.path, content: true }]);
  const above = args.create ? lineageQueries(folderOf(args.path)) : [{ path: folderOf(args.path) }];
  return {
    inquiry: { ...inquiry, paths: [...inquiry.paths, ...above] },
    isForeseeable: isOwnershipOnly(args),
    decide: (snapshot) => planEdit({ ...args, codec }, editor, snapshot, context.checkMode),
  };
}

const headers = (title: string) => ({ before_header: title, after_header: title });

export function textDiff(
  path: string,
  { before = '', edited }: EditOutcome<Edited>,
  context: ModuleContext,
): PlainObject {
  const sides = context.diffMode ? { before, after: edited.text ?? before } : { before: '', after: '' };
  return { ...sides, ...headers(`${path} (content)`) };
}

/** The diff of lineinfile and blockinfile: the text, then owner and mode. */
export function textAndPermissionDiff(path: string, outcome: EditOutcome<Edited>, context: ModuleContext) {
  const { permissions } = outcome;
  if (!permissions) return textDiff(path, outcome, context);
  const sides = permissions.adjustment && { before: permissions.before, after: permissions.after };
  return [textDiff(path, outcome, context), { ...sides, ...headers(`${path} (file attributes)`) }];
}
