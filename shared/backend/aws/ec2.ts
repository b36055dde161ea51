import type { AwsAccess, Ec2Service } from '../../inventory/formats/source.ts';
import type { InstanceService } from '../../transport/ssm/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { createCaller, unless } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import { instanceService } from './instances.ts';

const requestSeconds = 60;
const { call } = createCaller((message) => new DroverError(message));

async function connect(env: Environment, access: AwsAccess, region: string | undefined) {
  const sdk = { ...(await import('./sdk.ts')), ...(await import('./sdk-ec2.ts')) };
  const base = clientConfig({ ...env, AWS_PROFILE: access.profile ?? env.AWS_PROFILE }, requestSeconds);
  const config = {
    ...base,
    region: region ?? base.region ?? 'us-east-1',
    endpoint: access.endpoint ?? env.AWS_URL ?? base.endpoint,
    ...(access.credentials && { credentials: access.credentials, profile: undefined }),
  };
  if (access.roleArn === undefined) return { sdk, client: new sdk.EC2Client(config) };
  const assume = new sdk.AssumeRoleCommand({ RoleArn: access.roleArn, RoleSessionName: 'drover_inventory' });
  const { Credentials: role } = await call(`assume the role ${access.roleArn}`, () =>
    new sdk.STSClient(config).send(assume),
  );
  const credentials = {
    accessKeyId: role?.AccessKeyId ?? '',
    secretAccessKey: role?.SecretAccessKey ?? '',
    sessionToken: role?.SessionToken,
  };
  return { sdk, client: new sdk.EC2Client({ ...config, credentials, profile: undefined }) };
}

/** The SDK is loaded by the first call. */
export function ec2Service(env: Environment, pageSize = 1000): Ec2Service & InstanceService {
  return {
    ...instanceService(env),

    async regions(access, askedRegion) {
      const { sdk, client } = await connect(env, access, askedRegion);
      const { Regions = [] } = await call('list the EC2 regions', () =>
        client.send(new sdk.DescribeRegionsCommand({})),
      );
      return Regions.flatMap((region) => region.RegionName ?? []);
    },

    async instances(access, { region, filters, mayBeForbidden }) {
      const { sdk, client } = await connect(env, access, region);
      const Filters = Array.from(filters, ([Name, values]) => ({ Name, Values: [...values] }));
      const instances: object[] = [];
      let NextToken: string | undefined;
      do {
        const command = new sdk.DescribeInstancesCommand({ Filters, NextToken, MaxResults: pageSize });
        const page = await call(`list the EC2 instances in ${region}`, () =>
          mayBeForbidden ? client.send(command).catch(unless('UnauthorizedOperation')) : client.send(command),
        );
        if (!page) return undefined;
        for (const { Instances = [], OwnerId, RequesterId = '', ReservationId } of page.Reservations ?? []) {
          for (const instance of Instances) instances.push({ ...instance, OwnerId, RequesterId, ReservationId });
        }
        NextToken = page.NextToken;
      } while (NextToken);
      return instances;
    },
  };
}
