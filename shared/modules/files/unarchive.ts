import { expandPaths } from '../../host/expansion.ts';
import { ModuleFailure, NotNative, requireSuccess } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { joinPath, withoutTrailingSlash } from '../../host/files/names.ts';
import { describePath, type PathState } from '../../host/files/path-state.ts';
import {
  accountIds,
  adjustmentCommands,
  comparePermissions,
  isOwnershipOnly,
  permissionInquiry,
  permissionOptions,
} from '../../host/files/permissions.ts';
import { perform } from '../../host/perform.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { type Tools, toolProbes, type Unpacking, unpackerFor, unpackingFailure } from './archives.ts';
import { readContent } from './support/content.ts';
import { findSource } from './support/source.ts';

const options = {
  ...permissionOptions,
  src: {},
  dest: { type: 'path' },
  remote_src: { type: 'bool' },
  copy: { type: 'bool' },
  creates: { type: 'path' },
  decrypt: { type: 'bool', default: true },
  list_files: { type: 'bool', default: false },
  keep_newer: { type: 'bool', default: false },
  include: { type: 'list', elements: 'str', default: [] },
  exclude: { type: 'list', elements: 'str', default: [] },
  extra_opts: { type: 'list', elements: 'str', default: [] },
  validate_certs: { type: 'bool', default: true },
  io_buffer_size: { type: 'int', default: 65_536 },
} as const;

type Arguments = ArgumentsOf<typeof options> & Unpacking;

const name = 'ansible.legacy.unarchive';

/** Gives the archive's path on the host. */
async function bringArchive(args: Arguments, scratch: string, context: ModuleContext): Promise<string> {
  const { target } = context;
  const isRemote = args.remote_src ?? args.copy === false;
  if (isRemote && !args.src.includes('://')) return (await expandPaths(target, [args.src]))[0] ?? args.src;
  const path = joinPath(scratch, 'source');
  if (!isRemote) {
    const { data } = await readContent(findSource(context, 'files', args.src).path, context.files, args.decrypt);
    requireSuccess(await target.read(sh`cat >${path}`, { stdin: data }), 'Could not store the archive on the host');
    return path;
  }
  if (context.checkMode) throw new NotNative('The native unarchive module cannot download in check mode.');
  const download = await context.runModule(
    'ansible.builtin.get_url',
    toDict({ url: args.src, dest: path, validate_certs: args.validate_certs }),
  );
  if (download.get('failed'))
    throw new ModuleFailure(`Failure downloading ${args.src}, ${pyStr(download.get('msg') ?? '')}`);
  return path;
}

function headOf({ path, target, content }: PathState): Buffer {
  if (!target) throw new ModuleFailure(`Source '${path}' does not exist`);
  if (!content) throw new ModuleFailure(`Source '${path}' not readable`);
  if (content.length === 0) throw new ModuleFailure(`Invalid archive '${path}', the file is 0 bytes`);
  return content;
}

/** Sets owner and mode on the members and on the top folders, which an archive need not list. Tells if any changed. */
async function adjustMembers(
  args: Arguments,
  names: readonly string[],
  { target, checkMode }: ModuleContext,
): Promise<boolean> {
  const isLeftAlone = isOwnershipOnly(args) && (args.owner ?? args.group ?? args.mode) === undefined;
  if (checkMode || isLeftAlone) return false;
  const inside = names.filter((member) => !member.split('/').includes('..'));
  const members = new Set(inside.flatMap((member) => [member.split('/')[0] ?? '', withoutTrailingSlash(member)]));
  const paths = [...members].map((member) => joinPath(args.dest, member));
  const snapshot = await inspect(
    target,
    permissionInquiry(
      args,
      paths.map((path) => ({ path })),
    ),
  );
  const commands = adjustmentCommands(
    paths.map((path) => {
      const { own } = snapshot.at(path);
      return own && comparePermissions(path, own, args, snapshot).adjustment;
    }),
  );
  if (commands.length > 0) await perform(target, { commands });
  return commands.length > 0;
}

async function unpack(args: Arguments, tools: Tools, scratch: string, context: ModuleContext): Promise<PlainObject> {
  const { target, checkMode } = context;
  const { src, dest } = args;
  const before = await inspect(target, permissionInquiry(args, [{ path: src, content: 4 }]));
  const unpacker = unpackerFor(args, headOf(before.at(src)), tools);
  const { files, names, differences } = await unpacker.examine(target, scratch);
  if (checkMode && unpacker.handler !== 'ZipArchive') {
    return { skipped: true, msg: `remote module (${name}) does not support check mode when using gtar` };
  }
  let extraction: PlainObject | undefined;
  if (differences.length > 0 && !checkMode) {
    accountIds(args, before, dest);
    const cmd = unpacker.command(dest);
    const reply = await target.change(sh`${cmd}`);
    if (reply.rc !== 0) throw unpackingFailure(args, reply);
    extraction = { cmd, rc: reply.rc, out: decodeText(reply.stdout), err: decodeText(reply.stderr) };
  }
  const adjusted = await adjustMembers(args, names, context);
  const showsDiff = differences.length > 0 && unpacker.handler === 'ZipArchive';
  return {
    changed: differences.length > 0 || adjusted,
    handler: unpacker.handler,
    src,
    dest,
    extract_results: extraction,
    files: args.list_files ? files : undefined,
    diff: showsDiff ? { prepared: `${differences.join('\n')}\n` } : undefined,
    ...describePath((await inspect(target, { paths: [{ path: dest }] })).at(dest)),
  };
}

export const unarchive = defineAction({
  name,
  options,
  mutuallyExclusive: [['include', 'exclude']],
  supportsCheckMode: true,
  async run(given, context) {
    const { target } = context;
    const { src, dest, creates } = given;
    if (given.copy !== undefined && given.remote_src !== undefined) {
      throw new ModuleFailure("parameters are mutually exclusive: ('copy', 'remote_src')");
    }
    if (src === undefined || dest === undefined) throw new ModuleFailure('src (or content) and dest are required');
    const snapshot = await inspect(target, {
      paths: [{ path: dest, probes: toolProbes }, ...(creates ? [{ path: creates }] : [])],
    });
    if (creates && snapshot.at(creates).target) return { skipped: true, msg: `skipped, since ${creates} exists` };
    if (snapshot.at(dest).target?.kind !== 'directory')
      throw new ModuleFailure(`dest '${dest}' must be an existing dir`);
    const { tar = '', tarVersion = '', unzip = '', uid = '' } = snapshot.at(dest).probes;

    const made = requireSuccess(await target.read(sh`mktemp -d "$DROVER_TMP/unpack-XXXXXX"`));
    const scratch = decodeText(made.stdout).trimEnd();
    const clear = () => target.read(sh`rm -rf ${scratch} || { chmod -R u+rwx ${scratch}; rm -rf ${scratch}; }`);
    try {
      const args = { ...given, dest, src };
      const archive = await bringArchive(args, scratch, context);
      const result = await unpack({ ...args, src: archive }, { tar, tarVersion, unzip, uid }, scratch, context);
      await clear();
      return result;
    } catch (error) {
      // After an interruption, the successor needs the folder.
      if (error instanceof ModuleFailure) await clear();
      throw error;
    }
  },
});
