import { join } from 'node:path';
import { after } from 'node:test';
import { App } from 'aws-cdk-lib';
import { DroverStack } from '../../infra/index.ts';
import { temporaryHome } from '../backend/project.ts';
import { projectRoot } from '../stack/synth.ts';

/** Every setting that adds a resource which the example lacks. */
const fullConfig = `
vpc:
  id: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  reachAws: new-endpoints
  cidr: 10.0.0.0/16
  routeTables: [rtb-0123456789abcdef0, rtb-0123456789abcdef0]
knownHosts: known_hosts
vaultPasswords: {default: drover/vault}
lookupSecrets: [app/database]
topic: arn:aws:sns:us-east-1:123456789012:operations
schedules:
  weekly: {schedule: 'cron(0 3 ? * sun#2 *)', timeZone: europe/berlin, playbook: site.yml, inventory: 'h1,'}
`;
const playbook = '- {hosts: all, tasks: [ping: ]}';

const remediation = (index) =>
  `  mend-${index}: {events: {source: [app.${index}]}, playbook: site.yml, inventory: 'h1,'}\n`;
const busyConfig = `
vpc:
  id: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1, subnet-0123456789abcdef2]
  zones: [us-east-1a, us-east-1b, us-east-1a]
  reachAws: new-endpoints
  cidr: 10.0.0.0/16
  endpoints: [sqs, ssm, ec2]
remediations:
${Array.from({ length: 50 }, (_, index) => remediation(index)).join('')}`;

/** The shipped example, a stack with what it leaves out, and one with 50 remediations. */
export function exampleApp(): App {
  const root = temporaryHome(
    { after },
    {
      'site.yml': playbook,
      'drover.yml': fullConfig,
      known_hosts: 'h1 ssh-ed25519 AAAA',
      'busy/drover.yml': busyConfig,
      'busy/site.yml': playbook,
    },
  );
  const app = new App({ outdir: join(root, 'out') });
  new DroverStack(app, 'Example', { stackName: 'Example', configFile: join(projectRoot, 'examples/stack/drover.yml') });
  new DroverStack(app, 'Full', { stackName: 'Full', configFile: join(root, 'drover.yml') });
  new DroverStack(app, 'Busy', { stackName: 'Busy', configFile: join(root, 'busy/drover.yml') });
  const keyless = join(projectRoot, 'examples/session-manager/drover.yml');
  new DroverStack(app, 'Keyless', { stackName: 'Keyless', configFile: keyless });
  return app;
}
