import type { Reader } from '../../host/api.ts';
import { plainEnvironment } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Permissions } from '../../host/files/effects.ts';
import { inspect } from '../../host/files/inspect.ts';
import { listFolder } from '../../host/files/listing.ts';
import { joinPath, operand } from '../../host/files/names.ts';
import type { PathState } from '../../host/files/path-state.ts';
import { type Outcome, outcomeOf } from '../../host/outcome.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { pyCompare } from '../../values/compare.ts';

export interface Unpacking extends Permissions {
  /** The archive, on the host. */
  readonly src: string;
  readonly dest: string;
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  readonly extra_opts: readonly string[];
  readonly keep_newer: boolean;
}

export interface Findings {
  /** The archive's own names for its members. */
  readonly files: readonly string[];
  /** Where they land, relative to `dest`. */
  readonly names: readonly string[];
  /** One line for each member that is not as in the archive. */
  readonly differences: readonly string[];
}

export interface Unpacker {
  /** Ansible's name for it. */
  readonly handler: string;
  command(into: string): string[];
  /** `scratch` is a private folder on the host. */
  examine(target: Reader, scratch: string): Promise<Findings>;
}

/** The programs on the host. */
export interface Tools {
  readonly tar: string;
  readonly tarVersion: string;
  readonly unzip: string;
  readonly uid: string;
}

export const toolProbes: Record<keyof Tools, Script> = {
  tar: sh`command -v gtar || command -v tar`,
  tarVersion: sh`{ gtar --version || tar --version; } 2>/dev/null`,
  unzip: sh`command -v unzip`,
  uid: sh`id -u`,
};

const linesOf = (output: Buffer) => decodeText(output).split('\n').filter(Boolean);

function unreadable(src: string, reason: string): ModuleFailure {
  const advice = 'Make sure the required command to extract the file is installed.';
  return new ModuleFailure(`Failed to find handler for "${src}". ${advice}\n${reason}`);
}

async function listing(target: Reader, src: string, command: readonly string[]): Promise<Buffer> {
  const { rc, stdout, stderr } = await target.read(sh`${plainEnvironment}; ${command}`);
  if (rc === 0 && stdout.length > 0) return stdout;
  throw unreadable(
    src,
    `Command "${command[0]}" could not handle archive: Unable to list files in the archive: ${decodeText(stderr) || 'it lists no files'}`,
  );
}

function differs(packed: PathState, present: PathState, { owner, mode, keep_newer }: Unpacking): boolean {
  const [wanted, found] = [packed.own, packed.own?.kind === 'directory' ? present.target : present.own];
  if (!wanted || wanted.kind !== found?.kind) return true;
  if (wanted.kind !== 'file') return packed.linkText !== present.linkText && wanted.kind === 'link';
  if (keep_newer && found.mtime > wanted.mtime) return false;
  // BusyBox's unzip leaves a file with the time at which it wrote it.
  const hasOwnTime = Math.abs(wanted.ctime - wanted.mtime) > 2;
  return (
    packed.checksums.sha1 !== present.checksums.sha1 ||
    (hasOwnTime && Math.floor(wanted.mtime) !== Math.floor(found.mtime)) ||
    (owner === undefined && wanted.uid !== found.uid) ||
    (mode === undefined && wanted.mode !== found.mode)
  );
}

/** For programs that cannot compare an archive with a folder: unpacks it aside, and compares the two folders. */
async function compareByUnpacking(args: Unpacking, unpacker: Unpacker, target: Reader, scratch: string) {
  const trial = joinPath(scratch, 'trial');
  const reply = await target.read(sh`rm -rf ${trial}; mkdir ${trial} && ${unpacker.command(trial)} >/dev/null`);
  if (reply.rc !== 0) throw unpackingFailure(args, outcomeOf(reply));
  const entries = (await listFolder(target, trial)).entries.sort((a, b) => pyCompare(a.name, b.name));
  const paths = entries.flatMap(({ name, path }) => [path, joinPath(args.dest, name)]);
  const snapshot = await inspect(target, { paths: paths.map((path) => ({ path, checksums: ['sha1'] })) });
  const differences = entries.flatMap(({ name, path, status }) => {
    const present = snapshot.at(joinPath(args.dest, name));
    if (!differs(snapshot.at(path), present, args)) return [];
    const [letter, suffix] = status.kind === 'directory' ? ['d', '/'] : [status.kind === 'link' ? 'L' : 'f', ''];
    return [`>${letter}${present.own ? 'c.....' : '++++++'}.?? ${name}${suffix}`];
  });
  return { names: entries.map(({ name }) => name), differences };
}

