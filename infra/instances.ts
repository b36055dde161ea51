import { Stack } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IConstruct } from 'constructs';
import { allow } from './access.ts';
import type { DroverProps } from './props.ts';

type Tags = Readonly<Record<string, string>>;

const having = (prefix: string, tags: Tags) => ({
  StringEquals: Object.fromEntries(Object.entries(tags).map(([name, value]) => [`${prefix}/${name}`, value])),
});

/** Lets `grantee` into the account's instances that have the tags, in any region. */
export function grantInstances(
  grantee: IGrantable & IConstruct,
  { sessionManager, instanceConnect }: DroverProps,
): void {
  const arn = (service: string, resource: string, account?: string) =>
    Stack.of(grantee).formatArn({ service, resource, region: '*', account });
  const instances = arn('ec2', 'instance/*');
  const allowIf = (action: string, resource: string, conditions: Record<string, Record<string, unknown>>) =>
    Grant.addToPrincipal({ grantee, actions: [action], resourceArns: [resource], conditions });
  if (sessionManager) {
    // Without this check, a session that names no document would be a shell. AWS wants it in each statement.
    const BoolIfExists = { 'ssm:SessionDocumentAccessCheck': 'true' };
    allowIf('ssm:StartSession', instances, { ...having('ssm:resourceTag', sessionManager), BoolIfExists });
    allowIf('ssm:StartSession', arn('ssm', 'document/AWS-StartSSHSession', ''), { BoolIfExists });
    allow(grantee, ['ssm:TerminateSession', 'ssmmessages:OpenDataChannel'], [arn('ssm', 'session/*')]);
  }
  if (instanceConnect)
    allowIf('ec2-instance-connect:SendSSHPublicKey', instances, having('aws:ResourceTag', instanceConnect));
}
