import { textOf } from '../../engine/written.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, parseBoolean, type Value } from '../../values/value.ts';
import { invalidVariableName, isVariableName } from '../load/keywords.ts';
import type { ControllerAction } from './action.ts';

export function checkVariableNames(variables: Dict): void {
  for (const name of variables.keys()) if (!isVariableName(name)) throw new DroverError(invalidVariableName(name));
}

const variablesIn = (args: Dict): Dict => new Map([...args].filter(([name]) => name !== 'cacheable'));

export const setFact: ControllerAction = {
  onlyComputes: true,
  sets: (args) => [...variablesIn(args).keys()].map(textOf),
  run({ args }) {
    const variables = variablesIn(args);
    const cacheable = parseBoolean(args.get('cacheable') ?? false);
    if (cacheable === undefined) throw new DroverError('"cacheable" must be true or false.');
    if (variables.size === 0) {
      throw new DroverError('No key/value pairs provided, at least one is required for this action to succeed');
    }
    checkVariableNames(variables);
    const result = new Map<Value, Value>([['ansible_facts', variables]]);
    return { result, learnt: cacheable ? { variables, facts: variables } : { variables } };
  },
};
