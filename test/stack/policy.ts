import { matchesGlob } from '../../shared/utilities/glob.ts';
import type { Call } from './calls.ts';
import { arn, type Deployment } from './template.ts';

interface Policy {
  readonly Roles: readonly string[];
  readonly PolicyDocument: {
    readonly Statement: readonly { Effect: string; Action: string | string[]; Resource: string | string[] }[];
  };
}

/** Whether the role of the function that made a call allows it. Conditions and denials are not modelled. */
export function isAllowed(deployment: Deployment, { caller, action, resource }: Call): boolean {
  const role = new Map(deployment.resources<{ Role: string }>('AWS::Lambda::Function')).get(caller)?.Role;
  const matches = (patterns: string | string[], text: string) =>
    [patterns].flat().some((each) => matchesGlob(each, text));
  return deployment
    .resources<Policy>('AWS::IAM::Policy')
    .filter(([, { Roles }]) => Roles.some((id) => arn('local', id) === role))
    .flatMap(([, { PolicyDocument }]) => PolicyDocument.Statement)
    .some(
      ({ Effect, Action, Resource }) => Effect === 'Allow' && matches(Action, action) && matches(Resource, resource),
    );
}
