import { join } from 'node:path';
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
`;

/** The shipped example, and a stack with what it leaves out. */
export function exampleApp(t): App {
  const root = temporaryHome(t, { 'drover.yml': fullConfig, known_hosts: 'h1 ssh-ed25519 AAAA' });
  const app = new App({ outdir: join(root, 'out') });
  new DroverStack(app, 'Example', { stackName: 'Example', configFile: join(projectRoot, 'examples/stack/drover.yml') });
  new DroverStack(app, 'Full', { stackName: 'Full', configFile: join(root, 'drover.yml') });
  const keyless = join(projectRoot, 'examples/session-manager/drover.yml');
  new DroverStack(app, 'Keyless', { stackName: 'Keyless', configFile: keyless });
  return app;
}
