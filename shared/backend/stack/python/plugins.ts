// The part of packing that is about Python plugins. For a project that has none, it only reads the project's text.

import type { Runtime } from '../../../config/runtimes.ts';
import type { Program, ProgramOptions } from '../../../engine/api.ts';
import type { ModuleUse } from '../../../modules/bridge/bundle.ts';
import { modulesWith } from '../../../modules/early-traits.ts';
import { describeTasks, type ProjectDescription } from '../../../playbook/describe.ts';
import { Foresight } from '../../../playbook/foresight.ts';
import { loaded } from '../../../playbook/program.ts';
import { frontEndOf } from '../../../run/front-ends.ts';
import { DroverError, undefinedOnFault } from '../../../utilities/diagnostic.ts';
import type { Collector } from '../collector.ts';
import type { JudgedPlugin } from './packing.ts';
import { findPythonUses } from './uses.ts';

export interface PackedPlugins {
  readonly runtimes: readonly Runtime[];
  /** What action plugins may run on hosts. */
  readonly modules: readonly ModuleUse[];
  readonly plugins: readonly JudgedPlugin[];
}

const helperModules = modulesWith('servesPlugins');

const foresee = (program: Program) =>
  undefinedOnFault(() => describeTasks(program, new Foresight(loaded(program).project)));

/** `modules` are those that tasks may name. */
export async function packPlugins(
  files: Collector,
  modules: readonly ModuleUse[],
  description: ProjectDescription | undefined,
  program: ProgramOptions,
  hasLayer: boolean,
): Promise<PackedPlugins> {
  const find = (foreseen?: ProjectDescription) =>
    findPythonUses(files.entries.values(), modules, { description, foreseen }, program);
  const first = frontEndOf(program).hasUsersTasks && find();
  if (!first || first.uses.every(({ isNative }) => isNative)) return { runtimes: [], modules: [], plugins: [] };
  const isInDoubt = first.uses.some(({ isNative, likelihood }) => !isNative && likelihood === 'remote');
  const found = isInDoubt && description?.program ? find(foresee(description.program)) : first;
  const packed = await (await import('./packing.ts')).packPython(files, found, program, hasLayer);
  if (!found.uses.some(({ kind }) => kind === 'action')) return { ...packed, modules: [] };
  const search = { folders: found.folders, collections: [] };
  const called = [...modules, ...[...helperModules, ...packed.modules].map((name) => ({ name, search }))];
  return { ...packed, modules: called.map((use) => ({ ...use, search: { ...use.search, skipsPlugins: true } })) };
}

/** A plugin in a variable stops no run beforehand, since the variable may be overridden or never evaluated. */
export function refusePlugins(plugins: readonly JudgedPlugin[], warn?: (message: string) => void): void {
  for (const { likelihood, refusal } of plugins) {
    if (refusal && likelihood === 'possible')
      warn?.(`${refusal.describe().replace('\n  ', ' ')} Any task that needs it will fail.`);
  }
  const [first, ...others] = plugins.filter(({ likelihood, refusal }) => refusal && likelihood === 'certain');
  if (!first?.refusal) return;
  const also = others.length > 0 ? ` Nor can it run ${others.map(({ name }) => `'${name}'`).join(', ')}.` : '';
  throw new DroverError(first.refusal.message + also, first.refusal);
}
