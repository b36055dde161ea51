import { Command } from 'commander';
import { chosenStack } from '../../shared/backend/open.ts';
import { compilerOptions, inventoryOptions, longFlag, runOptions } from '../../shared/config/run-options.ts';
import type { ManifestSource } from '../../shared/engine/api.ts';
import type { Options } from '../../shared/requests/api.ts';
import { manifestOptions } from '../../shared/requests/drafts.ts';
import { readRunOptions } from '../../shared/requests/read-options.ts';
import { DroverError, ExitCode, misuse } from '../../shared/utilities/diagnostic.ts';
import { isFolder } from '../../shared/utilities/files.ts';
import { groupBy } from '../../shared/utilities/groups.ts';
import { gatherBundle, listBundle, showBundle } from '../check/bundle.ts';
import { everywhere, type Finding, type Support } from '../check/finding.ts';
import { checkProject } from '../check/project.ts';
import { hasPythonLayer, judgePlugins, withStackVerdicts } from '../check/stack-plugins.ts';
import { noteOf } from '../check/tasks.ts';
import { addOptions, examples } from '../flags.ts';
import type { HistoryFlags } from '../history.ts';
import { terminalCaller } from '../options.ts';
import { indented, placeOf, table } from '../output/format.ts';
import { type Colour, print, printJson, printPainted, warn } from '../output/terminal.ts';

type Flags = Options & HistoryFlags & { readonly baseline?: string; readonly updateBaseline?: boolean };

const either = (support: Support) => (found: Finding) => found.embedded === support || found.stack === support;

/** A finding is listed under the first heading that fits. The worst is printed last, where it stays in view. */
const headings: readonly (readonly [title: string, colour: Colour, fits: (found: Finding) => boolean])[] = [
  ['Unsupported', 'red', ({ embedded, accepted }) => embedded === 'unsupported' && !accepted],
  ['Unsupported on a stack', 'yellow', ({ stack, accepted }) => stack === 'unsupported' && !accepted],
  ['Accepted in the baseline', 'yellow', either('unsupported')],
  ['Limited on a stack', 'yellow', either('limited')],
  ['Not read, as only a run can tell', 'purple', either('unknown')],
  ['Python plugins', 'cyan', either('python')],
  ['Through the bridge, with Python on the host', 'cyan', either('bridge')],
  ["With Puppet's libraries on the host", 'cyan', either('hosted')],
  ['Native', 'green', either('native')],
];

const count = (findings: readonly Finding[], backend: 'embedded' | 'stack', support: Support): number =>
  findings.filter((found) => found[backend] === support && !found.accepted).length;

/** How many of each kind were not read, as in `{ include: 2 }`. */
function unreadKinds(findings: readonly Finding[]): Record<string, number> {
  const unread = groupBy(findings, ({ embedded, kind, name }) =>
    embedded !== 'unknown' ? undefined : kind === 'project' ? name : kind,
  );
  return Object.fromEntries([...unread].map(([kind, { length }]) => [kind, length]));
}

function row({ at, kind, name, note = '' }: Finding): string[] {
  return [at ? placeOf(at) : 'settings', kind === 'module' || kind === 'include' ? name : `${kind} ${name}`, note];
}

function showFindings(findings: readonly Finding[], isManifest: boolean): void {
  const [borrowed, way] = isManifest
    ? (['hosted', 'with Ruby on the host'] as const)
    : (['bridge', 'through the bridge'] as const);
  for (const heading of headings.toReversed()) {
    const listed = findings.filter((found) => headings.find(([, , fits]) => fits(found)) === heading);
    if (listed.length === 0) continue;
    print(`${heading[0]} (${listed.length})`, heading[1]);
    printPainted(`${indented(table(listed.map(row)), 2)}\n`);
  }
  for (const [backend, label] of [
    ['embedded', 'Embedded:  '],
    ['stack', 'On a stack:'],
  ] as const) {
    const [native, others, unsupported] = (['native', borrowed, 'unsupported'] as const).map((support) =>
      count(findings, backend, support),
    );
    print(`${label} ${native} native, ${others} ${way}, ${unsupported} unsupported`, unsupported ? 'red' : 'green');
  }
  const unread = Object.entries(unreadKinds(findings)).map(([kind, n]) => `${n} ${kind}${n > 1 ? 's' : ''}`);
  print(`Not read:   ${unread.join(', ') || 'nothing'}`, unread.length > 0 ? 'purple' : 'green');
  const accepted = findings.filter((found) => found.accepted).length;
  if (accepted > 0) print(`Accepted:   ${accepted} in the baseline`, 'yellow');
}

