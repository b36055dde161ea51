import type { RunDraft } from '../backend/backend.ts';
import { earlyTraitsOf } from '../modules/early-traits.ts';
import { frontEndOf } from '../run/front-ends.ts';
import { unlockScript } from '../transport/shell/source.ts';
import { misuse } from '../utilities/diagnostic.ts';
import { splitAtCommas } from '../utilities/words.ts';
import type { Call, Caller, Options } from './api.ts';
import { type RunOptions, readRunOptions } from './read-options.ts';

type Drafter = (call: Call, read: RunOptions) => Pick<RunDraft, 'program' | 'title'>;

const usualUploadWaitSeconds = 300;

export function manifestOptions({ modulepath, enc, hieraConfig, environment }: Options) {
  return { modulepath: modulepath?.flatMap((list) => list.split(':')).filter(Boolean), enc, hieraConfig, environment };
}

/** Arguments are templates, so a program's values travel as variables, which stay text. */
function withArgumentsAsVariables({ moduleArguments, ...options }: Options): Options {
  if (!moduleArguments) return options;
  const given = Object.entries(moduleArguments).filter(([, value]) => value !== undefined);
  const references = given.map(([name], index) => [name, `{{ drover_arguments[${index}] }}`]);
  const variables = { ...options.variables, drover_arguments: given.map(([, value = null]) => value) };
  return { ...options, args: JSON.stringify(Object.fromEntries(references)), variables };
}

export function adHocProgram(pattern: string, options: Options, read: RunOptions) {
  const { settings } = read;
  const adHoc = {
    pattern,
    module: options.moduleName ?? settings.moduleName,
    args: options.args ?? settings.moduleArgs ?? '',
    asyncSeconds: options.background,
    pollSeconds: options.poll,
    playbookDir: options.playbookDir ?? settings.playbookDir,
  };
  return { ...read, source: { adHoc } };
}

const drafters: Readonly<Record<Call['command'], Drafter>> = {
  playbook({ operands: playbooks, options: { tags, skipTags, startAtTask } }, read) {
    const settings = {
      ...read.settings,
      runTags: [...read.settings.runTags, ...splitAtCommas(tags)],
      skipTags: [...read.settings.skipTags, ...splitAtCommas(skipTags)],
    };
    return {
      program: { ...read, settings, startAtTask, source: { playbooks } },
      title: `playbook ${playbooks.join(' ')}`,
    };
  },
  apply({ operands: [path = ''], options }, read) {
    // The tags in `ansible.cfg` are those of tasks, so they do not count here.
    const settings = {
      ...read.settings,
      runTags: splitAtCommas(options.tags),
      skipTags: splitAtCommas(options.skipTags),
    };
    const manifest = { ...manifestOptions(options), path, scope: options.scope };
    return { program: { ...read, settings, source: { manifest } }, title: `apply ${path}` };
  },
  run({ operands: [pattern = ''], options }, read) {
    const program = adHocProgram(pattern, options, read);
    const { module, args } = program.source.adHoc;
    if (args === '' && earlyTraitsOf(module).runsCommand) {
      const remedy = /\.ya?ml$/.test(pattern)
        ? `Run a playbook with "drover playbook ${pattern}".`
        : 'Give the command with -a.';
      throw misuse(`No argument passed to ${module} module`, remedy);
    }
    // The arguments may hold a secret, so the title leaves them out.
    return { program, title: `run ${pattern} -m ${module}` };
  },
  unlock({ operands: [pattern = ''], options }, read) {
    if (options.check) throw misuse('unlock has no check mode.', 'Leave out --check.');
    const task = { moduleName: 'ansible.builtin.shell', args: JSON.stringify({ cmd: unlockScript() }) };
    return { program: adHocProgram(pattern, task, read), title: `unlock ${pattern}` };
  },
  upload({ operands: [pattern = ''], options: { source, content, destination = '', mode } }, read) {
    const upload = { pattern, source, content, destination, mode };
    const program = { ...read, waitSeconds: read.waitSeconds ?? usualUploadWaitSeconds, source: { upload } };
    return { program, title: `upload ${pattern} --destination ${destination}` };
  },
};

/** Reads the configuration, variables and passwords that a call needs. `connects`: false needs no login password. */
export async function draftOf(call: Call, caller: Caller, connects = true): Promise<RunDraft> {
  const options = { ...withArgumentsAsVariables(call.options), ...(call.options.noop && { check: true, diff: true }) };
  const read = await readRunOptions(options, caller, connects);
  const { program, title } = drafters[call.command]({ ...call, options }, read);
  const vaultSecrets = [...program.vaultSecrets, ...((await frontEndOf(program).readSecrets?.()) ?? [])];
  return {
    program: { ...program, vaultSecrets },
    title,
    flushCache: options.flushCache,
    live: options.live ? 'lines' : undefined,
  };
}
