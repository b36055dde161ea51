import { deflateSync } from 'node:zlib';
import { dumpJson } from '../../formats/json.ts';
import { usersPath } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Reply } from '../../transport/api.ts';
import { makeProgramFolder } from '../../transport/scratch.ts';
import { type Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { quoteWord } from '../../utilities/words.ts';
import { toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import type { Dict } from '../../values/value.ts';
import { endWithNote, takeNote } from '../output.ts';
import { type PythonTree, pathInTree } from './imports.ts';
import { digest, type Piece, pathOf, piece } from './pieces.ts';
import { runnerSource } from './runner-source.ts';
import { inlineMarker, type Style } from './style.ts';

/** How to run a module once. Its scripts expect the interpreter's command in the positional parameters. */
export interface Launch {
  readonly pieces: readonly Piece[];
  readonly stdin: Buffer;
  /** Needs nothing but the pieces. */
  readonly standalone: Script;
  /** Faster, for a task that ends within the run. */
  readonly warm?: Script;
}

/** Twice as fast as the default level, and a tenth larger. */
const quickDeflate = 3;

export function pack({ files }: PythonTree): Piece {
  const entries = [...files].map(([name, file]) => [pathInTree(name, file), file.text]);
  return piece(deflateSync(JSON.stringify(Object.fromEntries(entries)), { level: quickDeflate }));
}

const runner = piece(Buffer.from(runnerSource));

// Opening a FIFO for both reading and writing never waits. Our own spare ends are then closed, so that a dead server shows.
const greetServer = sh`drover_greet() {
[ -p "$drover_server/replies" ] || return
exec 3<>"$drover_server/replies" 4<"$drover_server/replies" 3<>"$drover_server/requests" 5>"$drover_server/requests"
printf '?' >&5
exec 3>&-
read -r drover_ready <&4
}`;

/** Anything but a greeting ends a server. Its FIFO then gives end of file. */
const dismissServer = sh`[ -p "$server/replies" ] && exec 3<>"$server/replies" 4<"$server/replies" 3<>"$server/requests" && printf . >&3 && read -r ended <&4`;

/**
 * A server belongs to one shell (`$$`), so it has that shell's groups and limits, and one client at a time. It ends with
 * the shell, or it would keep its account from being removed.
 */
function warmScript(base: Piece, interpreter: Script, standalone: Script): Script {
  return sh`drover_name=$$-${digest(base.name + interpreter.text)}
drover_server=$DROVER_TMP/server-$drover_name drover_cat=cat
[ "$PATH" = "$drover_login_path" ] || drover_cat=$(PATH=$drover_login_path; command -v cat)
${greetServer}
drover_greet || {
[ -r /proc/self/environ ] && printf 'server=server-%s\\n%s\\n' "$drover_name" ${dismissServer.text} >"$DROVER_TMP/release-$drover_name" &&
"$@" ${pathOf(runner)} serve "$drover_server" ${base.name} "$@" </dev/null >/dev/null 2>&1 && drover_greet
} || { exec 4<&- 5>&-; ${standalone}; }
"$drover_cat" - /proc/self/environ >&5 && printf '%s\\0\\0' "$PWD" >&5 && PATH=$drover_login_path head -n 1 <&4
${endWithNote('served')}`;
}

export function pythonLaunch(module: string, base: Piece, own: Piece, args: Dict, interpreter: Script): Launch {
  const request = { packs: [base.name, own.name], module, arguments: dumpJson(toDict({ ANSIBLE_MODULE_ARGS: args })) };
  const standalone = sh`exec "$@" ${pathOf(runner)} once`;
  return {
    pieces: [runner, base, own],
    stdin: Buffer.from(`${JSON.stringify(request)}\n`),
    standalone,
    warm: warmScript(base, interpreter, standalone),
  };
}

/** The module's own exit status and streams, whether or not a server ran it. */
export function unwrapReply(reply: Reply): Reply {
  const { note, stdout } = takeNote(reply);
  if (note !== 'served') return reply;
  if (stdout.at(-1) !== 0x0a) throw new ModuleFailure('Python was stopped while the module ran: outcome unknown.');
  const [rc, output, errors]: [number, string, string] = JSON.parse(stdout.toString());
  return { rc, stdout: Buffer.from(output, 'latin1'), stderr: Buffer.from(errors, 'latin1') };
}

/** A module that reads its arguments from a file, or has them written into its text. The file lasts while it runs. */
export function programLaunch(style: Exclude<Style, 'python'>, code: Piece, args: Dict): Launch {
  const pairs = () => [...args].map(([name, value]) => `${pyStr(name)}=${quoteWord(pyStr(value))} `).join('');
  const inline = () => Buffer.from(code.bytes.toString('latin1').split(inlineMarker).join(dumpJson(args)), 'latin1');
  const pieces = style === 'inline' ? [] : [code];
  return {
    pieces,
    stdin: style === 'inline' ? inline() : encodeText(style === 'pairs-file' ? pairs() : dumpJson(args)),
    standalone: sh`drover_file=$DROVER_TMP/arguments-$$
drover_program=${style === 'inline' ? [] : pathOf(code)} drover_folder= drover_users_path=$PATH PATH=$drover_login_path
cat >|"$drover_file" || exit
if [ $# = 0 ]; then
${makeProgramFolder}
cp "$drover_program" "$drover_folder/module" && drover_program=$drover_folder/module
fi
(${usersPath}; exec "$@" \${drover_program:+"$drover_program"} "$drover_file") </dev/null
drover_rc=$?
rm -rf "$drover_file" \${drover_folder:+"$drover_folder"}
exit $drover_rc`,
  };
}
