import { type Script, sh } from '../../transport/script.ts';
import { ModuleFailure } from '../failure.ts';

// Our scripts use the tools of GNU and BusyBox. Where one is missing or of another kind, as on macOS and the BSDs, a few
// lines of Python stand in for it. A tool is doubted only after it has failed, so other hosts start no further process.

const lack = 'is missing or of another kind, and no Python 3 was found to stand in for it.';

/** Defines `stand_in TOOL SOURCE ARGUMENT...`. The BSDs' packages name Python only by its full version. */
export const standInFunction = sh`stand_in() ( tool=$1; shift
for python in python3 /usr/libexec/platform-python /usr/local/bin/python3.*[0-9] /usr/pkg/bin/python3.*[0-9]; do
command -v "$python" >/dev/null && exec "$python" -ISc "$@"; done
echo "The host's $tool" ${lack} >&2; exit 127 )`;

/** For a script whose failure would otherwise pass for an empty answer. */
export function requireStandIns(complaints: string): void {
  const named = complaints.split('\n').find((line) => line.endsWith(lack));
  if (named) throw new ModuleFailure(named);
}

/** Follows a command that failed. It fails too if `trial` shows that the tool was not at fault. */
export const orStandIn = (tool: string | Script, trial: Script, source: string, words: Script): Script =>
  sh`|| { ! ${trial} >/dev/null 2>&1 && stand_in ${tool} ${source} ${words}; }`;

/** Defines `hashes ALGORITHM [FILE...]`, which does what `sha1sum` and its kin do. It needs `stand_in`. */
export const hashesFunction = sh`hashes() { algorithm=$1; shift; "\${algorithm}sum" "$@" ${orStandIn(
  sh`"\${algorithm}sum"`,
  sh`"\${algorithm}sum" </dev/null`,
  `import hashlib, sys
for path in sys.argv[2:] or [0]:
 digest = hashlib.new(sys.argv[1])
 with open(path, "rb") as file:
  for block in iter(lambda: file.read(65536), b""): digest.update(block)
 print(digest.hexdigest(), " -")`,
  sh`"$algorithm" "$@"`,
)}; }`;
