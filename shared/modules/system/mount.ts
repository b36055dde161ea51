import type { Reader } from '../../host/api.ts';
import { option, usersEnvironment, withAdminPath } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { backupCommand } from '../../host/files/install.ts';
import { folderOf, lineage, operand } from '../../host/files/names.ts';
import { realPathFunction } from '../../host/files/real-path.ts';
import { readTextFile, type TextFile } from '../../host/files/text-file.ts';
import type { Plan } from '../../host/plan.ts';
import { type Command, precededBy, workOf } from '../../host/plan.ts';
import { type Script, sh } from '../../transport/script.ts';
import { joinLines, linesOf } from '../../utilities/lines.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { fieldsIfAbout, isMountOf, parseMounts, withEntry, withoutEntry } from './fstab.ts';

export const mountOptions = {
  path: { type: 'path', required: true, aliases: ['name'] },
  state: {
    required: true,
    choices: ['absent', 'absent_from_fstab', 'mounted', 'present', 'unmounted', 'remounted', 'ephemeral'],
  },
  src: { type: 'path' },
  fstype: {},
  opts: {},
  opts_no_log: { type: 'bool', default: false },
  dump: { default: '0' },
  passno: { default: '0' },
  fstab: {},
  boot: { type: 'bool', default: true },
  backup: { type: 'bool', default: false },
} as const;

export type MountArguments = ArgumentsOf<typeof mountOptions>;

const usualTable = '/etc/fstab';

export interface MountState {
  readonly table: string;
  readonly isMounted: boolean;
  /** What is mounted there is `src`. */
  readonly hasSource: boolean;
  /** The mount point and the folders above it that do not exist, outermost first. */
  readonly missingFolders: readonly string[];
}

export interface MountDecision {
  /** The new text of the table. */
  readonly table?: string | undefined;
  readonly actions: readonly ('make folder' | 'mount' | 'remount' | 'unmount' | 'remove folder')[];
}

function optionsOf({ opts = 'defaults', boot }: MountArguments): string {
  return boot || opts.split(',').includes('noauto') ? opts : `${opts},noauto`;
}

export function decideMount(
  args: MountArguments,
  { table, isMounted, hasSource, missingFolders }: MountState,
): MountDecision {
  const { path: name, state, src = '', fstype = '', dump, passno } = args;
  const listed = () => withEntry(table, { src, name, fstype, opts: optionsOf(args), dump, passno });
  const unmount = isMounted ? (['unmount'] as const) : [];
  const mount = missingFolders.length > 0 ? (['make folder', 'mount'] as const) : (['mount'] as const);
  switch (state) {
    case 'present':
      return { table: listed(), actions: [] };
    case 'absent_from_fstab':
      return { table: withoutEntry(table, name, args.src), actions: [] };
    case 'absent': {
      const rest = withoutEntry(table, name, args.src);
      return { table: rest, actions: rest === undefined ? [] : [...unmount, 'remove folder'] };
    }
    case 'unmounted':
      return { actions: unmount };
    case 'remounted':
      return { actions: ['remount'] };
    case 'mounted': {
      const edited = listed();
      return { table: edited, actions: isMounted ? (edited === undefined ? [] : ['remount']) : mount };
    }
    case 'ephemeral':
      if (!isMounted || hasSource) return { actions: isMounted ? ['remount'] : mount };
      throw new ModuleFailure(
        'Ephemeral mount point is already mounted with a different source than the specified one. Failing in order to prevent an unwanted unmount or override operation. Try replacing this command with a "state: unmounted" followed by a "state: ephemeral", or use a different destination path.',
      );
  }
}

function commandFor(action: MountDecision['actions'][number], args: MountArguments): Command {
  const { path: name, state, src = '' } = args;
  const point = operand(name);
  const command = (script: Script, complaint: string): Command => ({
    // A file system's daemon may take its character set from the locale.
    script: sh`(${usersEnvironment}; ${withAdminPath}; ${script})`,
    failure: ({ stdout, stderr }) => new ModuleFailure(`${complaint} ${name}: ${stdout}${stderr}`),
  });
  const opts = optionsOf(args);
  const own = opts === 'defaults' || (state !== 'remounted' && state !== 'ephemeral') ? undefined : opts;
  const table = state === 'ephemeral' ? [] : option('-T', args.fstab);
  const source = state === 'ephemeral' ? sh`${option('-t', args.fstype)} ${option('-o', own)} -- ${src}` : table;
  const mount = sh`mount ${source} ${point}`;
  const remount = sh`mount -o ${own ? `remount,${own}` : 'remount'} ${table} ${point}`;
  if (action === 'make folder') return command(sh`mkdir -p ${point}`, 'Error making dir');
  if (action === 'remove folder') return command(sh`[ ! -e ${point} ] || rmdir ${point}`, 'Error rmdir');
  if (action === 'unmount') return command(sh`umount ${point}`, 'Error unmounting');
  if (action === 'mount') return command(mount, 'Error mounting');
  // Mounting anew from the table would drop options that only the task gives.
  if (state === 'remounted' && own) return command(remount, 'Error remounting');
  const anew = sh`${remount} >/dev/null 2>&1 || { umount ${point} && ${mount}; }`;
  return command(anew, state === 'remounted' ? 'Error remounting' : 'Error mounting');
}

