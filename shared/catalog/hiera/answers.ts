import type { Value } from '../../values/value.ts';
import type { Scope } from '../evaluate/scope.ts';

type Variables = Map<string, Value | undefined>;

/** What Hiera has worked out. An answer holds in any scope where the variables that it read have the same values. */
export class Answers {
  private readonly known = new Map<string, { readonly answer: unknown; readonly variables: Variables }>();
  /** What has been read for each of the answers that are being worked out. */
  private readonly open: Variables[] = [];

  variable(name: string, scope: Scope): Value | undefined {
    const value = scope.find(name);
    for (const variables of this.open) variables.set(name, value);
    return value;
  }

  to<Answer>(question: string, scope: Scope, work: () => Answer): Answer {
    const earlier = this.known.get(question);
    if (earlier && [...earlier.variables].every(([name, value]) => this.variable(name, scope) === value)) {
      return earlier.answer as Answer;
    }
    const variables: Variables = new Map();
    this.open.push(variables);
    try {
      const answer = work();
      this.known.set(question, { answer, variables });
      return answer;
    } finally {
      this.open.pop();
    }
  }
}
