import { resolve } from 'node:path';
import { DroverError } from '../utilities/diagnostic.ts';
import { isExecutable } from '../utilities/files.ts';
import { runProgram } from '../utilities/program.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';
import type { CompilerOptions } from './api.ts';
import { toText } from './values/text.ts';
import { parseRubyYaml, refuseUnquoted } from './values/yaml.ts';

/** What an external node classifier says about a node. */
export interface Classification {
  /** With their parameters. */
  readonly classes: ReadonlyMap<string, Dict>;
  readonly parameters: Dict;
  readonly environment?: string | undefined;
}

/** From an ENC, Puppet takes a Ruby symbol for its name. */
const symbolName = (unquoted: string) => (/^:[^'"]/.test(unquoted) ? unquoted.slice(1) : refuseUnquoted(unquoted));

function readAnswer(answer: Value, enc: string): Classification {
  const hash = (value: Value | undefined, subject: string): Dict => {
    if (isDict(value) || value === undefined || value === null) return value ?? new Map();
    throw new DroverError(`The ENC ${enc} must give ${subject} as a YAML hash`);
  };
  const fields = hash(answer, 'its answer');
  const listed = fields.get('classes');
  const classes = isList(listed) ? new Map(listed.map((name) => [name, null])) : hash(listed, '"classes"');
  return {
    classes: new Map(Array.from(classes, ([name, given]) => [toText(name), hash(given, "a class's parameters")])),
    parameters: hash(fields.get('parameters'), '"parameters"'),
    environment: toText(fields.get('environment') ?? null) || undefined,
  };
}

export async function classify(node: string, { enc, cwd, env }: CompilerOptions): Promise<Classification> {
  if (enc === undefined) return { classes: new Map(), parameters: new Map() };
  const path = resolve(cwd, enc);
  if (!isExecutable(path)) {
    throw new DroverError(`The ENC ${enc} is not a program`, { remedy: 'Check the path, and make it executable.' });
  }
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
  const { stdout, stderr, failure } = await runProgram(path, [node], { cwd, env: Object.fromEntries(variables) });
  const text = stdout.toString();
  if (failure === undefined && text.trim()) return readAnswer(parseRubyYaml(text, `output of ${enc}`, symbolName), enc);
  throw new DroverError(`Could not find node ${node}: the ENC ${enc} ${failure ?? 'printed nothing'}`, {
    remedy: stderr || 'It must print a YAML hash for every node, and exit with 0.',
  });
}
