import type { Reader } from '../../host/api.ts';
import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { type EntryText, entriesIn, entriesScript } from '../../host/files/entries.ts';
import { readTextFile, type TextFile } from '../../host/files/text-file.ts';
import type { Outcome } from '../../host/outcome.ts';
import type { Command, Plan } from '../../host/plan.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';
import { defineModule } from '../define.ts';

const loadFolder = '/etc/modules-load.d';
const optionsFolder = '/etc/modprobe.d';

type Folder = { path: string; exists: boolean; entries: EntryText[] };
type StateDiff = Record<'before' | 'after', { state: string }>;
type Edit = { path: string; apply: (text: string) => string };

const listing = (folder: string) =>
  sh`[ -d ${folder} ] && ${entriesScript(sh`${folder}/* ${folder}/.[!.]*`, { resolvesLinks: true })}`;

function folderOf(folder: string, { rc, stdout }: Outcome): Folder {
  const entries = entriesIn(stdout.replaceAll('\0', ''), (name) => new NotNative(`modprobe cannot read ${name}`));
  return { path: folder, exists: rc === 0, entries };
}

const entriesWith = (folder: Folder, line: RegExp) => folder.entries.filter(({ text }) => text?.match(line));

const commentingOut = (folder: Folder, line: RegExp): Edit[] =>
  entriesWith(folder, line).map(({ path }) => ({ path, apply: (text) => text.replace(line, '#$&') }));

function writingOwnFile(folder: Folder, name: string, lines: string[]): Edit {
  const path = `${folder.path}/${name}.conf`;
  const entry = folder.entries.find((candidate) => candidate.name === path);
  if (!folder.exists || (entry && entry.text === undefined)) {
    throw new NotNative(`modprobe cannot write ${path} as a regular file`);
  }
  return { path: entry?.path ?? path, apply: () => `${lines.join('\n')}\n` };
}

/** Like Ansible, this sees only the name as it is spelt, and only `options` lines with one parameter. */
function bootEdits(name: string, params: string[], isWanted: boolean, load: Folder, options: Folder): Edit[] {
  const loadLine = new RegExp(`^ *${name} *(?:[#;].*)?$`, 'gm');
  const optionLine = new RegExp(`^options ${name} (\\w+=\\S+) *(?:[#;].*)?$`, 'gm');
  if (!isWanted) return [...commentingOut(load, loadLine), ...commentingOut(options, optionLine)];

  const edits = entriesWith(load, loadLine).length ? [] : [writingOwnFile(load, name, [name])];
  const stored = options.entries.flatMap(({ text = '' }) => [...text.matchAll(optionLine)].map((match) => match[1]));
  if (new Set(stored).size === new Set(params).size && params.every((param) => stored.includes(param))) return edits;
  const lines = params.map((param) => `options ${name} ${param}`);
  return [...edits, ...commentingOut(options, optionLine), writingOwnFile(options, name, lines)];
}

async function planEdits(target: Reader, edits: Edit[], earlierDiffs: StateDiff[]): Promise<Plan> {
  const changes: { path: string; file: TextFile; text: string }[] = [];
  for (const path of new Set(edits.map((edit) => edit.path))) {
    const file = await readTextFile(target, path);
    const text = edits.filter((edit) => edit.path === path).reduce((edited, { apply }) => apply(edited), file.text);
    changes.push({ path, file, text });
  }
  return {
    work: () => changes.map(({ file, text }) => file.replaceWith(text)),
    diff: () => [
      ...earlierDiffs,
      ...changes.map(({ path, file, text }) => ({
        before_header: path,
        before: file.text,
        after_header: path,
        after: text,
      })),
    ],
  };
}

function linesOfList(path: string, { rc, stdout, stderr }: Outcome, result: Record<string, string>): string[] {
  if (rc === 0) return linesOf(stdout);
  if (!stderr.includes('No such file or directory')) throw new NotNative(`modprobe cannot read ${path}`);
  throw new ModuleFailure(`[Errno 2] No such file or directory: '${path}'`, result);
}

export const modprobe = defineModule({
  name: 'community.general.modprobe',
  options: {
    name: { required: true },
    state: { default: 'present', choices: ['absent', 'present'] },
    params: { default: '' },
    persistent: { default: 'disabled', choices: ['disabled', 'present', 'absent'] },
  },
  async plan({ name, state, params, persistent }, { target, warn }) {
    // Ansible reads the name as a regular expression, and unquotes and expands the parameters.
    if (!/^\w[\w-]*$/.test(name)) throw new NotNative('modprobe with a name of other than letters, digits, _ and -');
    if (/['"\\$~]|[^\t\n -~]/.test(params)) throw new NotNative('modprobe with params that are not plain words');
    const words = params.split(/\s+/).filter(Boolean);
    const result = { name, params, state };

    const host = await ask(target, {
      tool: has('modprobe'),
      release: sh`uname -r`,
      loaded: sh`cat /proc/modules`,
      builtIn: sh`cat "/lib/modules/$(uname -r)/modules.builtin"`,
      load: persistent === 'disabled' ? sh`:` : listing(loadFolder),
      options: persistent === 'disabled' ? sh`:` : listing(optionsFolder),
    });
    requireProgram(host.tool, 'modprobe');

    // The kernel lists a module with underscores, while a built-in one goes by the name of its file.
    const listed = `${name.replaceAll('-', '_')} `;
    const builtInPath = `/lib/modules/${host.release.stdout.trim()}/modules.builtin`;
    const isPresent =
      linesOfList('/proc/modules', host.loaded, result).some((line) => line.startsWith(listed)) ||
      linesOfList(builtInPath, host.builtIn, result).some((line) => line.trimEnd().endsWith(`/${name}.ko`));

    const load = folderOf(loadFolder, host.load);
    const options = folderOf(optionsFolder, host.options);
    const edits = persistent === 'disabled' ? [] : bootEdits(name, words, persistent === 'present', load, options);
    const isSettled = isPresent === (state === 'present');
    let diffs = isSettled ? [] : [{ before: { state: isPresent ? 'present' : 'absent' }, after: { state } }];
    const rest = { result, ...(edits.length > 0 && { next: () => planEdits(target, edits, diffs) }) };
    if (isSettled) return rest;

    const failure = ({ rc, stdout, stderr }: Outcome) => new ModuleFailure(stderr, { rc, stdout, stderr, ...result });
    const operands = isPresent ? ['-r', name] : [name, ...words];
    const change: Command = { script: sh`modprobe ${operands}`, failure };
    const plan: Plan = {
      ...rest,
      work: () => ({ commands: [change] }),
      diff: () => diffs,
      async preview() {
        const { trial } = await ask(target, { trial: sh`modprobe -n ${operands}` });
        if (trial.rc !== 0) throw failure(trial);
        return { result, diff: () => diffs };
      },
    };
    if (isPresent) return plan;

    // modprobe also succeeds for an alias of a module that is there already, which is no change.
    const verify: Command = {
      script: sh`if grep -q ${`^${listed}`} /proc/modules; then echo listed
elif modprobe -n --first-time ${operands} >/dev/null; then echo unlisted
else echo refused
fi`,
    };
    return {
      ...plan,
      work: () => ({ commands: [change, verify] }),
      done({ outcomes: [, verdict] }) {
        const isListed = verdict?.stdout === 'listed\n';
        if (!isListed) diffs = [];
        if (verdict?.stdout === 'refused\n') warn(verdict.stderr);
        return { changed: isListed };
      },
    };
  },
});
