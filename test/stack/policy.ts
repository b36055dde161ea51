import { matchesGlob } from '../../shared/utilities/glob.ts';
import { groupBy } from '../../shared/utilities/groups.ts';
import type { Call } from './calls.ts';
import { type HttpReply, jsonError, xmlReply } from './http.ts';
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

/** `denied` holds patterns of actions that the functions may not take. S3 hides what is missing from whoever may not list. */
export function refusalOf(deployment: Deployment, denied: readonly string[], call: Call): HttpReply | undefined {
  const { caller, action, resource, status } = call;
  if (caller === 'cli') return undefined;
  const isS3 = action.startsWith('s3:');
  const listing = { ...call, action: 's3:ListBucket', resource: resource.replace(/\/.*/, '') };
  const isHidden = isS3 && status === 404 && !isAllowed(deployment, listing);
  if (!isHidden && !denied.some((pattern) => matchesGlob(pattern, `${caller} ${action}`))) return undefined;
  const message = `User: ${caller} is not authorized to perform: ${action} on resource: ${resource}`;
  if (!isS3) return jsonError('AccessDeniedException', message);
  return xmlReply(`<Error><Code>AccessDenied</Code><Message>${message}</Message></Error>`, 403);
}

type Document = { readonly Statement: readonly unknown[] };

/** Throws for a policy that AWS would refuse in mid-deployment. A real ARN is longer than a local one. */
export function checkPolicyLimits(deployment: Deployment): void {
  const sizeOf = (value: unknown) => JSON.stringify(value).length + 60 * JSON.stringify(value).split('"arn:').length;
  function check(what: string, size: number, limit: number): void {
    if (size > limit) throw new Error(`${what} is ${size}, and AWS allows ${limit}`);
  }
  const documents = (type: string) => deployment.resources<{ PolicyDocument: Document }>(`AWS::${type}`);
  for (const [id, { PolicyDocument }] of documents('SQS::QueuePolicy')) {
    check(`The number of statements in ${id}`, PolicyDocument.Statement.length, 20);
    check(`The size of ${id}`, sizeOf(PolicyDocument), 8192);
  }
  for (const [id, { PolicyDocument }] of documents('IAM::Policy'))
    check(`The size of ${id}`, sizeOf(PolicyDocument), 10_240);
  for (const [id, { PolicyDocument }] of documents('IAM::ManagedPolicy'))
    check(`The size of ${id}`, sizeOf(PolicyDocument), 6144);
  const permissions = deployment.resources<{ FunctionName: string }>('AWS::Lambda::Permission');
  for (const [name, own] of groupBy(permissions, ([, { FunctionName }]) => FunctionName))
    check(`The size of the policy of ${name}`, sizeOf(own) + 100 * own.length, 20_480);
}
