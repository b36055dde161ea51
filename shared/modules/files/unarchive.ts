import { usersEnvironment } from '../../host/commands.ts';
import { expandPaths } from '../../host/expansion.ts';
import { ModuleFailure, requireSuccess } from '../../host/failure.ts';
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
import { type Plan, type Work, workOf } from '../../host/plan.ts';
import { boundFor } from '../../transport/scratch.ts';
import { sh } from '../../transport/script.ts';
import { parseBoolean } from '../../values/value.ts';
import type { Module, PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { downloadInto, roomyFolder } from '../network/download.ts';
import { type Tools, toolProbes, type Unpacking, unpackerFor, unpackingFailure } from './archives.ts';
import { readContent } from './support/content.ts';
import { findSource, sourceUnlessRemote } from './support/source.ts';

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
async function bringArchive(args: Arguments, scratch: string, context: PlanContext): Promise<string> {
  const { target } = context;
  const isRemote = args.remote_src ?? args.copy === false;
  if (isRemote && !args.src.includes('://')) return (await expandPaths(target, [args.src]))[0] ?? args.src;
  const path = joinPath(scratch, 'source');
  if (!isRemote) {
    const { data } = await readContent(findSource(context, 'files', args.src).path, context.files, args.decrypt);
    requireSuccess(
      await target.read(sh`cat >${path}`, { stdin: boundFor(scratch, data) }),
      'Could not store the archive on the host',
    );
    return path;
  }
  await downloadInto(target, args.src, { validate_certs: args.validate_certs }, sh`${scratch}`);
  requireSuccess(await target.read(sh`ln -f ${joinPath(scratch, 'body')} ${path}`));
  return path;
}

function headOf({ path, target, content }: PathState): Buffer {
  if (!target) throw new ModuleFailure(`Source '${path}' does not exist`);
  if (!content) throw new ModuleFailure(`Source '${path}' not readable`);
  if (content.length === 0) throw new ModuleFailure(`Invalid archive '${path}', the file is 0 bytes`);
  return content;
}

/** Sets owner and mode on the members and on the top folders, which an archive need not list. */
async function planMembers(args: Arguments, names: readonly string[], { target }: PlanContext): Promise<Plan> {
  const isLeftAlone = isOwnershipOnly(args) && (args.owner ?? args.group ?? args.mode) === undefined;
  if (isLeftAlone) return {};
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
  return { work: workOf({ commands }) };
}

async function planUnpacking(args: Arguments, tools: Tools, scratch: string, context: PlanContext): Promise<Plan> {
  const { target } = context;
  const { src, dest } = args;
  const before = await inspect(target, permissionInquiry(args, [{ path: src, content: 4 }]));
  const unpacker = unpackerFor(args, headOf(before.at(src)), tools);
  const { files, names, differences } = await unpacker.examine(target, scratch);
  const { handler } = unpacker;
  const isZip = handler === 'ZipArchive';
  const differs = differences.length > 0;
  const cmd = unpacker.command(dest);

  function work(): Work {
    accountIds(args, before, dest);
    const script = sh`(${usersEnvironment}; ${cmd})`;
    return { commands: [{ script, failure: (outcome) => unpackingFailure(args, outcome) }] };
  }

  async function describe(): Promise<Plan> {
    const diff = differs && isZip ? { prepared: `${differences.join('\n')}\n` } : undefined;
    const folder = describePath((await inspect(target, { paths: [{ path: dest }] })).at(dest));
    return { result: { handler, src, dest, files: args.list_files ? files : undefined, diff, ...folder } };
  }

  const skipped = { skipped: true, msg: `remote module (${name}) does not support check mode when using gtar` };
  return {
    work: differs ? work : undefined,
    done: ({ outcomes: [ran] }) => ({
      result: { extract_results: ran && { cmd, rc: ran.rc, out: ran.stdout, err: ran.stderr } },
      next: async () => ({ ...(await planMembers(args, names, context)), next: describe }),
    }),
    preview: () => (isZip ? { next: describe } : { changed: false, result: skipped }),
  };
}

const native = defineModule({
  loginPaths: () => ['dest', 'creates'],
  name,
  writesFile: true,
  sends: sourceUnlessRemote,
  needsController: (args) => parseBoolean(args.get('remote_src')) !== true,
  options,
  mutuallyExclusive: [['include', 'exclude']],
  readsAhead: false,
  async plan(given, context) {
    const { target } = context;
    const { src, dest, creates } = given;
    if (given.copy !== undefined && given.remote_src !== undefined) {
      throw new ModuleFailure("parameters are mutually exclusive: ('copy', 'remote_src')");
    }
    if (src === undefined || dest === undefined) throw new ModuleFailure('src (or content) and dest are required');
    const snapshot = await inspect(target, {
      paths: [{ path: dest, probes: toolProbes }, ...(creates ? [{ path: creates }] : [])],
    });
    if (creates && snapshot.at(creates).target)
      return { result: { skipped: true, msg: `skipped, since ${creates} exists` } };
    if (snapshot.at(dest).target?.kind !== 'directory')
      throw new ModuleFailure(`dest '${dest}' must be an existing dir`);
    const { tar = '', tarVersion = '', unzip = '', uid = '' } = snapshot.at(dest).probes;

    const scratch = await roomyFolder(target);
    const args = { ...given, dest, src };
    return {
      async next() {
        const archive = await bringArchive(args, scratch, context);
        return planUnpacking({ ...args, src: archive }, { tar, tarVersion, unzip, uid }, scratch, context);
      },
      ended: () => target.read(sh`rm -rf ${scratch} || { chmod -R u+rwx ${scratch}; rm -rf ${scratch}; }`),
    };
  },
});

/** Ansible's module knows only `remote_src`, so the older `copy` is turned into that before the bridge can be needed. */
export const unarchive: Module = {
  ...native,
  run(args, context) {
    if (parseBoolean(args.get('copy')) !== false || args.has('remote_src')) return native.run(args, context);
    const rest = [...args].filter(([option]) => option !== 'copy');
    return context.runModule('ansible.builtin.unarchive', new Map(rest).set('remote_src', true));
  },
};
