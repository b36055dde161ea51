import { isLinux } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { joinPath } from '../../host/files/names.ts';
import { ask } from '../../host/reading.ts';
import { TimeoutError } from '../../transport/api.ts';
import { Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { toValue } from '../../values/plain.ts';
import { pyRepr } from '../../values/text.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { poll, secondsSince, tryOnHost } from './waiting.ts';

export const rebootOptions = {
  boot_time_command: {},
  connect_timeout: { type: 'int', aliases: ['connect_timeout_sec'] },
  msg: { default: 'Reboot initiated by Ansible' },
  post_reboot_delay: { type: 'int', default: 0 },
  pre_reboot_delay: { type: 'int', default: 0 },
  reboot_command: {},
  reboot_timeout: { type: 'int', default: 600, aliases: ['reboot_timeout_sec'] },
  search_paths: {
    type: 'list',
    elements: 'str',
    default: ['/sbin', '/bin', '/usr/sbin', '/usr/bin', '/usr/local/sbin'],
  },
  test_command: { default: 'whoami' },
} as const;

type RebootArguments = ArgumentsOf<typeof rebootOptions>;

const delayOf = (args: RebootArguments) => Math.max(args.pre_reboot_delay, 0);

/** The program to look for, and the shell source that follows it. Alpine has no shutdown. */
export function rebootWords(args: RebootArguments, isAlpine: boolean): [program: string, rest: Script] {
  const [, program, rest = ''] = /^\s*(\S+)(.*)$/s.exec(args.reboot_command ?? '') ?? [];
  if (program !== undefined) return [program, Script.verbatim(rest)];
  return isAlpine ? ['reboot', sh``] : ['shutdown', sh`-r ${Math.floor(delayOf(args) / 60)} ${args.msg}`];
}

async function prepare(args: RebootArguments, { target }: ModuleContext) {
  const system = await ask(target, { linux: isLinux, alpine: sh`[ -e /etc/alpine-release ]` });
  if (system.linux.rc !== 0) throw new ModuleFailure('The reboot module supports only Linux hosts.');
  const [program, rest] = rebootWords(args, system.alpine.rc === 0);
  const places = args.search_paths.map((folder) => joinPath(folder, program));
  const { place } = await ask(target, {
    place: sh`for place in ${places}; do [ -e "$place" ] && printf %s "$place" && break; done`,
  });
  if (place.stdout !== '') return sh`${place.stdout} ${rest}`;
  throw new ModuleFailure(`Unable to find command "${program}" in search paths: ${pyRepr(toValue(args.search_paths))}`);
}

export const reboot = defineAction({
  name: 'reboot',
  needsController: true,
  options: rebootOptions,
  supportsCheckMode: true,
  async run(args, context) {
    const { target } = context;
    const notRebooted = { elapsed: 0, rebooted: false };
    if (target.isLocal) {
      throw new ModuleFailure('Running reboot with local connection would reboot the control node.', notRebooted);
    }
    if (context.checkMode) return { changed: true, elapsed: 0, rebooted: true };
    const script = await prepare(args, context);
    const runCheck = (source: string) => tryOnHost(Script.verbatim(source), args.connect_timeout, context);
    const bootTime = args.boot_time_command === undefined ? undefined : await runCheck(args.boot_time_command);
    if (bootTime?.fault)
      throw new ModuleFailure(`reboot: failed to get host boot time info: ${bootTime.fault}`, notRebooted);

    const start = context.now();
    const timedOut = (what: string) =>
      new ModuleFailure(`Timed out waiting for ${what} (timeout=${args.reboot_timeout})`, {
        rebooted: true,
        elapsed: secondsSince(start, context),
      });
    const timeoutSeconds = args.reboot_timeout + delayOf(args) + Math.max(args.post_reboot_delay, 0);
    const reply = await target.reboot(script, { timeoutSeconds }).catch((error: unknown) => {
      throw error instanceof TimeoutError ? timedOut('last boot time check') : error;
    });
    if (reply.rc !== 0) {
      const [stdout, stderr] = [reply.stdout, reply.stderr].map((output) => decodeText(output).trim());
      throw new ModuleFailure(`Reboot command failed. Error was: '${stdout}, ${stderr}'`, notRebooted);
    }
    if (args.post_reboot_delay > 0) await context.sleep(args.post_reboot_delay);

    async function awaitOutput(what: string, source: string, unlike?: string): Promise<void> {
      const attempt = async () => {
        const { output } = await runCheck(source);
        return output === unlike ? undefined : output;
      };
      const pace = { deadline: context.now() + args.reboot_timeout * 1000, pause: 1 };
      if ((await poll(attempt, pace, context)) === undefined) throw timedOut(what);
    }
    if (args.boot_time_command) await awaitOutput('last boot time check', args.boot_time_command, bootTime?.output);
    await awaitOutput('post-reboot test command', args.test_command);
    return { changed: true, rebooted: true, elapsed: secondsSince(start, context) };
  },
});
