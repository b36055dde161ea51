import { posix } from 'node:path';
import type { Reply } from '../../transport/api.ts';
import { isLoginScripted } from '../../transport/login-checks.ts';
import { Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { Reader, Survey } from '../api.ts';
import { isLinux } from '../commands.ts';
import { ModuleFailure } from '../failure.ts';
import { dividerOf, printDivider, splitAt } from '../frames.ts';
import { survey } from '../reading.ts';
import { folderOf, inBatches, joinPath, operand } from './names.ts';
import {
  type ChecksumAlgorithm,
  checksumAlgorithms,
  followed,
  type Inquiry,
  missingPath,
  type PathState,
  type Snapshot,
} from './path-state.ts';
import { realPathFunction } from './real-path.ts';
import { hashesFunction, orStandIn, requireStandIns, standInFunction } from './stand-ins.ts';
import { hasSelinux, isRoot, parseStatus, setStatusFormat, statusInPython } from './status.ts';

type Draft = { -readonly [Key in keyof PathState]: PathState[Key] };

/** A script, and what to do with its output. */
type Part = readonly [script: Script, accept: (output: Buffer) => void];

class ChangedMeanwhile extends ModuleFailure {
  constructor(paths: readonly string[]) {
    super(
      `Could not read ${paths[0]}${paths.length > 1 ? ' and other paths' : ''}: it is unreadable or keeps changing, or the host's stat answers in an unknown form.`,
    );
  }
}

const linesOf = (output: Buffer) => decodeText(output).split('\n').slice(0, -1);
const withoutNewline = (text: string) => (text.endsWith('\n') ? text.slice(0, -1) : text);

const linkMark = 'link-9c52d0';

/**
 * The shell's own tests pick the operands, so that one process serves all paths and none is started for a missing one.
 * `eval` sees only references such as "${3}", never a name.
 */
const statusesFunction = sh`statuses() { found= all= n=0; for path do n=$((n+1)) marks=; [ -L "$path" ] && marks=l
if [ -e "$path" ]; then marks=\${marks}e; [ -r "$path" ] && marks=\${marks}r; [ -w "$path" ] && marks=\${marks}w; [ -x "$path" ] && marks=\${marks}x
[ -z "$root" ] && [ -O "$path" ] && [ -G "$path" ] && marks=\${marks}o; fi
[ -z "$marks" ] || found="$found \\"\\\${$n}\\""; all=$all$marks,; done; echo "$all"
[ -z "$found" ] || eval "status $found"; links "$@"; }`;

const printStatuses = `${statusInPython}for path in sys.argv[1:]:
 if path != "-L": sys.stdout.buffer.write(status(path, "-L" in sys.argv) + b"\\n")`;

const describeFunction = sh`describe() { stat -c "$format" "$@" ${orStandIn('stat', sh`stat -c %n /`, printStatuses, sh`"$@"`)}; }`;

/** `$seen` spares the lookup of accounts. */
const statusFunction = (isKept: boolean) =>
  isKept ? sh`seen=; status() { seen=$(describe "$@"); printf '%s\\n' "$seen"; }` : sh`status() { describe "$@"; }`;

const linksFunction = sh`fact() { ${printDivider(linkMark)}; "$@"; }; through() { [ ! -e "$1" ] || describe -L "$1"; }
${realPathFunction}
links() { for path do [ -L "$path" ] || continue; fact through "$path"; fact link_text "$path"; fact real_path "$path"; done; }`;

const digestFunction = sh`${hashesFunction}
digest() {
  algorithm=$1 found= n=0; shift
  for path do n=$((n+1)); [ -f "$path" ] && [ -r "$path" ] && found="$found \\"\\\${$n}\\""; done
  [ -z "$found" ] || eval "hashes $algorithm $found"
}`;

function statusPart(states: readonly Draft[], skipsLinks: boolean): Part {
  const paths = states.map(({ path }) => path);
  const accept = (output: Buffer) => {
    const [table = '', ...linkFacts] = decodeText(output).split(dividerOf(linkMark)).map(withoutNewline);
    const [marksLine = '', ...lines] = table.split('\n');
    const allMarks = marksLine.split(',');
    let [line, fact] = [0, 0];
    for (const [index, state] of states.entries()) {
      const marks = allMarks[index];
      if (!marks) continue;
      state.own = state.target = parseStatus(lines[line++] ?? '');
      if (!state.own || (state.own.kind === 'link') !== marks.includes('l')) throw new ChangedMeanwhile(paths);
      state.readable = marks.includes('r');
      state.writable = marks.includes('w');
      state.executable = marks.includes('x');
      state.owned = marks.includes('o');
      if (state.own.kind !== 'link') continue;
      if (!marks.includes('e')) state.target = undefined;
      if (skipsLinks) continue;
      state.target = parseStatus(linkFacts[fact++] ?? '');
      state.linkText = linkFacts[fact++] ?? '';
      state.resolved = posix.normalize(linkFacts[fact++] || joinPath(folderOf(state.path), state.linkText));
    }
    if (fact !== linkFacts.length) throw new ChangedMeanwhile(paths);
  };
  return [sh`statuses ${paths.map(operand)}`, accept];
}

const hasContent = (state: PathState) => state.readable && state.target?.kind === 'file';

function digestPart(algorithm: ChecksumAlgorithm, states: readonly Draft[]): Part {
  const accept = (output: Buffer) => {
    const files = states.filter(hasContent);
    const lines = linesOf(output);
    if (files.length > 1 && lines.length !== files.length) throw new ChangedMeanwhile(files.map(({ path }) => path));
    for (const [index, state] of files.entries()) {
      const digest = /^\\?([0-9a-f]+) /.exec(lines[index] ?? '')?.[1];
      if (!digest)
        throw new ModuleFailure(`Could not get the ${algorithm} checksum of ${state.path} with ${algorithm}sum.`);
      state.checksums[algorithm] = digest;
    }
  };
  return [sh`digest ${algorithm} ${states.map(({ path }) => operand(path))}`, accept];
}

function contentPart(state: Draft, limit: number | true): Part {
  const path = operand(state.path);
  // OpenBSD's head cannot count bytes.
  const print =
    limit === true ? sh`cat ${path}` : sh`{ head -c ${limit} ${path} || dd if=${path} bs=${limit} count=1; }`;
  const accept = (output: Buffer) => {
    if (!hasContent(state)) return;
    // The mark tells an empty file from one that vanished after its status was read.
    if (output.length === 0) throw new ChangedMeanwhile([state.path]);
    state.content = output.subarray(1);
  };
  return [sh`if [ -f ${path} ] && [ -r ${path} ]; then printf +; ${print} || exit; fi`, accept];
}

const gap = 'content-3e81f7';
const mostFilesReadSingly = 4;

/** One process prints them all, with a file that holds a mark before each. Without room for that file, one each. */
const contentsFunction = sh`contents() {
  gap=$DROVER_TMP/gap found= n=0
  { ${printDivider(gap)} >"$gap"; } 2>/dev/null || gap=
  for path do
    n=$((n+1)); [ -f "$path" ] && [ -r "$path" ] || continue
    if [ -n "$gap" ]; then found="$found \\"\\$gap\\" \\"\\\${$n}\\""
    else ${printDivider(gap)}; cat "$path" || exit; fi
  done
  [ -z "$found" ] || eval "cat $found" || exit
}`;

function contentsPart(states: readonly Draft[]): Part {
  const accept = (output: Buffer) => {
    const files = states.filter(hasContent);
    const contents = splitAt(output, dividerOf(gap)).slice(1);
    if (contents.length !== files.length) throw new ChangedMeanwhile(states.map(({ path }) => path));
    for (const [index, state] of files.entries()) state.content = contents[index];
  };
  return [sh`contents ${states.map(({ path }) => operand(path))}`, accept];
}

const userId = (name: string) => sh`id -u -- ${name}`;
const printGroup = 'import grp, sys; print("::%d:" % grp.getgrnam(sys.argv[1])[2])';
/** Only glibc's getent knows `--`. macOS has none, and keeps most groups outside the file. */
const groupId = (name: string) => sh`getent group ${name.startsWith('-') ? '--' : []} ${name} || [ $? = 2 ] || {
id=; while IFS=: read -r name x id x && [ "$name" != ${name} ]; do :; done </etc/group
if [ -n "$id" ]; then echo "::$id:"; else stand_in getent ${printGroup} ${name}; fi; }`;

/** An account that owns one of the paths needs no lookup. */
function accountPart(kind: 'u' | 'g', name: string, ids: Map<string, number>): Part {
  const lookup = kind === 'u' ? userId(name) : groupId(name);
  const accept = (output: Buffer) => {
    const id = (kind === 'u' ? /^(\d+)/ : /^[^:]*:[^:]*:(\d+)/).exec(output.toString('latin1'))?.[1];
    if (id !== undefined) ids.set(name, Number(id));
  };
  return [sh`case $seen in *${`/${kind}:${name}/`}*) ;; *) ${lookup};; esac 2>/dev/null`, accept];
}

/** The scripts that answer an inquiry, and the reading of their outputs. */
function prepareInspection(inquiry: Inquiry) {
  const { paths: queries, users: userNames = [], groups: groupNames = [], skipsLinks = false } = inquiry;
  const states = new Map(queries.map(({ path }) => [path, missingPath(path)]));
  const at = (path: string) => states.get(path) ?? missingPath(path);
  const covers = (path: string) => states.has(path);
  const [users, groups] = [new Map<string, number>(), new Map<string, number>()];
  const parts = inBatches([...states.keys()]).map((paths) => statusPart(paths.map(at), skipsLinks));

  for (const algorithm of checksumAlgorithms) {
    const wanted = new Set(queries.filter((query) => query.checksums?.includes(algorithm)).map(({ path }) => path));
    // BusyBox prints a newline in a name as it is, so such a file is hashed alone.
    for (const group of groupBy(wanted, (path) => (path.includes('\n') ? path : '')).values()) {
      for (const paths of inBatches(group)) parts.push(digestPart(algorithm, paths.map(at)));
    }
  }
  const wantsDigests = queries.some(({ checksums }) => checksums?.length);
  const whole = new Set(queries.filter(({ content }) => content === true).map(({ path }) => path));
  const together = whole.size > mostFilesReadSingly ? whole : new Set<string>();
  for (const paths of inBatches([...together])) parts.push(contentsPart(paths.map(at)));
  for (const [path, asked] of groupBy(queries, ({ path, content }) => (content ? path : undefined))) {
    if (together.has(path)) continue;
    const limit =
      asked.some(({ content }) => content === true) || Math.max(...asked.map(({ content }) => Number(content)));
    parts.push(contentPart(at(path), limit));
  }
  for (const [path, asked] of groupBy(queries, ({ path }) => path)) {
    const probes = asked.flatMap(({ probes = {} }) => Object.entries(probes)).filter(([, probe]) => probe);
    const byName = new Map(probes);
    // Items that shared the request then ask one by one.
    if (probes.some(([name, probe]) => probe?.text !== byName.get(name)?.text)) {
      throw new ModuleFailure(`Different probes of ${path} have one name.`);
    }
    for (const [name, probe] of byName) {
      const accept = (output: Buffer) => {
        at(path).probes[name] = withoutNewline(decodeText(output));
      };
      if (probe) parts.push([sh`path=${operand(path)}; ${probe}`, accept]);
    }
  }
  for (const name of new Set(userNames)) parts.push(accountPart('u', name, users));
  for (const name of new Set(groupNames)) parts.push(accountPart('g', name, groups));

  const prelude = [
    statusesFunction,
    describeFunction,
    statusFunction(userNames.length + groupNames.length > 0),
    skipsLinks ? sh`${standInFunction}\nlinks() { :; }` : linksFunction,
    ...(wantsDigests ? [digestFunction] : []),
    ...(together.size > 0 ? [contentsFunction] : []),
    setStatusFormat,
    // In one piece, as each write may become a packet.
    sh`root= system= start_up= selinux=; ${isRoot} && root=root; ${isLinux} || system=other
${isLoginScripted} && start_up=scripted; ${hasSelinux} && selinux=on; umask; echo "$root,$system,$start_up,$selinux"`,
  ];
  return {
    scripts: [Script.lines(prelude), ...parts.map(([script]) => script)],
    printsText: queries.every(({ content }) => !content),
    read([host, ...replies]: readonly Reply[]): Snapshot {
      for (const { stderr } of replies) requireStandIns(stderr.toString());
      for (const [index, [, accept]] of parts.entries()) accept(replies[index]?.stdout ?? Buffer.alloc(0));
      for (const state of states.values()) {
        const { own, resolved } = state;
        if (!states.has(resolved)) states.set(resolved, followed(state));
        if (own?.owner !== undefined && !users.has(own.owner)) users.set(own.owner, own.uid);
        if (own?.group !== undefined && !groups.has(own.group)) groups.set(own.group, own.gid);
      }
      const [umask = '022', login, system, startUp, selinux] = String(host?.stdout).split(/[\n,]/);
      return {
        umask: Number.parseInt(umask, 8),
        selinux: selinux === 'on',
        isRoot: login === 'root',
        isLoginScripted: startUp === 'scripted',
        foldersGiveGroup: system === 'other',
        users,
        groups,
        at,
        covers,
      };
    },
  };
}

type SnapshotPart = Omit<Snapshot, 'at' | 'covers'> & { readonly states: ReadonlyMap<string, PathState> };

const snapshotParts = {
  take({ at, covers, ...host }: Snapshot, { paths }: Inquiry): SnapshotPart {
    const own = paths.flatMap(({ path }) => [path, at(path).resolved]);
    return { ...host, states: new Map(own.map((path) => [path, at(path)])) };
  },
  restore: ({ states, ...host }: SnapshotPart): Snapshot => ({
    ...host,
    at: (path) => states.get(path) ?? missingPath(path),
    covers: (path) => states.has(path),
  }),
};

export const inspection: Survey<Inquiry, Snapshot> = {
  prepare: (inquiries) => prepareInspection(mergeInquiries(inquiries)),
  parts: snapshotParts,
  isPublic: ({ paths }) => paths.every(({ content }) => !content),
};

/** Learns about any number of paths in one round trip. */
export async function inspect(target: Reader, inquiry: Inquiry, triesLeft = 3): Promise<Snapshot> {
  try {
    return await survey(target, inspection, inquiry);
  } catch (error) {
    if (error instanceof ChangedMeanwhile && triesLeft > 1) return inspect(target, inquiry, triesLeft - 1);
    throw error;
  }
}

export const mergeInquiries = (inquiries: readonly Inquiry[]): Inquiry => ({
  paths: inquiries.flatMap(({ paths }) => paths),
  users: inquiries.flatMap(({ users = [] }) => users),
  groups: inquiries.flatMap(({ groups = [] }) => groups),
  skipsLinks: inquiries.every(({ skipsLinks }) => skipsLinks),
});

/** A probe for why a path is not there: "No such file or directory", "Permission denied" and the like. */
export const absenceProbe = sh`[ -e "$path" ] || { [ ! -L "$path" ] && [ -x "\${path%/*}/." ]; } || cat "$path" 2>&1 >/dev/null`;