function asJson(findings: readonly Finding[]) {
  return {
    unsupported: {
      embedded: count(findings, 'embedded', 'unsupported'),
      stack: count(findings, 'stack', 'unsupported'),
    },
    notRead: unreadKinds(findings),
    findings: findings.map(({ at, ...rest }) => ({ file: at?.file ?? null, line: at?.line ?? null, ...rest })),
  };
}

async function againstBaseline(found: Finding[], { baseline, updateBaseline }: Flags): Promise<Finding[]> {
  if (baseline === undefined) return found;
  const { applyBaseline, writeBaseline } = await import('../check/baseline.ts');
  if (updateBaseline) writeBaseline(baseline, found);
  const { findings, fixed } = applyBaseline(baseline, found);
  if (fixed > 0) warn(`${baseline} accepts ${fixed} more than was found. Shorten it with --update-baseline.`);
  return findings;
}

/** Undefined if they are playbooks. */
function manifestAmong(files: readonly string[], flags: Flags): ManifestSource | undefined {
  const path = files.find((file) => file.endsWith('.pp') || isFolder(file));
  if (path !== undefined) {
    if (files.length > 1) throw misuse(`${path} is a manifest, which is checked alone.`, 'Give one file or folder.');
    return { ...manifestOptions(flags), path };
  }
  const [, idle] = Object.entries(compilerOptions).find(([name]) => name in flags) ?? [];
  if (idle) throw misuse(`${longFlag(idle)} is for Puppet manifests.`, 'Leave it out, or give a .pp file.');
  return undefined;
}

const stackOption = {
  ...runOptions.stack,
  help: 'list what would be sent, and exit with 2 also for what only a stack cannot run (default: $DROVER_STACK)',
};

export async function main(argv: string[]): Promise<number> {
  const command = addOptions(new Command('drover check'), { modulePath: runOptions.modulePath, stack: stackOption })
    .description(
      'Lists what runs natively, what goes through the bridge and what is unsupported. It connects to nothing.',
    )
    .argument('<file...>', 'playbooks, or one Puppet manifest or control repository')
    .option('--baseline <file>', 'accept the findings that this file lists')
    .option('--update-baseline', 'first write all that is unsupported to that file')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'drover check site.yml',
        'drover check site.yml -i hosts --stack Drover --json',
        'drover check site.pp --modulepath modules',
      ),
    );
  const flags = addOptions(command, { ...inventoryOptions, ...compilerOptions })
    .parse(argv, { from: 'user' })
    .opts<Flags>();
  if (flags.updateBaseline && !flags.baseline) throw misuse('--update-baseline needs a file.', 'Add --baseline FILE.');
  const manifest = manifestAmong(command.args, flags);
  const options = await readRunOptions(flags, terminalCaller(), false);
  try {
    const program = { ...options, source: manifest ? { manifest } : { playbooks: command.args } };
    const stack = chosenStack({ stack: flags.stack, env: options.env });
    const backend = stack ? 'stack' : 'embedded';
    const found = manifest
      ? await (await import('../check/manifest.ts')).checkManifest(manifest, program)
      : await checkProject(program);
    const hasLayer = await hasPythonLayer(stack);
    const packed = stack ? await gatherBundle(program, hasLayer) : undefined;
    const plugins = packed?.plugins ?? (found.some(either('python')) ? await judgePlugins(program) : []);
    const findings = await againstBaseline(withStackVerdicts(found, plugins, hasLayer), flags);
    const bundle = packed && listBundle(packed, program);
    if (flags.json) printJson({ ...asJson(findings), ...bundle });
    else {
      if (bundle) showBundle(bundle);
      showFindings(findings, manifest !== undefined);
    }
    return count(findings, backend, 'unsupported') > 0 ? ExitCode.failed : ExitCode.ok;
  } catch (error) {
    if (flags.json && error instanceof DroverError)
      printJson(asJson([everywhere({ at: error.at, kind: 'project', name: 'load' }, 'unsupported', noteOf(error))]));
    throw error;
  }
}
