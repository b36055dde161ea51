import type { Duration, RemovalPolicy, Size } from 'aws-cdk-lib';
import type { WarmThroughput } from 'aws-cdk-lib/aws-dynamodb';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { Code, ILayerVersion } from 'aws-cdk-lib/aws-lambda';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { EndpointName } from '../shared/triggers/endpoints.ts';

export interface DroverProps {
  /**
   * The private key that executors log in with. Several are offered in turn.
   * @default none, which needs `instanceConnect`
   */
  readonly sshKey?: ISecret | readonly ISecret[];
  /**
   * Reaches EC2 instances through SSM Session Manager, with no network and no open port. Only instances that have all
   * of these tags may be reached so.
   * @default executors connect over the network
   */
  readonly sessionManager?: Readonly<Record<string, string>>;
  /**
   * Logs in to EC2 instances with a key that is made in memory and pushed by EC2 Instance Connect. Only instances that
   * have all of these tags get one.
   * @default logins use `sshKey`
   */
  readonly instanceConnect?: Readonly<Record<string, string>>;
  /**
   * The hosts' and bastions' public keys, in the format of `known_hosts`: the text, or a secret that holds it.
   * @default only the known_hosts files of whoever starts a run
   */
  readonly knownHosts?: string | ISecret;
  /**
   * Accepts the first key seen for a host that no file lists, and refuses any other from then on.
   * @default false
   */
  readonly trustNewHosts?: boolean;
  /**
   * The login for hosts whose variables name none.
   * @default none
   */
  readonly sshUser?: string;
  /**
   * `[user@]host[:port]`, for hosts whose own settings name no jump host. Several are tried in turn.
   * @default executors connect directly
   */
  readonly bastion?: string | readonly string[];
  /**
   * Vault passwords by vault id; use `default` for files that have none.
   * @default only those of whoever starts a run
   */
  readonly vaultPasswords?: Readonly<Record<string, ISecret>>;

  /**
   * The network that executors run in.
   * @default executors reach hosts over the internet
   */
  readonly vpc?: IVpc;
  /** @default the VPC's private subnets, or else its isolated ones */
  readonly vpcSubnets?: SubnetSelection;
  /** @default a new group that allows all outbound traffic */
  readonly securityGroups?: readonly ISecurityGroup[];
  /**
   * Creates endpoints for S3, DynamoDB, SQS and Secrets Manager, and the two of `sessionManager`. A second one for a
   * service fails to deploy, so list those that the VPC lacks if it has some.
   * @default true in isolated subnets
   */
  readonly createVpcEndpoints?: boolean | readonly EndpointName[];

  /**
   * Gets the alarms, and the end of each triggered run that failed or found drift.
   * @default none
   */
  readonly topic?: ITopic;
  /**
   * Sends the end of every run to `topic`.
   * @default false
   */
  readonly notifyAlways?: boolean;
  /**
   * A run that stays at one task for so long raises an alarm.
   * @default 1 hour
   */
  readonly stuckAfter?: Duration;

  /**
   * The hosts that share one invocation and one connection to the bastion, from 1 to 500.
   * @default 50
   */
  readonly hostsPerExecutor?: number;
  /**
   * The most executors that run at once, from 2 to 1,000. Use it to spare the bastion.
   * @default as many as the account allows
   */
  readonly maxExecutors?: number;
  /**
   * One whole CPU comes with 1,769 MB.
   * @default 1,769 MB
   */
  readonly executorMemory?: Size;
  /**
   * A layer for arm64 with `bin/python3`, and any compiled libraries in `python/`. Plugins then run under that Python,
   * and may start programs and use the network.
   * @default plugins run under Pyodide, which travels with the projects that have any
   */
  readonly pythonLayer?: ILayerVersion;
  /**
   * A run that takes longer is ended.
   * @default 24 hours
   */
  readonly maxRunDuration?: Duration;
  /**
   * How long runs, results and logs are kept, in whole days. It must exceed `maxRunDuration`.
   * @default 30 days
   */
  readonly retention?: Duration;
  /**
   * Prepares the runs table for a first run on thousands of hosts.
   * @default 4,000 writes a second
   */
  readonly warmThroughput?: WarmThroughput;
  /**
   * What becomes of the tables, the bucket, the logs and the stack's key when the stack is deleted.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * The functions' bundles.
   * @default those that `npm run build` made, in `dist` or in the folder that `DROVER_DIST` names
   */
  readonly code?: Code;
}
