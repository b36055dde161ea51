import { createServer } from 'node:http';
import { listenOnLoopback, readBody } from '../stack/http.ts';
import { parameterStore, secretsManager } from '../stack/services.ts';

/** Secrets Manager and SSM on loopback. Both hold `values`, and `env` leads to them. */
export async function startCloud(values: Map<string, string>, onRequest: () => void) {
  const [secrets, parameters] = [secretsManager(values), parameterStore(values)];
  const server = createServer(async (request, response) => {
    onRequest();
    const { method = '', url = '', headers } = request;
    const service = headers['x-amz-target']?.includes('AmazonSSM') ? parameters : secrets;
    const reply = await service({ method, url, headers, body: await readBody(request) });
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  const env = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${await listenOnLoopback(server)}`,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'local',
    AWS_SECRET_ACCESS_KEY: 'local',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  return { server, env };
}
