// Whether a stack can run each Python plugin. Packing decides that, so the findings are made to agree with it.
import type { JudgedPlugin } from '../../shared/backend/stack/python/packing.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import { DroverError, undefinedOnFault } from '../../shared/utilities/diagnostic.ts';
import { isFile } from '../../shared/utilities/files.ts';
import { stackConfigFile } from '../options.ts';
import { gatherBundle } from './bundle.ts';
import { type Finding, noPythonOnStack } from './finding.ts';
import { noteOf } from './tasks.ts';

/** `check` connects to nothing, so it goes by the stack's configuration file. */
export async function hasPythonLayer(stack: string | undefined): Promise<boolean> {
  const file = stackConfigFile();
  if (stack === undefined || !isFile(file)) return false;
  const { readStackConfig } = await import('../../shared/triggers/config.ts');
  // The file may be a playbook of that name.
  const config = undefinedOnFault(() => readStackConfig(file));
  return config?.stack === stack && config.pythonLayer !== undefined;
}

/** Without `--stack`, a project that cannot be packed is still checked. */
export async function judgePlugins(program: ProgramOptions): Promise<readonly JudgedPlugin[]> {
  try {
    return (await gatherBundle(program, false)).plugins;
  } catch (error) {
    if (error instanceof DroverError) return [];
    throw error;
  }
}

const isAbout = ({ kind, name, plugin }: Finding, judged: JudgedPlugin): boolean =>
  judged.kind === 'action' ? plugin === judged.name : kind === judged.kind && name === judged.name;

const verdictOn = ({ refusal }: JudgedPlugin): Pick<Finding, 'stack' | 'note'> =>
  refusal ? { stack: 'unsupported', note: noteOf(refusal) } : { stack: 'python' };

export function withStackVerdicts(findings: readonly Finding[], plugins: readonly JudgedPlugin[], hasLayer: boolean) {
  const judged = findings.map((found): Finding => {
    if (hasLayer && found.note === noPythonOnStack) return { ...found, stack: found.embedded, note: undefined };
    if (found.embedded !== 'python' || found.stack !== 'python') return found;
    const plugin = plugins.find((each) => isAbout(found, each));
    const note = 'Its name is not spelt out in a file that travels, so it may not come along.';
    return { ...found, ...(plugin ? verdictOn(plugin) : { stack: 'limited', note }) };
  });
  const isNew = (plugin: JudgedPlugin) =>
    plugin.likelihood !== 'remote' &&
    (plugin.refusal || plugin.kind === 'vars' || plugin.kind === 'inventory') &&
    !findings.some((found) => isAbout(found, plugin));
  const others = plugins.filter(isNew).map((plugin): Finding => {
    const { at, kind, name } = plugin;
    return { at, kind: kind === 'action' ? 'module' : kind, name, embedded: 'python', ...verdictOn(plugin) };
  });
  return [...judged, ...others];
}
