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
  const onInstances = (action: string, conditions: Record<string, Record<string, unknown>>) =>
    Grant.addToPrincipal({ grantee, actions: [action], resourceArns: [arn('ec2', 'instance/*')], conditions });
  if (sessionManager) {
    // Without this check, a session that names no document would be a shell.
    const BoolIfExists = { 'ssm:SessionDocumentAccessCheck': 'true' };
    onInstances('ssm:StartSession', { ...having('ssm:resourceTag', sessionManager), BoolIfExists });
    allow(grantee, ['ssm:StartSession'], [arn('ssm', 'document/AWS-StartSSHSession', '')]);
    allow(grantee, ['ssm:TerminateSession', 'ssmmessages:OpenDataChannel'], [arn('ssm', 'session/*')]);
  }
  if (instanceConnect) onInstances('ec2-instance-connect:SendSSHPublicKey', having('aws:ResourceTag', instanceConnect));
}
