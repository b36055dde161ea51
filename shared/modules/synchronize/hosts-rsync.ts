// A transfer that the real rsync makes: a delegate's, or the controller's for what Drover cannot do itself.
import { flag, option } from '../../host/commands.ts';
import { expandWords } from '../../host/expansion.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Report } from '../../host/plan.ts';
import type { ConnectionSettings } from '../../transport/api.ts';
import { localConnection } from '../../transport/kinds.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { quoteWord } from '../../utilities/words.ts';
import type { ModuleContext } from '../api.ts';
import type { Logins } from '../logins.ts';
import { unsupported } from './api.ts';
import {
  changedMark,
  outputFormat,
  remotePath,
  reportOf,
  type SynchronizeArguments,
  shownCommand,
  transferWords,
  usersWords,
} from './command-line.ts';
import { loginFor } from './host-end.ts';

/** `src` and `dest` as rsync gets them. */
export type RsyncCall = SynchronizeArguments & {
  readonly src: string;
  readonly dest: string;
  readonly isDryRun: boolean;
};

const knownHosts = '$DROVER_TMP/rsync-hosts';

interface Way {
  readonly words: readonly string[];
  /** Lines of a known_hosts file, which the delegate is to trust. */
  readonly hostKeys?: string | undefined;
}

async function run(
  call: RsyncCall,
  { words: wayWords, hostKeys }: Way,
  context: ModuleContext,
  target = context.target,
) {
  const program = String((await context.variable('ansible_rsync_path')) ?? 'rsync');
  const words = [
    program,
    ...transferWords(call, call.isDryRun),
    ...wayWords,
    ...usersWords(call),
    outputFormat,
    call.src,
    call.dest,
  ];
  const { prelude, words: expanded } = expandWords(words);
  const trusting = hostKeys === undefined ? sh`` : sh`printf '%s\\n' ${hostKeys} >>"$DROVER_TMP/rsync-hosts"`;
  const script = sh`${trusting}\n${prelude}\n${expanded}`;
  const reply = await (call.isDryRun ? target.read(script, { ownPipes: true }) : target.change(script));
  const [output, cmd] = [decodeText(reply.stdout), shownCommand(words)];
  if (reply.rc !== 0) throw new ModuleFailure(decodeText(reply.stderr), { rc: reply.rc, cmd });
  const changed = call.link_dest?.length ? !output.includes(`${changedMark}.`) : output.includes(changedMark);
  return reportOf(output.replaceAll(changedMark, ''), changed, cmd);
}

const pathOption = (path: string | undefined) => flag(`--rsync-path=${path}`, Boolean(path));

/** Both paths are on the machine that the task runs on. */
export const rsyncInPlace = (call: RsyncCall, context: ModuleContext): Promise<Report> =>
  run(call, { words: pathOption(call.rsync_path) }, context);

/** If sshd keeps its keys elsewhere, the host asks its own server for them. */
const printHostKeys = sh`cat /etc/ssh/ssh_host_*_key.pub || { set -- $SSH_CONNECTION; ssh-keyscan -p "$4" "$3"; }`;

/** The controller has verified the host, so it can tell the delegate the keys, where Ansible turns the check off. */
async function keysOf(connection: ConnectionSettings, alias: string, logins: Logins): Promise<string | undefined> {
  const { stdout } = await logins.reach({ connection, become: undefined }, 'own host').read(printHostKeys);
  return decodeText(stdout)
    .match(/[\w@.-]+ AAAA[\w+/=]+/g)
    ?.map((key) => `${alias} ${key}`)
    .join('\n');
}

const farEnd = ({ mode }: RsyncCall) => (mode === 'pull' ? 'src' : 'dest');

const hasOwnShell = (call: RsyncCall) =>
  call[farEnd(call)].startsWith('rsync://') || call.rsync_opts?.some((word) => word.includes('--rsh'));

/** The call with the host's name in its far end, and the words that lead there through `ssh`. */
function overSsh(call: RsyncCall, host: ConnectionSettings, ssh: readonly string[], { inUse: { become } }: Logins) {
  const rsyncPath =
    call.rsync_path || (become?.method === 'sudo' ? `sudo -u ${quoteWord(become.user)} rsync` : undefined);
  const words = [...flag(`--rsh=${ssh.map(quoteWord).join(' ')}`, !hasOwnShell(call)), ...pathOption(rsyncPath)];
  const remote = remotePath(call.set_remote_user ? host.user : undefined, host.host, call[farEnd(call)]);
  return { remote: { ...call, [farEnd(call)]: remote }, words };
}

/** The delegate logs in to the host, and `become` applies there. */
export async function rsyncFromDelegate(
  call: RsyncCall,
  host: ConnectionSettings,
  context: ModuleContext,
  logins: Logins,
) {
  if (host.kind !== 'ssh') throw unsupported('a transfer between a delegate and a host that is not reached by SSH');
  if (host.password !== undefined) throw unsupported('a password for the login from a delegate to the host');
  const { connection } = logins.inUse;
  const [port, isChecked] = [call.dest_port ?? host.port, host.hostKeyChecking || call.verify_host];
  const isTheHost = !hasOwnShell(call) && !call[farEnd(call)].includes(':') && port === host.port;
  const alias = `drover-${context.randomBytes(6).toString('hex')}`;
  const hostKeys = isTheHost && isChecked && !call.verify_host ? await keysOf(host, alias, logins) : undefined;
  const settings = [
    ...flag(`Port=${port}`, port !== undefined),
    ...(hostKeys === undefined
      ? []
      : [`HostKeyAlias=${alias}`, `UserKnownHostsFile=${knownHosts}`, 'StrictHostKeyChecking=yes']),
    ...(isChecked ? [] : ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null']),
  ];
  const ssh = [
    ...['ssh', ...option('-S', call.ssh_connection_multiplexing ? undefined : 'none')],
    ...option('-i', call.private_key ?? connection.privateKeyFile),
    ...settings.flatMap((setting) => ['-o', setting]),
    ...(call.use_ssh_args ? connection.sshArguments : []),
  ];
  const { remote, words } = overSsh(call, host, ssh, logins);
  return run(remote, { words, hostKeys }, context, logins.reach({ connection, become: undefined }, 'delegate'));
}

/** The system's ssh gets the host's settings, and so takes Drover's way there and knows the same keys. */
export async function rsyncFromController(
  call: RsyncCall,
  host: ConnectionSettings,
  context: ModuleContext,
  logins: Logins,
  need: string,
) {
  if (host.kind !== 'ssh' || host.aws?.usesSession || host.aws?.pushesKey)
    throw unsupported(`${need} on a host that the system's ssh does not reach`);
  if ((host.password ?? host.privateKey) !== undefined)
    throw unsupported(`${need} together with a password or a key from a variable`);
  const { systemSshWords } = await import('../../transport/ssh/system-ssh.ts');
  const login = loginFor(call, host);
  const ssh = systemSshWords({ ...login, hostKeyChecking: login.hostKeyChecking || call.verify_host });
  const { remote, words } = overSsh(call, host, [...ssh, '-S', 'none'], logins);
  const controller = logins.reach({ connection: localConnection(), become: undefined }, 'delegate');
  try {
    return await run(remote, { words }, context, controller);
  } catch (error) {
    if (!(error instanceof ModuleFailure && /rsync.*not found/.test(error.message))) throw error;
    const cause = `For ${need}, synchronize needs rsync on the controller and on the host.`;
    throw new ModuleFailure(`${error.message}${cause}`, error.fields);
  }
}
