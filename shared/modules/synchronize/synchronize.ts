import { resolve } from 'node:path';
import { converge } from '../../host/converge.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { withoutTrailingSlash } from '../../host/files/names.ts';
import { perform } from '../../host/perform.ts';
import type { Report } from '../../host/plan.ts';
import type { ConnectionSettings } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
import { refuseLeftOut, refuseUnknown } from '../../utilities/left-out.ts';
import { joinLines } from '../../utilities/lines.ts';
import type { ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
import type { Logins } from '../logins.ts';
import { NeedsRsync, rsyncFailure, Status } from './api.ts';
import {
  outputFormat,
  remotePath,
  reportOf,
  shownCommand,
  synchronizeOptions,
  transferWords,
  usersWords,
} from './command-line.ts';
import { type ControllerDisk, ownDisk } from './controller-disk.ts';
import { ControllerSide } from './controller-side.ts';
import { replacedDisk } from './disk-in-use.ts';
import { hostPaths, loginFor, remoteProgram } from './host-end.ts';
import { type RsyncCall, rsyncFromController, rsyncFromDelegate, rsyncInPlace } from './hosts-rsync.ts';
import { findLocalPath, type Whereabouts } from './local-path.ts';
import { parseOptions, type RsyncOptions } from './options.ts';
import { type OwnTransfer, transferFiles } from './own-transfer.ts';

interface Setting {
  readonly context: ModuleContext;
  readonly logins: Logins;
  readonly disk: ControllerDisk;
  readonly whereabouts: Whereabouts;
}

/** A path on the controller, as it is on the user's machine. */
const localPath = (written: string, { disk, whereabouts }: Setting): string =>
  disk.usersPath(findLocalPath(written, whereabouts));

/** On a stack, a file that is not there may only have stayed at home. */
function refuseAbsence(path: string, disk: ControllerDisk): undefined {
  refuseLeftOut(disk.place(path));
  return refuseUnknown(disk.place(path));
}

async function openHostEnd(call: RsyncCall, own: ConnectionSettings, options: RsyncOptions, { logins }: Setting) {
  const connection = loginFor(call, own);
  const { become, folderToMake } = remoteProgram(options.rsyncPath ?? call.rsync_path, logins.inUse.become);
  const login = logins.reach({ connection, become: undefined }, 'own host');
  if (folderToMake && !options.has('dry-run')) {
    const paths = await hostPaths(login, folderToMake.path, false);
    const maker = logins.reach({ connection, become: folderToMake.become }, 'own host');
    await perform(maker, { commands: [{ script: sh`mkdir -p ${paths}` }] });
  }
  const isPull = call.mode === 'pull';
  const paths = await hostPaths(login, isPull ? call.src : call.dest, isPull);
  return { target: become ? logins.reach({ connection, become }, 'own host') : login, paths };
}

/** `host` is undefined if that end is on the controller too. */
async function transferHere(call: RsyncCall, host: ConnectionSettings | undefined, setting: Setting): Promise<Report> {
  const { context, disk } = setting;
  const named = [call.src, call.dest].find((path) => /^[^/]*:/.test(path));
  if (named) throw new NeedsRsync(`a path that names a host or an rsync daemon (${named})`);
  const controller = new ControllerSide(disk);
  function readRules(path: string): string {
    const file = disk.usersPath(context.files.expand(path));
    if (disk.entryAt(file) ?? refuseAbsence(file, disk)) return controller.textOf(file);
    throw rsyncFailure(Status.fileSystem, `failed to open the file of rules ${path}: No such file or directory`);
  }
  const words = [...transferWords(call, call.isDryRun), ...usersWords(call)];
  const options = parseOptions(words, readRules);

  const isPull = call.mode === 'pull';
  const [sendsOwn, receives] = [!host || !isPull, !host || isPull];
  const src = sendsOwn ? localPath(call.src, setting) : call.src;
  const dest = receives ? localPath(call.dest, setting) : call.dest;
  if (sendsOwn && !disk.entryAt(withoutTrailingSlash(src))) refuseAbsence(src, disk);
  if (receives) refuseLeftOut(context.files.forWriting(dest));
  const far = host && (await openHostEnd(call, host, options, setting));
  const transfer: OwnTransfer = {
    controller,
    host: far?.target,
    isPull,
    sources: far && isPull ? far.paths : [src],
    dest: (far && !isPull && far.paths[0]) || dest,
    options,
  };
  const shown = (path: string, isOwn: boolean) => (isOwn || !host ? path : remotePath(host.user, host.host, path));
  const cmd = shownCommand(['rsync', ...words, outputFormat, shown(src, sendsOwn), shown(dest, receives)]);
  try {
    const lines = await transferFiles(transfer, context);
    const changed = lines.some((line) => /^([<>c.][fdL].{9}|\*deleting {2}) /.test(line));
    return reportOf(joinLines(lines), changed, cmd);
  } catch (error) {
    throw error instanceof ModuleFailure ? new ModuleFailure(error.message, { ...error.fields, cmd }) : error;
  }
}

async function whereaboutsOf({ variable, files }: ModuleContext): Promise<Whereabouts> {
  const [role, playbook] = [await variable('role_path'), await variable('playbook_dir')];
  return {
    role: typeof role === 'string' ? role : undefined,
    playbook: resolve(String(playbook ?? '.')),
    expand: files.expand,
  };
}

async function transferBySomeWay(call: RsyncCall, context: ModuleContext, logins: Logins): Promise<Report> {
  const setting = {
    context,
    logins,
    disk: replacedDisk() ?? ownDisk,
    whereabouts: await whereaboutsOf(context),
  };
  const { delegate, inUse } = logins;
  const host = await logins.ownConnection();
  const found = (path: string) => (/^[~/]|:/.test(path) ? path : localPath(path, setting));
  const near = call.mode === 'pull' ? 'dest' : 'src';
  const inPlace = () => rsyncInPlace({ ...call, src: found(call.src), dest: found(call.dest) }, context);
  const withNearEnd = () => ({ ...call, [near]: found(call[near]) });
  if (inUse.connection.kind !== 'local' && delegate !== undefined) {
    const isOwnHost = delegate === context.host || delegate === host.host;
    return isOwnHost ? inPlace() : rsyncFromDelegate(withNearEnd(), host, context, logins);
  }
  const isLocal = host.kind === 'local';
  // The controller's own process cannot become another account.
  const account = isLocal ? setting.disk.account() : undefined;
  if (account && inUse.become && account.users.get(inUse.become.user) !== account.uid) return inPlace();
  try {
    return await transferHere(call, isLocal ? undefined : host, setting);
  } catch (error) {
    if (!(error instanceof NeedsRsync) || !setting.disk.servesRsync) throw error;
    return isLocal ? inPlace() : rsyncFromController(withNearEnd(), host, context, logins, error.what);
  }
}

export const synchronize = defineAction({
  name: 'ansible.posix.synchronize',
  options: synchronizeOptions,
  downloads: (args, isDelegated) => args.get('mode') === 'pull' && !isDelegated,
  needsController: true,
  supportsCheckMode: true,
  run({ src, dest, ...rest }, context) {
    if (src === undefined || dest === undefined)
      throw new ModuleFailure('synchronize requires both src and dest parameters are set');
    // As from a variable that was left empty. With `delete`, a guess at what was meant could cost a whole folder.
    if (src === '' || dest === '')
      throw new ModuleFailure(`The ${src === '' ? 'src' : 'dest'} of synchronize is empty.`);
    const { logins } = context;
    if (!logins) throw new ModuleFailure('synchronize can only be a task of its own.');
    const transfer = (isDryRun: boolean) => transferBySomeWay({ ...rest, src, dest, isDryRun }, context, logins);
    return converge(() => ({ action: () => transfer(false), preview: () => transfer(true) }), context);
  },
});
