import { settle } from '../utilities/suspend.ts';
import type { Templar, TemplateEnvironment } from './api.ts';
import { ScopeEvaluator } from './runtime/evaluator.ts';
import { Session } from './runtime/session.ts';

export function createTemplar(environment: TemplateEnvironment): Templar {
  return {
    compute(scope, work) {
      const session = new Session(environment);
      const evaluator = new ScopeEvaluator(session, scope);
      return settle(() => session.attempt(() => work(evaluator)));
    },
  };
}
