import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { relationshipParameters } from '../builtin-types.ts';
import { asList, flatten, PuppetObject } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { parseReference, Reference } from '../values/types.ts';
import { Collector } from './collector.ts';
import type { Draft } from './draft.ts';
import type { Resource } from './resource.ts';

export type Operand = Reference | Collector | Relationship;

const remedy = 'Declare that resource, or correct its type and title.';

function resolve(operands: readonly Operand[]): Reference[] {
  return operands.flatMap((operand) => {
    if (operand instanceof Reference) return [operand];
    if (operand instanceof Collector)
      return Array.from(operand.collected, ({ type, title }) => new Reference(type, title));
    // A chain passes over a link that turns out to be empty.
    const right = resolve(operand.right);
    return right.length > 0 ? right : resolve(operand.left);
  });
}

export function appendReferences(resource: Resource, parameter: string, references: readonly Reference[]): void {
  const known = asList(resource.get(parameter) ?? []);
  resource.set(parameter, { ...resource.settings.get(parameter), value: [...known, ...references] });
}

/** One chaining arrow. It is applied at the end, when the collectors have finished. */
export class Relationship extends PuppetObject {
  readonly typeName = 'Relationship';

  constructor(
    readonly left: readonly Operand[],
    private readonly operator: string,
    readonly right: readonly Operand[],
    private readonly at: Position,
  ) {
    super();
  }

  toText(): string {
    return toText([...this.right]);
  }

  apply(catalog: Draft): void {
    const sides = [resolve(this.left), resolve(this.right)];
    const [sources = [], targets = []] = this.operator.startsWith('<') ? sides.reverse() : sides;
    const find = (reference: Reference, other: Reference) => {
      const resource = catalog.find(reference);
      if (resource) return resource;
      const cause = `Could not find resource '${reference.ref}' for relationship on '${other.ref}'`;
      throw new DroverError(cause, { at: this.at, remedy });
    };
    const [firstSource, firstTarget] = [sources[0], targets[0]];
    if (!firstSource || !firstTarget) return;
    const resources = sources.map((source) => find(source, firstTarget));
    for (const target of targets) find(target, firstSource);
    for (const resource of resources)
      appendReferences(resource, this.operator.includes('~') ? 'notify' : 'before', targets);
  }
}

/** Every resource that a relationship parameter names must be declared. */
export function checkRelationships(resource: Resource, catalog: Draft): void {
  for (const name of relationshipParameters) {
    const at = resource.settings.get(name)?.at ?? resource.origin.at;
    for (const value of flatten([resource.get(name)])) {
      const reference = typeof value === 'string' ? parseReference(value) : value;
      if (value === null || (reference instanceof Reference && catalog.find(reference))) continue;
      const shown = reference instanceof Reference ? reference.ref : toText(value);
      throw new DroverError(`Could not find resource '${shown}' in parameter '${name}'`, { at, remedy });
    }
  }
}
