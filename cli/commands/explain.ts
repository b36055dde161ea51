import { Command } from 'commander';
import { explainOptions } from '../../shared/config/run-options.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import { secretMask } from '../../shared/formats/secrets.ts';
import type { Definition, Explanation, Sight, Upshot, Variable } from '../../shared/playbook/explain/api.ts';
import type { Options } from '../../shared/requests/api.ts';
import { explainVariable } from '../../shared/requests/explain.ts';
import { explanationAsData } from '../../shared/requests/explained.ts';
import { printable } from '../../shared/run/shown/fields.ts';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { toValue } from '../../shared/values/plain.ts';
import type { Value } from '../../shared/values/value.ts';
import { addOptions, addStackOption, examples } from '../flags.ts';
import { terminalCaller } from '../options.ts';
import { counted, indented, placeOf, type TableCell, table } from '../output/format.ts';
import { paint, print, printPainted } from '../output/terminal.ts';

const longestInTable = 100;
const mostSights = 8;

const valueText = (value: Value): string => dumpJson(printable(value), { ensureAscii: false });

function row({ verdict, at, level, written, isHidden }: Definition): TableCell[] {
  const text = isHidden ? secretMask : written === undefined ? '' : valueText(written);
  const isInFile = at !== undefined && at.file !== '--extra-vars';
  return [
    isInFile ? placeOf(at).replace(/:0$/, '') : '-',
    level,
    text.length > longestInTable ? `${text.slice(0, longestInTable - 3)}...` : text,
    verdict === 'loses' ? '' : [`<- ${verdict}`, verdict === 'wins' ? 'green' : 'yellow'],
  ];
}

function upshotText(upshot: Upshot): string {
  if (upshot.kind === 'value') return `= ${valueText(upshot.value)}`;
  if (upshot.kind === 'unknown') return `is known only in a run: ${upshot.reason}`;
  if (upshot.kind === 'error') return `cannot be evaluated: ${upshot.reason}`;
  return upshot.kind === 'hidden' ? `= ${secretMask}` : 'is not defined';
}

const definitionLines = ({ definitions }: Variable): string[] =>
  definitions.length > 0 ? [indented(table(definitions.map(row)), 2)] : [];

function sightLines(sight: Sight, namesTasks: boolean): string[] {
  const [task] = sight.tasks;
  const more = sight.tasks.length > 1 ? ` and ${counted(sight.tasks.length - 1, 'other task')}` : '';
  const where = task?.at ? `For "${task.name}" (${placeOf(task.at)})${more}:` : 'After the last task:';
  const references = sight.references.flatMap((other) => {
    const owner = other.host === sight.host ? '' : ` of ${other.host}`;
    const lack = other.definitions.length > 0 ? ':' : ', which no file defines';
    return [paint(`It refers to ${other.name}${owner}${lack}`), ...definitionLines(other)];
  });
  return [
    ...(namesTasks ? [paint(where, 'cyan')] : []),
    paint(`${sight.name} ${upshotText(sight.upshot)}`, 'bold'),
    ...definitionLines(sight),
    ...references,
  ];
}

function explanationAsText({ sights, notes, similar }: Explanation): string {
  const parts = sights.slice(0, mostSights).map((sight) => sightLines(sight, sights.length > 1));
  if (sights.length > mostSights)
    parts.push([`Further tasks see it in ${counted(sights.length - mostSights, 'other way')}. See them with --json.`]);
  if (similar) parts.push([paint(`Did you mean ${similar}?`)]);
  if (notes.length > 0) parts.push(notes.map((note) => paint(`Not followed: ${note}`, 'yellow')));
  return parts.map((lines) => lines.join('\n')).join('\n\n');
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover explain')
    .description("Lists the definitions of a host's variable, the weakest first, and says which one wins.")
    .argument('<host>', 'a host of the inventory')
    .argument('<variable>', "the variable's name")
    .argument('[playbook...]', 'also look in these, and in their roles')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('drover explain web1 http_port -i hosts', 'drover explain web1 http_port -i hosts site.yml -e env=prod'),
    );
  const flags = addStackOption(addOptions(command, explainOptions))
    .parse(argv, { from: 'user' })
    .opts<Options & { json?: boolean }>();
  const [host = '', name = '', ...playbooks] = command.args;
  const explanation = await explainVariable({ host, name, playbooks }, flags, terminalCaller());
  if (flags.json) print(dumpJson(toValue(explanationAsData(explanation, printable)), { indent: 2 }));
  else printPainted(explanationAsText(explanation));
  return ['undefined', 'error'].includes(explanation.sights[0].upshot.kind) ? ExitCode.error : ExitCode.ok;
}
