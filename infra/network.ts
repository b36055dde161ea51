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
import { DroverError } from '../shared/utilities/diagnostic.ts';
import type { DroverProps } from './props.ts';

const gatewayServices = { S3: GatewayVpcEndpointAwsService.S3, DynamoDb: GatewayVpcEndpointAwsService.DYNAMODB };
const interfaceServices = {
  Sqs: InterfaceVpcEndpointAwsService.SQS,
  SecretsManager: InterfaceVpcEndpointAwsService.SECRETS_MANAGER,
};

/** Where executors run, and their way from there to AWS. Without a way, every call would hang. */
export class Network extends Construct {
  readonly vpc: IVpc;
  readonly vpcSubnets: SubnetSelection;
  readonly securityGroups: ISecurityGroup[];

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
    this.vpcSubnets = props.vpcSubnets ?? { subnets };
    this.securityGroups = [
      ...(props.securityGroups ?? [new SecurityGroup(this, 'Executors', { vpc, description: 'Drover executors' })]),
    ];
    const isolated = subnets.some((subnet) => vpc.isolatedSubnets.some(({ subnetId }) => subnetId === subnet.subnetId));
    if (props.createVpcEndpoints ?? isolated) this.createEndpoints();
  }

  private createEndpoints(): void {
    const { vpc, vpcSubnets } = this;
    for (const [name, service] of Object.entries(gatewayServices)) {
      new GatewayVpcEndpoint(this, name, { vpc, service, subnets: [vpcSubnets] });
    }
    // EC2 refuses two subnets of one zone, and the CDK ignores `onePerAz` for subnets that are listed.
    const listed = vpc.selectSubnets(vpcSubnets).subnets;
    const subnets = [...new Map(listed.map((subnet) => [subnet.availabilityZone, subnet])).values()];
    // Private DNS sends the whole VPC to these endpoints, so they stay open to all of it.
    for (const [name, service] of Object.entries(interfaceServices)) {
      new InterfaceVpcEndpoint(this, name, { vpc, service, subnets: { subnets } });
    }
  }
}
