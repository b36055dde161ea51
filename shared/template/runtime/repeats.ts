// A template that goes through `hostvars` takes as long as there are hosts, and most give every host the same.
// Its result stands for another host's if each variable that it read is the very same there, and it did nothing else.
import { types } from 'node:util';
import { memoized } from '../../utilities/cache.ts';
import { isList, Tuple, type Value } from '../../values/value.ts';
import type { Scope } from '../api.ts';
import type { Evaluator, LoadedTemplate } from './api.ts';

interface Rendering {
  readonly reads: readonly (readonly [name: string, stored: Value | undefined])[];
  readonly result: Value;
}

/** By `hostvars`, which is a new object whenever what it holds may have changed. */
const renderingsFor = memoized((_hostvars: object) => new Map<LoadedTemplate['body'], Rendering>());

const isScalar = (value: Value): boolean => typeof value !== 'object' || value === null;

/** Undefined for anything that may still read from its host's scope. The template that gets a list may change it. */
function copyOf(value: Value): Value | undefined {
  if (isScalar(value)) return value;
  const isPlainList = isList(value) && !(value instanceof Tuple) && !types.isProxy(value) && value.every(isScalar);
  return isPlainList ? [...value] : undefined;
}

export function renderOrRepeat(evaluator: Evaluator, { body }: LoadedTemplate, render: (scope: Scope) => Value): Value {
  const { scope, session } = evaluator;
  const hostvars = scope.get('hostvars');
  if (typeof hostvars !== 'object' || hostvars === null) return render(scope);
  const known = renderingsFor(hostvars);
  const earlier = known.get(body);
  if (earlier?.reads.every(([name, stored]) => scope.get(name) === stored)) return copyOf(earlier.result) ?? null;
  const reads = new Map<string, Value | undefined>();
  const { traces } = session;
  let hasListed = false;
  const result = render({
    get(name) {
      const stored = scope.get(name);
      reads.set(name, stored);
      return stored;
    },
    names() {
      hasListed = true;
      return scope.names();
    },
  });
  const copy = hasListed || session.traces !== traces || session.strayMarks ? undefined : copyOf(result);
  if (copy !== undefined) known.set(body, { reads: [...reads], result: copy });
  return result;
}
