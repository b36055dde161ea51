// Tells from a plugin's text whether it needs the run to wait for it. What this misses stops the run when it happens.
import { DroverError } from '../../utilities/diagnostic.ts';
import { readSourceFile } from '../../utilities/files.ts';

const setting =
  /\.vars\[.*\]\s*=[^=]|\.vars\.(update|setdefault|pop)\(|\.set_(priority|variable|host_variable|host_facts|nonpersistent_facts)\(/;
const reading = /(manager(\(\))?|\bvm)\.(get_vars\(|_hostvars)|\.get_vars\(\s*(play|host|task|loader)\b/;
const exiting = /\bsys\.exit\(|\braise SystemExit\b|\bos\._exit\(/;
/** These are called before a run starts or after it has ended. */
const outsideRun = /^(__init__|set_options|(v2_)?playbook_on_(start|stats))$/;

/** `exempt` matches the names of functions in which the pattern does no harm. */
function firstMatch(lines: readonly string[], pattern: RegExp, exempt?: RegExp): number {
  let within = '__init__';
  return lines.findIndex((line) => {
    within = /^\s*def (\w+)/.exec(line)?.[1] ?? within;
    return !/^\s*#/.test(line) && pattern.test(line) && !exempt?.test(within);
  });
}

function refuse(files: readonly string[], pattern: RegExp, cause: string, remedy: string, exempt?: RegExp): void {
  for (const file of files) {
    const index = firstMatch(readSourceFile(file).toString().split('\n'), pattern, exempt);
    if (index >= 0)
      throw new DroverError(`This callback plugin ${cause}.`, { at: { file, line: index + 1, column: 1 }, remedy });
  }
}

const inVariableFiles = 'set the variables in group_vars or host_vars and remove the plugin';

export function refuseOnStack(files: readonly string[]): void {
  const because = 'a run on a stack does not wait for the machine that watches it';
  const remedy = 'Run without --stack, or leave the plugin out.';
  refuse(files, setting, `sets variables, but ${because}`, `Run without --stack, or ${inVariableFiles}.`);
  refuse(files, reading, `reads the run's variables, but ${because}`, remedy);
  refuse(files, exiting, `may stop the run in its course, but ${because}`, remedy, outsideRun);
}

export const refuseInTrigger = (files: readonly string[]): void =>
  refuse(
    files,
    setting,
    "sets variables, but nobody watches a trigger's run, so it has no callbacks",
    `Run the playbook from the command line, or ${inVariableFiles}.`,
  );
