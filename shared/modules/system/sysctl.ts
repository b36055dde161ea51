import { flag, has, isLinux } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { readTextFile } from '../../host/files/text-file.ts';
import { type Command, followedBy, precededBy } from '../../host/plan.ts';
import { type Script, sh } from '../../transport/script.ts';
import { joinLines, linesOf } from '../../utilities/lines.ts';
import { split } from '../../values/strings.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';

export const sysctlOptions = {
  name: { required: true, aliases: ['key'] },
  value: { aliases: ['val'] },
  state: { default: 'present', choices: ['present', 'absent'] },
  reload: { type: 'bool', default: true },
  sysctl_set: { type: 'bool', default: false },
  ignoreerrors: { type: 'bool', default: false },
  sysctl_file: { type: 'path', default: '/etc/sysctl.conf' },
} as const;

function kernelValue(value = ''): string {
  if (/^(y|yes|on|true|t)$/i.test(value)) return '1';
  return /^(n|no|off|false|f)$/i.test(value) ? '0' : value.trim();
}

function settingIn(line: string): [name: string, value: string] | undefined {
  if (/^[#;]/.test(line) || !line.includes('=')) return undefined;
  const [name = '', value = ''] = split(line, '=', 1);
  return [name.trim(), value.trim()];
}

/** `live` is the kernel's value, if it has the setting. */
export function planSysctl(args: ArgumentsOf<typeof sysctlOptions>, text: string, live: string | undefined) {
  const [name, value, isPresent] = [args.name.trim(), kernelValue(args.value), args.state === 'present'];
  const lines = linesOf(text).map((line) => line.trim());
  const stored = lines.map(settingIn).findLast((setting) => setting?.[0] === name)?.[1];

  const seen = new Set<string>();
  const kept = lines.flatMap((line) => {
    const [key, old] = settingIn(line) ?? [];
    if (key === undefined) return [line];
    if (seen.has(key) || (key === name && !isPresent)) return [];
    seen.add(key);
    return [`${key}=${key === name ? value : old}`];
  });
  if (isPresent && !seen.has(name)) kept.push(`${name}=${value}`);

  const writes = stored !== (isPresent ? value : undefined);
  const liveDiffers = isPresent && (live === undefined || split(live).join(' ') !== split(value).join(' '));
  const changed = writes || (liveDiffers && (args.reload || args.sysctl_set));
  return {
    changed,
    assignment: args.sysctl_set && liveDiffers && live !== undefined ? `${name}=${value}` : undefined,
    text: writes ? joinLines(kept) : undefined,
    reloads: changed && args.reload,
  };
}

/** Some versions of sysctl end well after the kernel refused a value. */
const sysctlCommand = (words: Script, complaint: string): Command => ({
  script: sh`said=$(sysctl ${words} 2>&1) &&
case $said in *'setting key "'*'": Invalid argument'* | *'setting key "'*'": Read-only file system'*) false;; esac ||
{ printf '%s\\n' "$said" >&2; false; }`,
  failure: ({ stderr }) => new ModuleFailure(`${complaint}: ${stderr}`),
});

export const sysctl = defineModule({
  name: 'ansible.posix.sysctl',
  options: sysctlOptions,
  requiredIf: [['state', 'present', ['value']]],
  async plan(args, { target }) {
    const name = args.name.trim();
    if (name === '') throw new ModuleFailure('name cannot be blank');
    if (args.state === 'present' && !args.value) {
      throw new ModuleFailure(`value cannot be ${args.value === undefined ? 'None' : 'blank'}`);
    }
    const asksKernel = args.state === 'present' && (args.reload || args.sysctl_set);
    const file = await readTextFile(target, args.sysctl_file, {
      usable: sh`${isLinux} && ${has('sysctl')} && echo yes`,
      ...(asksKernel && { live: sh`live=$(sysctl -e -n -- ${name} 2>/dev/null) && printf '=%s' "$live"` }),
    });
    if (!file.probes.usable) throw new NotNative('The native sysctl module needs Linux with the sysctl program.');
    const live = file.probes.live ? file.probes.live.slice(1) : undefined;
    const { changed, assignment, text, reloads } = planSysctl(args, file.text, live);
    const lenient = flag('-e', args.ignoreerrors);
    const set = assignment ? [sysctlCommand(sh`${lenient} -w -- ${assignment}`, `setting ${name} failed`)] : [];
    const reload = reloads ? [sysctlCommand(sh`${lenient} -p ${args.sysctl_file}`, 'Failed to reload sysctl')] : [];
    const work = () =>
      followedBy(precededBy(set, text === undefined ? { commands: [] } : file.replaceWith(text)), reload);
    return changed ? { work } : {};
  },
});
