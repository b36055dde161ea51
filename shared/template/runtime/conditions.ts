import { isTruthy } from '../../values/compare.ts';
import { Template, typeName, type Value } from '../../values/value.ts';
import { parseCondition } from '../syntax/parse.ts';
import { omit, TemplateError, UndefinedError } from '../undefined.ts';
import type { Evaluator } from './api.ts';

const allowBrokenRemedy = 'Broken conditionals can be temporarily allowed with the ALLOW_BROKEN_CONDITIONALS setting.';

function broken(cause: string, result: boolean, { environment }: Evaluator): boolean {
  if (!environment.settings.allowBrokenConditionals) throw new TemplateError(cause, { remedy: allowBrokenRemedy });
  environment.warn(cause);
  return result;
}

function requireBoolean(result: Value, evaluator: Evaluator): boolean {
  if (typeof result === 'boolean') return result;
  if (result === omit) throw new TemplateError('A template was resolved to an Omit scalar.');
  const truth = isTruthy(result);
  const cause = `Conditional result (${truth ? 'True' : 'False'}) was derived from value of type '${typeName(result)}'.`;
  return broken(`${cause} Conditionals must have a boolean result.`, truth, evaluator);
}

function checkExpression(source: string, evaluator: Evaluator): boolean {
  const text = source.trim();
  if (text === '') return broken('Empty conditional expressions are not allowed.', true, evaluator);
  return requireBoolean(evaluator.finalize(evaluator.evaluate(parseCondition(text))), evaluator);
}

const wholeTemplate = /^(?:\{[{%#].*[}%#]\}$|#jinja2:)/s;

/** `when: "{{ x }}"`: a text that comes out is an expression in its turn, but only if the author wrote it. */
function checkTemplate({ source, at }: Template, evaluator: Evaluator): boolean {
  if (!wholeTemplate.test(source.trim())) return checkExpression(source, evaluator);
  const result = evaluator.finalize(evaluator.open(new Template(source.trim(), at)));
  if (typeof result !== 'string') return requireBoolean(result, evaluator);
  if (result.trim() === '' || evaluator.environment.isAuthored(result)) return checkExpression(result, evaluator);
  throw new TemplateError('Encountered untrusted template or expression.', {
    remedy:
      'Write the condition without {{ }}. Text that was computed, came from a host or is tagged !unsafe anywhere is never evaluated.',
  });
}

export function checkCondition(condition: Value, evaluator: Evaluator): boolean {
  try {
    if (condition instanceof Template) return checkTemplate(condition, evaluator);
    if (typeof condition === 'string' || condition === null) return checkExpression(condition ?? '', evaluator);
    return requireBoolean(condition, evaluator);
  } catch (error) {
    if (error instanceof UndefinedError) error.message = `Error while evaluating conditional: ${error.message}`;
    throw error;
  }
}
