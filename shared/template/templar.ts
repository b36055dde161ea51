import { settle } from '../utilities/suspend.ts';
import type { Evaluation, Scope, Templar, TemplateEnvironment } from './api.ts';
import { ScopeEvaluator } from './runtime/evaluator.ts';
import { Session } from './runtime/session.ts';

export function createTemplar(environment: TemplateEnvironment): Templar {
  function attemptAt<T>(scope: Scope, work: (evaluation: Evaluation) => T): () => T {
    const session = new Session(environment);
    const evaluator = new ScopeEvaluator(session, scope);
    return () => session.attempt(() => work(evaluator));
  }
  return {
    compute: (scope, work) => settle(attemptAt(scope, work)),
    computeNow: (scope, work) => attemptAt(scope, work)(),
  };
}
