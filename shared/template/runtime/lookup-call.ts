import { shortPluginName } from '../../config/option.ts';
import { LeftOutError } from '../../utilities/left-out.ts';
import { isTruthy } from '../../values/compare.ts';
import { type Dict, isList, typeName, type Value } from '../../values/value.ts';
import { oneOf } from '../filters/signature.ts';
import { lookups } from '../lookups/index.ts';
import { secretsAmong } from '../lookups/secrecy.ts';
import type { Lookup, LookupContext } from '../plugin.ts';
import { TemplateError, Undefined, UndefinedError, undefinedFor } from '../undefined.ts';
import type { Evaluator } from './api.ts';
import { renderFile } from './files.ts';
import { callExternal, findPlugin, pluginFailure } from './plugin-call.ts';

function lookupContext(evaluator: Evaluator, loopAction: string | undefined): LookupContext {
  return {
    environment: evaluator.environment,
    scope: evaluator.scope,
    loopAction,
    wait: (work) => evaluator.wait(work),
    observe: (question, look) => evaluator.observe(question, look),
    readVariable: (name) => evaluator.readVariable(name),
    renderFile: (path, options, variables) => renderFile(evaluator, path, options, variables),
  };
}

function findLookup(evaluator: Evaluator, name: string): Lookup {
  const lookup = findPlugin<Lookup>(evaluator, 'lookup', name, lookups, (external) => (terms, options) => {
    const [found = null] = callExternal(evaluator, external, [terms], options);
    if (found instanceof Undefined) found.fail();
    if (!isList(found)) throw new TemplateError(`returned a ${typeName(found)} instead of a list`);
    return [...found];
  });
  if (lookup) return lookup;
  throw new TemplateError(`The lookup plugin '${name}' was not found.`, {
    remedy: 'Check the spelling, or install the collection or lookup_plugins folder that provides it.',
  });
}

function takeOption(options: Dict, name: string, fallback: Value): Value {
  const value = options.get(name) ?? fallback;
  options.delete(name);
  return value;
}

/** What `lookup()` makes of a list: its only item, or its strings joined by commas. */
function collapse(found: Value[]): Value {
  if (found.length === 1) return found[0] ?? null;
  return found.length > 0 && found.every((item) => typeof item === 'string') ? found.join(',') : found;
}

/** `options` is consumed. `loopAction` is given for a `with_NAME` loop. */
export function callLookup(
  evaluator: Evaluator,
  name: string,
  terms: Value[],
  options: Dict,
  loopAction?: string,
): Value {
  evaluator.session.traces++;
  const lookup = findLookup(evaluator, name);
  const wantsList = isTruthy(takeOption(options, 'wantlist', false));
  const errors = oneOf('strict', 'warn', 'ignore')(takeOption(options, 'errors', 'strict'), '"errors"');
  options.delete('allow_unsafe');
  const missing = shortPluginName(name) === 'first_found' ? undefined : terms.find((term) => term instanceof Undefined);
  if (missing) return missing;
  try {
    const found = lookup(terms, options, lookupContext(evaluator, loopAction));
    evaluator.session.outside.noteSecret?.(secretsAmong(found, name, terms));
    return wantsList ? found : collapse(found);
  } catch (thrown) {
    const failure = pluginFailure('lookup', name, thrown);
    if (failure instanceof UndefinedError) return undefinedFor(failure);
    if (errors === 'strict' || thrown instanceof LeftOutError || !(failure instanceof TemplateError)) throw failure;
    if (errors === 'warn') evaluator.environment.warn(failure.message);
    return wantsList ? [] : null;
  }
}
