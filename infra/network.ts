import {
  GatewayVpcEndpoint,
  GatewayVpcEndpointAwsService,
  InterfaceVpcEndpoint,
  InterfaceVpcEndpointAwsService,
  type ISecurityGroup,
  type IVpc,
  SecurityGroup,
  type SubnetSelection,
} from 'aws-cdk-lib/aws-ec2';
import { Construct } from 'constructs';
import type { NetworkResources } from '../shared/backend/aws/resources.ts';
import { type EndpointName, keyService, neededEndpoints } from '../shared/triggers/endpoints.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import type { DroverProps } from './props.ts';

const services: Record<EndpointName, GatewayVpcEndpointAwsService | InterfaceVpcEndpointAwsService> = {
  s3: GatewayVpcEndpointAwsService.S3,
  dynamodb: GatewayVpcEndpointAwsService.DYNAMODB,
  sqs: InterfaceVpcEndpointAwsService.SQS,
  secretsmanager: InterfaceVpcEndpointAwsService.SECRETS_MANAGER,
  ssm: InterfaceVpcEndpointAwsService.SSM,
  ssmmessages: InterfaceVpcEndpointAwsService.SSM_MESSAGES,
  ec2: InterfaceVpcEndpointAwsService.EC2,
};

const sessionEndpoints = ['ssm', 'ssmmessages'] as const;

/** An endpoint with another id would be a new one, which cannot stand beside the old. */
const constructIds: Partial<Record<EndpointName, string>> = {
  s3: 'S3',
  dynamodb: 'DynamoDb',
  sqs: 'Sqs',
  secretsmanager: 'SecretsManager',
};

/** Where executors run, and their way from there to AWS. Without a way, every call would hang. */
export class Network extends Construct {
  readonly vpc: IVpc;
  readonly vpcSubnets: SubnetSelection;
  readonly securityGroups: ISecurityGroup[];
  readonly resources: NetworkResources;

  constructor(scope: Construct, id: string, props: DroverProps & { readonly vpc: IVpc }) {
    super(scope, id);
    const { vpc } = props;
    const { subnets, hasPublic, isPendingLookup } = vpc.selectSubnets(props.vpcSubnets);
    if (hasPublic && !isPendingLookup) {
      throw new DroverError(
        `${scope.node.path}: executors cannot run in public subnets, where Lambda has no route to AWS. ` +
          'Add private or isolated subnets to the VPC, and name them in vpcSubnets.',
      );
    }
    this.vpc = vpc;
    const forSessions = props.sessionManager ? sessionEndpoints : [];
    const alsoCalls = [...forSessions, ...(props.instanceConnect ? [keyService] : [])];
    this.resources = { vpc: vpc.vpcId, subnets: subnets.map(({ subnetId }) => subnetId), alsoCalls };
    this.vpcSubnets = props.vpcSubnets ?? { subnets };
    this.securityGroups = [
      ...(props.securityGroups ?? [new SecurityGroup(this, 'Executors', { vpc, description: 'Drover executors' })]),
    ];
    const isolated = subnets.some((subnet) => vpc.isolatedSubnets.some(({ subnetId }) => subnetId === subnet.subnetId));
    const wanted = props.createVpcEndpoints ?? isolated;
    const usual: EndpointName[] = [...neededEndpoints, ...forSessions];
    if (wanted) this.createEndpoints(wanted === true ? usual : wanted);
  }

  private createEndpoints(names: readonly EndpointName[]): void {
    const { vpc, vpcSubnets } = this;
    // EC2 refuses two subnets of one zone, and the CDK ignores `onePerAz` for subnets that are listed.
    const listed = vpc.selectSubnets(vpcSubnets).subnets;
    const subnets = listed.filter((subnet, at) =>
      listed.slice(0, at).every(({ availabilityZone }) => availabilityZone !== subnet.availabilityZone),
    );
    for (const name of names) {
      const [id, service] = [constructIds[name] ?? name, services[name]];
      // Private DNS sends the whole VPC to an interface endpoint, so it stays open to all of it.
      if (service instanceof InterfaceVpcEndpointAwsService)
        new InterfaceVpcEndpoint(this, id, { vpc, service, subnets: { subnets } });
      else new GatewayVpcEndpoint(this, id, { vpc, service, subnets: [vpcSubnets] });
    }
  }
}
