import { withAdminPath } from '../../../host/commands.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import type { PlanContext } from '../../../modules/api.ts';
import type { Reply, Target } from '../../../transport/api.ts';
import { Script, sh } from '../../../transport/script.ts';
import { decodeText } from '../../../utilities/bytes.ts';

/** Shell source, or the words of one program. */
export type Command = string | readonly string[];

export interface Circumstances {
  readonly cwd?: string | undefined;
  readonly path?: string | undefined;
  readonly environment?: readonly (readonly [name: string, value: string])[];
  readonly user?: string | undefined;
  readonly group?: string | undefined;
  readonly umask?: string | undefined;
  readonly timeoutSeconds?: number | undefined;
  /** The command must start with a program's file, by its whole path or in `path`. */
  readonly needsProgram?: boolean;
  /** Its output is never shown. */
  readonly isUnlogged?: boolean;
}

export function programOf(command: Command): string {
  if (typeof command !== 'string') return command[0] ?? '';
  const [, double, single, bare] = /^\s*(?:"([^"]+)"|'([^']+)'|(\S*))/.exec(command) ?? [];
  return double ?? single ?? bare ?? '';
}

const giveUp = (cause: string) => sh`{ printf %s ${cause} >&2; exit 1; }`;

/** The source travels in a variable, since every user of the host can see arguments. */
export const runSource = 'eval "unset DROVER_SOURCE; $DROVER_SOURCE"';

function shellAs({ user, group }: Circumstances): Script {
  const plain = sh`exec /bin/sh -c ${runSource}`;
  if (user === undefined && group === undefined) return plain;
  const account = user === undefined ? sh`"$(id -u)"` : user;
  const isSelf = group === undefined ? sh`[ "$uid" = "$(id -u)" ]` : sh`false`;
  return sh`uid=$(id -u -- ${account} 2>/dev/null) || ${giveUp(`Invalid user: ${user}`)}
if ${isSelf}; then ${plain}; fi
[ "$(id -u)" = 0 ] || ${giveUp('Only root can execute commands as other users')}
if chroot --skip-chdir / true 2>/dev/null; then
  exec chroot --skip-chdir --userspec="$uid":${group ?? sh`"$(id -g "$uid")"`} --groups="$(id -G "$uid" | tr ' ' ,)" / /bin/sh -c ${runSource}
fi
${group === undefined ? sh`exec su -m -s /bin/sh -c ${runSource} -- ${account}` : giveUp('"group" needs the chroot of GNU coreutils')}`;
}

function programCheck(program: string, path = ''): Script {
  const files = program.startsWith('/') ? [program] : path.split(':').map((folder) => `${folder || '.'}/${program}`);
  return sh`(for file in ${files}; do [ -f "$file" ] && [ -x "$file" ] && exit; done) ||
${giveUp(`Could not find command '${program}'`)}`;
}

/** The command's two streams are joined, as in Puppet. So standard error says only why it could not be started. */
function commandScript(command: Command, circumstances: Circumstances): Script {
  const { cwd, path, environment = [], umask, needsProgram } = circumstances;
  const variables = [...(path === undefined ? [] : [['PATH', path] as const]), ...environment];
  const source = Script.lines([
    sh`unset HOME USER LOGNAME`,
    // Puppet's apt provider sets these for all that Puppet starts, so that no package asks a question.
    sh`export DEBIAN_FRONTEND=noninteractive APT_LISTBUGS_FRONTEND=none APT_LISTCHANGES_FRONTEND=none`,
    ...variables.map(([name, value]) => sh`export ${`${name}=${value}`}`),
    ...(umask === undefined ? [] : [sh`umask ${umask}`]),
    ...(needsProgram ? [programCheck(programOf(command), path)] : []),
    sh`exec 2>&1`,
    typeof command === 'string' ? sh`eval ${command}` : sh`exec ${command}`,
  ]);
  return Script.lines([
    withAdminPath,
    ...(cwd === undefined ? [] : [sh`cd ${cwd} 2>/dev/null || ${giveUp(`Working directory ${cwd} does not exist!`)}`]),
    sh`export DROVER_SOURCE=${source.text}`,
    shellAs(circumstances),
  ]);
}

function outcomeOf({ rc, stdout, stderr }: Reply, { noLog }: PlanContext) {
  if (rc === 0 || stderr.length === 0) return { rc, output: decodeText(stdout).trimEnd() };
  // The complaint may name a part of a Sensitive command, which no redaction of the whole would find.
  throw new ModuleFailure(noLog ? 'A command could not start.' : decodeText(stderr).trim());
}

/** Runs a user's command that only looks, and so may run while a plan is made. */
export async function runCheck(host: PlanContext, command: Command, circumstances: Circumstances) {
  const options = { ownPipes: true, timeoutSeconds: circumstances.timeoutSeconds };
  return outcomeOf(await host.target.read(commandScript(command, circumstances), options), host);
}

export async function runCommand(target: Target, host: PlanContext, command: Command, circumstances: Circumstances) {
  const options = {
    timeoutSeconds: circumstances.timeoutSeconds,
    live: circumstances.isUnlogged ? undefined : {},
  };
  const gist = circumstances.isUnlogged ? undefined : [command].flat().join(' ');
  return outcomeOf(await target.change(commandScript(command, circumstances).withGist(gist), options), host);
}
