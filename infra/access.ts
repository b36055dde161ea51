import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Storage } from './storage.ts';

type BlobFolder = 'runs' | 'keys' | 'bundles' | 'facts' | 'catalogs';

/** What a principal may do. Anything left out is refused. */
export interface Access {
  readonly runs?: 'read' | 'write';
  readonly facts?: 'read' | 'write';
  readonly readBlobs?: readonly BlobFolder[];
  readonly writeBlobs?: readonly BlobFolder[];
  readonly deleteBlobs?: readonly BlobFolder[];
  readonly send?: readonly IQueue[];
}

const runsReads = ['dynamodb:GetItem', 'dynamodb:BatchGetItem', 'dynamodb:Query'];
const runsActions = {
  read: runsReads,
  write: [...runsReads, 'dynamodb:PutItem', 'dynamodb:UpdateItem', 'dynamodb:DeleteItem'],
};
const factsActions = { read: ['dynamodb:BatchGetItem'], write: ['dynamodb:BatchGetItem', 'dynamodb:BatchWriteItem'] };

export function allow(grantee: IGrantable, actions: string[], resourceArns: string[]): void {
  if (resourceArns.length > 0) Grant.addToPrincipal({ grantee, actions, resourceArns }).assertSuccess();
}

export function grantAccess(grantee: IGrantable, { runsTable, factsTable, bucket }: Storage, access: Access): void {
  const objects = (folders: readonly BlobFolder[] = []) => folders.map((name) => bucket.arnForObjects(`${name}/*`));
  if (access.runs) allow(grantee, runsActions[access.runs], [runsTable.tableArn]);
  if (access.facts) allow(grantee, factsActions[access.facts], [factsTable.tableArn]);
  // Without it, S3 answers "access denied" for an object that does not exist.
  if (access.readBlobs) allow(grantee, ['s3:ListBucket'], [bucket.bucketArn]);
  allow(grantee, ['s3:GetObject'], objects(access.readBlobs));
  allow(grantee, ['s3:PutObject'], objects(access.writeBlobs));
  allow(grantee, ['s3:DeleteObject'], objects(access.deleteBlobs));
  allow(grantee, ['sqs:SendMessage'], access.send?.map(({ queueArn }) => queueArn) ?? []);
}

/** A secret that is given by its name or ARN may have a customer's KMS key, which is not known here. */
export function grantSecrets(grantee: IGrantable, secrets: readonly ISecret[]): void {
  for (const secret of secrets) secret.grantRead(grantee);
  if (secrets.length === 0) return;
  const StringLike = {
    'kms:ViaService': 'secretsmanager.*.amazonaws.com*',
    'kms:EncryptionContext:SecretARN': secrets.map((each) => each.secretFullArn ?? `${each.secretArn}-??????`),
  };
  Grant.addToPrincipal({ grantee, actions: ['kms:Decrypt'], resourceArns: ['*'], conditions: { StringLike } });
}
