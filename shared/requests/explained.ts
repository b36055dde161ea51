import type { Definition, Explanation, Sight, Variable } from '../playbook/explain/api.ts';
import type { Value } from '../values/value.ts';

/** An explanation as `--json` and the library give it. `convert` makes their kind of value. */
export function explanationAsData<Json>({ sights, notes }: Explanation, convert: (value: Value) => Json) {
  const definition = ({ level, at, written, isHidden, verdict }: Definition) => ({
    file: at?.file ?? null,
    line: at?.line || null,
    level,
    verdict,
    hidden: isHidden,
    ...(written !== undefined && { written: convert(written) }),
  });
  const variable = ({ name, host, definitions }: Variable) => ({
    name,
    host,
    definitions: definitions.map(definition),
  });
  const sight = ({ upshot, references, tasks, ...own }: Sight) => ({
    ...variable(own),
    state: upshot.kind,
    ...(upshot.kind === 'value' && { value: convert(upshot.value) }),
    ...('reason' in upshot && { reason: upshot.reason }),
    references: references.map(variable),
    tasks: tasks.map(({ name, at }) => ({ name, file: at?.file ?? null, line: at?.line ?? null })),
  });
  const [first, ...others] = sights;
  return { ...sight(first), elsewhere: others.map(sight), notes };
}
