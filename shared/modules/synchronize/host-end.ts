// How the controller reaches the host's end of a transfer: as which account, and at which paths.
import { posix } from 'node:path';
import type { HostTarget } from '../../host/api.ts';
import { expandWords } from '../../host/expansion.ts';
import { requireSuccess } from '../../host/failure.ts';
import type { BecomeSettings, ConnectionSettings } from '../../transport/api.ts';
import { quote, Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { hasGlob } from '../../utilities/glob.ts';
import { splitWords } from '../../utilities/words.ts';
import { NeedsRsync } from './api.ts';
import type { SynchronizeArguments } from './command-line.ts';

export const loginFor = (args: SynchronizeArguments, own: ConnectionSettings): ConnectionSettings => ({
  ...own,
  port: args.dest_port === undefined || args.dest_port === (own.port ?? 22) ? own.port : args.dest_port,
  privateKeyFile: args.private_key ?? own.privateKeyFile,
  user: args.set_remote_user ? own.user : undefined,
});

export interface RemoteProgram {
  readonly become: BecomeSettings | undefined;
  /** From the idiom `mkdir -p FOLDER && rsync`. */
  readonly folderToMake?: { readonly path: string; readonly become: BecomeSettings | undefined } | undefined;
}

const programSyntax = /^(?:(\S*\/)?sudo((?: -[nHE]+)*)(?: -u ?([\w.@-]+))? )?(.*)$/s;

function splitSudo(command: string, inUse: BecomeSettings | undefined): [BecomeSettings | undefined, string[]] {
  const text = command.trim();
  const [, folder = '', flags, user = 'root', rest = ''] = programSyntax.exec(text) ?? [];
  const password = inUse?.method === 'sudo' ? inUse.password : undefined;
  const become = { method: 'sudo', user, password, executable: `${folder}sudo`, flags: `-S -n${flags}` } as const;
  return [flags === undefined ? undefined : become, splitWords(rest)];
}

/** Under Ansible, `become` reaches the host's rsync only with sudo, and only if `rsync_path` is not set. */
export function remoteProgram(rsyncPath: string | undefined, become: BecomeSettings | undefined): RemoteProgram {
  if (!rsyncPath) return { become: become?.method === 'sudo' ? become : undefined };
  const [last, first, ...more] = rsyncPath
    .split('&&')
    .reverse()
    .map((command) => splitSudo(command, become));
  const [making, [program, option, path = '', ...further] = []] = first ?? [];
  const isRsync = last?.[1].length === 1 && /^([\w./-]*\/)?rsync$/.test(last[1][0] ?? '');
  const isMkdir =
    program === 'mkdir' && option === '-p' && /^[^-`$;|<>(){}*?]+[^`$;|<>(){}*?]*$/.test(path) && further.length === 0;
  if (!isRsync || more.length > 0 || (first && !isMkdir)) throw new NeedsRsync(`the rsync_path "${rsyncPath}"`);
  return { become: last[0], folderToMake: first && { path, become: making } };
}

/** As the login's shell reads it for rsync: from the home folder, with `~` and, in a source, with wildcards. */
export async function hostPaths(login: HostTarget, written: string, isSource: boolean): Promise<string[]> {
  const expands = isSource && hasGlob(written);
  if (written.startsWith('/') && !expands) return [written];
  const [, home = '', rest = ''] = /^(~[\w.-]*(?:\/|$))?(.*)$/s.exec(written) ?? [];
  const pattern = rest.replace(expands ? /\[[!^]?[\w.-]+\]|[*?]|([^*?[]+|\[)/g : /(.+)/gs, (all, plain) =>
    plain ? quote(plain) : all,
  );
  const start = home === '' ? sh`''` : sh`${expandWords([home], 'login').words}`;
  const reply = requireSuccess(await login.read(sh`printf '%s\\0' "$PWD" ${start}${Script.verbatim(pattern)}`));
  const [folder = '/', ...paths] = decodeText(reply.stdout).split('\0').slice(0, -1);
  return paths.map((path) => (posix.isAbsolute(path) ? path : `${folder}/${path}`));
}
