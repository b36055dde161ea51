import { emptyDict, listOf, textOf } from '../../engine/written.ts';
import { converters } from '../../modules/argument-types.ts';
import {
  type ArgumentSpec,
  type ArgumentType,
  type Option,
  parseArguments,
  validateArguments,
} from '../../modules/arguments.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isTruthy } from '../../values/compare.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { ControllerAction } from './action.ts';

const options = {
  argument_spec: { type: 'dict', required: true },
  provided_arguments: { type: 'dict' },
  validate_args_context: { type: 'dict' },
} as const;

const names = (value: Value | undefined): string[] => listOf(value).map(textOf);
const nameLists = (value: Value | undefined): string[][] => listOf(value).map(names);
const isArgumentType = (name: string): name is ArgumentType => Object.hasOwn(converters, name);

function typeOf(value: Value | undefined): ArgumentType | undefined {
  if (value === undefined || value === null) return undefined;
  const name = textOf(value);
  if (isArgumentType(name)) return name;
  throw new DroverError(`The argument spec names an unknown type: ${name}`);
}

function readOption(written: Dict): Option {
  const nested = written.get('options');
  const choices = written.get('choices') ?? null;
  const requiredBy = written.get('required_by');
  return {
    type: typeOf(written.get('type')),
    elements: typeOf(written.get('elements')),
    required: isTruthy(written.get('required')),
    default: written.get('default'),
    aliases: names(written.get('aliases')),
    choices: choices === null ? undefined : listOf(choices),
    noLog: isTruthy(written.get('no_log')),
    applyDefaults: isTruthy(written.get('apply_defaults')),
    options: isDict(nested) ? readSpec(nested).options : undefined,
    mutuallyExclusive: nameLists(written.get('mutually_exclusive')),
    requiredTogether: nameLists(written.get('required_together')),
    requiredOneOf: nameLists(written.get('required_one_of')),
    requiredIf: listOf(written.get('required_if'))
      .map(listOf)
      .map(([name = '', value = null, needs, any]) => [textOf(name), value, names(needs), any === true]),
    requiredBy: isDict(requiredBy)
      ? Object.fromEntries([...requiredBy].map(([name, needs]) => [textOf(name), names(needs)]))
      : undefined,
  };
}

const readSpec = (written: Dict): ArgumentSpec => ({
  options: Object.fromEntries(
    [...written].map(([name, option]) => [textOf(name), readOption(isDict(option) ? option : emptyDict)]),
  ),
});

export const validateArgumentSpec: ControllerAction = {
  async run({ context, scope, args }) {
    const given = parseArguments('validate_argument_spec', { options }, args);
    const spec = readSpec(given.argument_spec);
    const values = await context.evaluate(scope, (evaluation) => {
      const defined = Object.keys(spec.options).map((name) => [name, evaluation.variable(name)] as const);
      return defined.flatMap(([name, value]): [Value, Value][] => (value === undefined ? [] : [[name, value]]));
    });
    const found = validateArguments(spec, new Map([...values, ...(given.provided_arguments ?? [])]));
    const mask = (text: string) =>
      found.secrets.reduce((masked, secret) => masked.replaceAll(secret, '********'), text);
    const errors = [...found.errors, ...(found.unsupported ? [found.unsupported] : [])].map(mask);
    const validate_args_context = given.validate_args_context ?? emptyDict;
    if (errors.length === 0) {
      return { result: toDict({ changed: false, msg: 'The arg spec validation passed', validate_args_context }) };
    }
    const msg = `Validation of arguments failed:\n${errors.join('\n')}`;
    const fields = { msg, argument_spec_data: given.argument_spec, argument_errors: errors, validate_args_context };
    return { result: toDict({ failed: true, ...fields }) };
  },
};
