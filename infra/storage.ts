import { Duration, type RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table, TableEncryption, type WarmThroughput } from 'aws-cdk-lib/aws-dynamodb';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Construct } from 'constructs';
import { expiringFacts } from '../shared/backend/aws/resources.ts';
import { acknowledge } from './findings.ts';

export interface StorageProps {
  readonly retentionDays: number;
  readonly maxRunHours: number;
  readonly removalPolicy: RemovalPolicy;
  readonly warmThroughput: WarmThroughput | undefined;
}

/** All that lasts between runs. */
export class Storage extends Construct {
  readonly runsTable: Table;
  readonly factsTable: Table;
  readonly bucket: Bucket;
  readonly stackKey: Secret;

  constructor(
    scope: Construct,
    id: string,
    { retentionDays, maxRunHours, removalPolicy, warmThroughput }: StorageProps,
  ) {
    super(scope, id);
    const table = {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      encryption: TableEncryption.AWS_MANAGED,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      timeToLiveAttribute: 'expiresAt',
      removalPolicy,
    };
    const sortKey = { name: 'sk', type: AttributeType.STRING };
    this.runsTable = new Table(this, 'Runs', { ...table, sortKey, warmThroughput });
    this.factsTable = new Table(this, 'Facts', table);

    // A blob outlasts the items that name it, and a key any run that still needs it.
    const runDays = Math.ceil(maxRunHours / 24) + 1;
    const expiration = Duration.days(retentionDays + runDays);
    this.bucket = new Bucket(this, 'Blobs', {
      encryption: BucketEncryption.S3_MANAGED,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      // Deleting a run's key must destroy it.
      versioned: false,
      removalPolicy,
      lifecycleRules: [
        ...['runs/', 'bundles/'].map((prefix) => ({ prefix, expiration })),
        { prefix: expiringFacts.prefix, expiration: Duration.days(expiringFacts.days) },
        { prefix: 'keys/', expiration: Duration.days(runDays), noncurrentVersionExpiration: Duration.days(1) },
        { abortIncompleteMultipartUploadAfter: Duration.days(1) },
      ],
    });

    acknowledge(
      this.bucket,
      'S1',
      'Each run records who started it. To audit single objects, use CloudTrail data events.',
    );

    this.stackKey = new Secret(this, 'Key', {
      description: 'Encrypts the files and passwords that Drover runs write. A new value makes them unreadable.',
      generateSecretString: { passwordLength: 64, excludePunctuation: true },
      removalPolicy,
    });
    acknowledge(this.stackKey, 'SMG4', 'A new value would make stored passwords and host keys unreadable.');
  }
}