async function readState(args: MountArguments, target: Reader): Promise<[TextFile, MountState]> {
  const folders = lineage(args.path).map(operand);
  const file = await readTextFile(target, args.state === 'ephemeral' ? '' : (args.fstab ?? usualTable), {
    mounts: sh`cat /proc/self/mountinfo`,
    point: sh`${realPathFunction}; real_path ${operand(args.path)}`,
    missing: sh`for folder in ${folders}; do [ -e "$folder" ] || printf '%s\\n' "$folder"; done`,
  });
  const mounts = parseMounts(file.probes.mounts ?? '');
  if (mounts.length === 0) throw new NotNative('The native mount module needs Linux with /proc.');
  const top = mounts.findLast(({ point }) => point === file.probes.point);
  const hasSource = top !== undefined && isMountOf(top, args.src ?? '', mounts);
  const missingFolders = linesOf(file.probes.missing ?? '');
  return [file, { table: file.text, isMounted: top !== undefined, hasSource, missingFolders }];
}

/** Takes our edit out of the table again, and keeps what others have added to it since. */
async function planRestoring(args: MountArguments, before: string, written: string, target: Reader): Promise<Plan> {
  const { text, replaceWith } = await readTextFile(target, args.fstab ?? usualTable);
  const isOurs = (line: string) => fieldsIfAbout(line, args.path, args.src) !== undefined;
  const lines = linesOf(text);
  const place = lines.findIndex(isOurs);
  const others = lines.filter((line) => !isOurs(line));
  const restored = others.toSpliced(place < 0 ? others.length : place, 0, ...linesOf(before).filter(isOurs));
  return { work: () => replaceWith(text === written ? before : joinLines(restored)) };
}

/** A mount that fails leaves neither its entry nor its folders behind. */
function planActions(args: MountArguments, { table, actions }: MountDecision, state: MountState, target: Reader): Plan {
  const made = actions.includes('make folder') ? state.missingFolders.toReversed().map(operand) : [];
  return {
    work: workOf({ commands: actions.map((action) => commandFor(action, args)) }),
    async failed(failure) {
      if (args.state === 'absent') throw failure;
      const next = (): Plan => ({
        work: workOf({ commands: made.length > 0 ? [{ script: sh`rmdir ${made} || :` }] : [] }),
        next: () => Promise.reject(failure),
      });
      return table === undefined ? next() : { ...(await planRestoring(args, state.table, table, target)), next };
    },
  };
}

async function planMount(args: MountArguments, { target, warn }: PlanContext): Promise<Plan> {
  if (args.opts_no_log) throw new NotNative('The native mount module does not support "opts_no_log: true".');
  const { path: name, src, fstype, dump, passno, fstab = usualTable } = args;
  const isListed = args.state !== 'ephemeral';
  const isManual = args.opts?.split(',').includes('noauto');
  if (isListed && args.boot && isManual) warn("Ignore the 'boot' due to 'opts' contains 'noauto'.");
  const [file, state] = await readState(args, target);
  const wanted = decideMount(args, state);
  const { table } = wanted;
  const backups = args.backup ? [backupCommand(fstab)] : [];
  const preparations = file.exists ? backups : [{ script: sh`mkdir -p ${operand(folderOf(fstab))}` }];
  const boot = args.boot || isManual ? 'yes' : 'no';
  return {
    work: table === undefined ? undefined : () => precededBy(preparations, file.replaceWith(table)),
    result: { name, src, fstype, opts: optionsOf(args), dump, passno, fstab, boot, backup_file: '' },
    next: () => planActions(args, wanted, state, target),
  };
}

export const mount = defineModule({
  name: 'ansible.posix.mount',
  options: mountOptions,
  requiredIf: ['mounted', 'present', 'ephemeral'].map((state) => ['state', state, ['src', 'fstype']] as const),
  plan: planMount,
});
