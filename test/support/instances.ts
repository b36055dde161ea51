// Runs a command with Session Manager and EC2 Instance Connect on loopback, for a fleet's hosts. Use it under `fleet run`.
// usage: node --import tsx instances.ts FLEET [--faults SEED] COMMAND...
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createGateway } from '../stack/gateway.ts';
import { listenOnLoopback } from '../stack/http.ts';
import { instanceServices } from '../stack/instances.ts';

const [fleet, ...words] = process.argv.slice(2);
const seed = words[0] === '--faults' ? words.splice(0, 2)[1] : undefined;
const routes = {};
const server = createGateway({ routes, identify: () => ({ name: 'cli', hops: 0 }) });
const services = instanceServices(fleet, server, seed);
Object.assign(routes, { ssm: services.route(), 'ec2-instance-connect': services.route() });
const env = {
  ...process.env,
  AWS_ENDPOINT_URL: `http://127.0.0.1:${await listenOnLoopback(server)}`,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'local',
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_EC2_METADATA_DISABLED: 'true',
};
const [status] = await once(spawn(words[0], words.slice(1), { env, stdio: 'inherit' }), 'close');
console.error(services.summary());
services.stop();
process.exit(status ?? 1);