export const unpackingFailure = ({ src, dest }: Unpacking, { rc, stdout, stderr }: Outcome): ModuleFailure =>
  new ModuleFailure(`failed to unpack ${src} to ${dest}`, {
    extract_results: { rc, out: stdout, err: stderr },
  });

function zipUnpacker(args: Unpacking, unzip: string): Unpacker {
  const selection = [...args.include, ...(args.exclude.length > 0 ? ['-x', ...args.exclude] : [])];
  const overwrite = args.keep_newer ? '-uo' : '-o';
  const unpacker: Unpacker = {
    handler: 'ZipArchive',
    command: (into) => [unzip, overwrite, ...args.extra_opts, operand(args.src), ...selection, '-d', into],
    async examine(target, scratch) {
      const table = linesOf(await listing(target, args.src, [unzip, '-l', operand(args.src), ...selection]));
      const files = table.flatMap((line) => /^ *\d+ +[\d-]+ +[\d:]+ {3}(.+)$/.exec(line)?.[1] ?? []);
      return { files, ...(await compareByUnpacking(args, unpacker, target, scratch)) };
    },
  };
  return unpacker;
}

const escapes: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Undoes the backslashes in GNU tar's listing. */
function unescapeName(line: string): string {
  const byteOf = (_: string, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (escapes[code] ?? code);
  return decodeText(Buffer.from(line.replace(/\\([0-7]{3}|.)/g, byteOf), 'latin1'));
}

function gnuTarUnpacker(args: Unpacking, tools: Tools, handler: string, flags: readonly string[]): Unpacker {
  const { owner, group, mode, extra_opts } = args;
  const command = (action: string, into: string, options: readonly string[]) => [
    ...[tools.tar, action, '-C', into, ...flags],
    ...(extra_opts.length > 0 ? ['--show-transformed-names', ...extra_opts] : []),
    ...options,
    ...args.exclude.map((pattern) => `--exclude=${pattern}`),
    // Without a folder, tar takes a name with a colon for one on another machine.
    ...['-f', operand(args.src)],
    ...(args.include.length > 0 ? ['--', ...args.include] : []),
  ];
  const keeping = args.keep_newer ? ['--keep-newer-files'] : [];
  const matters = (line: string) => {
    if (line.endsWith(': Uid differs')) return tools.uid === '0' && !owner;
    if (line.endsWith(': Gid differs')) return tools.uid === '0' && !group;
    if (line.endsWith(': Mode differs')) return mode === undefined;
    if (line.includes(': : Warning: Cannot stat')) return false;
    return /: (Mod time differs|Size differs|Contents differ|Symlink differs|File type differs|Warning: Cannot \w+: No such file or directory)$/.test(
      line,
    );
  };
  return {
    handler,
    command: (into) => command('--extract', into, keeping),
    async examine(target) {
      const listed = linesOf(await listing(target, args.src, command('--list', args.dest, ['--quoting-style=escape'])));
      const files = listed.map((line) => unescapeName(line).replace(/^\/+/, '')).filter(Boolean);
      const report = await target.read(sh`${plainEnvironment}; ${command('--diff', args.dest, keeping)} 2>&1`);
      return { files, names: files, differences: linesOf(report.stdout).filter(matters) };
    },
  };
}

function plainTarUnpacker(args: Unpacking, tools: Tools, handler: string, flags: readonly string[]): Unpacker {
  if (args.keep_newer) throw new ModuleFailure('keep_newer needs GNU tar on the host.');
  const excludes = args.exclude.map((pattern) => `--exclude=${pattern}`);
  const rest = [...flags, ...args.extra_opts, ...excludes, '-f', operand(args.src), '--', ...args.include];
  const unpacker: Unpacker = {
    handler,
    command: (into) => [tools.tar, '-x', '-C', into, ...rest],
    async examine(target, scratch) {
      const files = linesOf(await listing(target, args.src, [tools.tar, '-t', ...rest]));
      return { files, ...(await compareByUnpacking(args, unpacker, target, scratch)) };
    },
  };
  return unpacker;
}

/** Chooses by the archive's first bytes. tar itself recognises the other compressions. */
export function unpackerFor(args: Unpacking, head: Buffer, tools: Tools): Unpacker {
  const isZip = head.toString('latin1').startsWith('PK\x03\x04') || /\.(zip|jar|war)$/i.test(args.src);
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  const program = isZip && !isGzip ? 'unzip' : 'tar';
  if (!tools[program]) throw unreadable(args.src, `Unable to find required '${program}' binary in the path.`);
  if (program === 'unzip') return zipUnpacker(args, tools.unzip);
  const choose = tools.tarVersion.includes('GNU') ? gnuTarUnpacker : plainTarUnpacker;
  return isGzip ? choose(args, tools, 'TgzArchive', ['-z']) : choose(args, tools, 'TarArchive', []);
}
