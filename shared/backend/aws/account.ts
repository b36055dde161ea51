// What `drover doctor` asks about the account that a stack is in.

import { neededEndpoints } from '../../triggers/endpoints.ts';
import type { Caller } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import type { NetworkResources } from './resources.ts';
import { GetAccountSettingsCommand, LambdaClient } from './sdk.ts';

/** A subnet's way to the services that executors need. */
export interface SubnetRoutes {
  readonly subnet: string;
  /** Its default route leads to an internet gateway, which Lambda cannot use. */
  readonly isPublic: boolean;
  /** A route to a NAT gateway, or to another network that may have one or hold the endpoints. */
  readonly exit: string | undefined;
  /** The services that it has no endpoint for. */
  readonly lacks: readonly string[];
}

export interface Account {
  /** How many functions without a reservation may run at once. */
  concurrency(): Promise<number>;
  /** None if executors run outside a VPC. */
  routes(): Promise<SubnetRoutes[]>;
}

async function readRoutes({ vpc, subnets, alsoCalls = [] }: NetworkResources, env: Environment, { call }: Caller) {
  const { DescribeRouteTablesCommand, DescribeVpcEndpointsCommand, EC2Client } = await import('./sdk-ec2.ts');
  const ec2 = new EC2Client(clientConfig(env));
  const Filters = [{ Name: 'vpc-id', Values: [vpc] }];
  const [{ RouteTables = [] }, { VpcEndpoints = [] }] = await Promise.all([
    call(`read the route tables of ${vpc}`, () => ec2.send(new DescribeRouteTablesCommand({ Filters }))),
    call(`read the endpoints of ${vpc}`, () => ec2.send(new DescribeVpcEndpointsCommand({ Filters }))),
  ]);
  return subnets.map((subnet): SubnetRoutes => {
    const table =
      RouteTables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnet)) ??
      RouteTables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
    const routes = table?.Routes?.filter(({ State }) => State === 'active') ?? [];
    const outward = routes.find(({ DestinationCidrBlock }) => DestinationCidrBlock === '0.0.0.0/0');
    const isPublic = outward?.GatewayId?.startsWith('igw-') ?? false;
    // Beside a default route, those to other networks are hardly meant for AWS's services.
    const [exit] = (outward ? [outward] : routes).flatMap(
      (route) =>
        route.NatGatewayId ??
        route.TransitGatewayId ??
        route.VpcPeeringConnectionId ??
        route.CoreNetworkArn ??
        route.NetworkInterfaceId ??
        (route === outward && !isPublic ? route.GatewayId : undefined) ??
        [],
    );
    const served = VpcEndpoints.filter(
      ({ State, RouteTableIds, PrivateDnsEnabled }) =>
        State?.toLowerCase() === 'available' &&
        (PrivateDnsEnabled || RouteTableIds?.includes(table?.RouteTableId ?? '')),
    ).map(({ ServiceName = '' }) => ServiceName.replace(/.*\./, ''));
    return {
      subnet,
      isPublic,
      exit,
      lacks: [...neededEndpoints, ...alsoCalls].filter((service) => !served.includes(service)),
    };
  });
}

export function accountOf(network: NetworkResources | undefined, env: Environment, caller: Caller): Account {
  return {
    async concurrency() {
      const read = () => new LambdaClient(clientConfig(env)).send(new GetAccountSettingsCommand({}));
      return (await caller.call("read Lambda's limits", read)).AccountLimit?.UnreservedConcurrentExecutions ?? 0;
    },
    routes: async () => (network ? readRoutes(network, env, caller) : []),
  };
}
