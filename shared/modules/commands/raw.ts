import type { Reply } from '../../transport/api.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import { parseBoolean } from '../../values/value.ts';
import type { ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
import { exitFields, outputFields } from '../output.ts';

/** Over SSH, Ansible gives `raw` and `script` a terminal, unless it is told not to. */
export async function hasTerminal(context: ModuleContext): Promise<boolean> {
  if (context.target.isLocal) return false;
  return parseBoolean(await context.variable('ansible_ssh_use_tty')) ?? context.settings.sshUseTty ?? true;
}

/** A terminal merges both streams. */
export const onTerminal = (command: Script, terminal: boolean): Script => (terminal ? sh`${command} 2>&1` : command);

export function terminalResult({ rc, stdout, stderr }: Reply, terminal: boolean): PlainObject {
  const text = terminal ? decodeText(stdout).replaceAll('\n', '\r\n') : decodeText(stdout);
  return { changed: true, ...outputFields(text, decodeText(stderr)), ...exitFields(rc) };
}

// sshd hands a command to the login shell; sudo is given /bin/sh.
const loginShell = sh`if [ -z "\${SUDO_USER-}" ]; then set -- "\${SHELL:-/bin/sh}"; else set -- /bin/sh; fi`;

export const raw = defineAction({
  name: 'raw',
  needsController: true,
  options: { _raw_params: { required: true }, executable: {} },
  unlogged: ['_raw_params'],
  skippedWith: {},
  async run({ _raw_params: line, executable }, context) {
    const { target, settings } = context;
    const terminal = await hasTerminal(context);
    const shell = executable || (target.isLocal ? settings.executable : undefined);
    const script = sh`${shell ? sh`set -- ${shell}` : loginShell}\n${onTerminal(sh`exec "$1" -c ${line}`, terminal)}`;
    return terminalResult(await target.change(script.withGist(line), { hasUsersPath: true, live: {} }), terminal);
  },
});
