import type { RunDraft } from '../shared/backend/backend.ts';
import { given, misuse, splitAtCommas } from './flags.ts';
import { type ManifestFlags, manifestOptions } from './manifest-options.ts';
import type { RunFlags, RunOptions } from './run-options.ts';

interface TagFlags extends Pick<RunFlags, 'flushCache'> {
  /** Each entry may hold several tags, with commas between them. */
  readonly tags?: readonly string[] | undefined;
  readonly skipTags?: readonly string[] | undefined;
}

export interface ApplyFlags extends TagFlags, ManifestFlags {
  readonly scope?: string;
}

export interface PlaybookFlags extends TagFlags {
  readonly startAtTask?: string;
  readonly forceHandlers?: boolean;
}

export interface AdHocFlags extends Pick<RunFlags, 'flushCache'> {
  readonly moduleName?: string;
  readonly args?: string;
  readonly background?: number;
  readonly poll?: number;
  readonly taskTimeout?: number;
  readonly playbookDir?: string;
}

export function playbookDraft(playbooks: readonly string[], flags: PlaybookFlags, options: RunOptions): RunDraft {
  const { runTags, skipTags } = options.settings;
  const settings = {
    ...options.settings,
    ...given({ forceHandlers: flags.forceHandlers }),
    runTags: [...runTags, ...splitAtCommas(flags.tags)],
    skipTags: [...skipTags, ...splitAtCommas(flags.skipTags)],
  };
  const program = { ...options, settings, startAtTask: flags.startAtTask, source: { playbooks } };
  return { program, title: `playbook ${playbooks.join(' ')}`, flushCache: flags.flushCache };
}

/** The tags in `ansible.cfg` are those of tasks, so they do not count here. */
export function manifestDraft(path: string, flags: ApplyFlags, options: RunOptions): RunDraft {
  const settings = { ...options.settings, runTags: splitAtCommas(flags.tags), skipTags: splitAtCommas(flags.skipTags) };
  const manifest = { ...manifestOptions(flags), path, scope: flags.scope };
  const program = { ...options, settings, source: { manifest } };
  return { program, title: `apply ${path}`, flushCache: flags.flushCache };
}

export function adHocProgram(pattern: string, flags: AdHocFlags, options: RunOptions) {
  const settings = { ...options.settings, ...given({ taskTimeout: flags.taskTimeout }) };
  const adHoc = {
    pattern,
    module: flags.moduleName ?? settings.moduleName,
    args: flags.args ?? settings.moduleArgs ?? '',
    asyncSeconds: flags.background,
    pollSeconds: flags.poll,
    playbookDir: flags.playbookDir ?? settings.playbookDir,
  };
  return { ...options, settings, source: { adHoc } };
}

export function adHocDraft(pattern: string, flags: AdHocFlags, options: RunOptions): RunDraft {
  const program = adHocProgram(pattern, flags, options);
  const { module, args } = program.source.adHoc;
  if (args === '' && /^(ansible\.\w+\.)?(command|shell|raw|script)$/.test(module)) {
    const remedy = /\.ya?ml$/.test(pattern)
      ? `Run a playbook with "drover playbook ${pattern}".`
      : 'Give the command with -a.';
    throw misuse(`No argument passed to ${module} module`, remedy);
  }
  // The arguments may hold a secret, so the title leaves them out.
  return { program, title: `run ${pattern} -m ${module}`, flushCache: flags.flushCache };
}
