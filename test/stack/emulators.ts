import { setTimeout as delay } from 'node:timers/promises';
import dynalite from 'dynalite';
import { buildApp } from 'fauxqs';
import { callJson, forwardTo, listenOnLoopback, type Service } from './http.ts';
import { assetBucket, type Deployment, region } from './template.ts';

interface Emulators {
  readonly dynamodb: Service;
  readonly sqs: Service;
  readonly s3: Service;
  stop(): Promise<void>;
}

interface QueueProperties {
  readonly VisibilityTimeout?: number;
  readonly RedrivePolicy?: object;
}

const partBytes = 8 << 20;

/** S3 takes 5 GB in one request and fauxqs 11 MB, so a larger object reaches it in parts. */
function withLargeObjects(s3: Service): Service {
  return async (request) => {
    if (request.method !== 'PUT' || request.body.length <= partBytes) return s3(request);
    const send = (method: string, query: string, body: Buffer) =>
      s3({
        method,
        url: `${request.url.replace(/\?.*/, '')}?${query}`,
        headers: { 'content-type': 'application/octet-stream' },
        body,
      });
    const uploadId = /<UploadId>(.*)<\/UploadId>/.exec(
      String((await send('POST', 'uploads', Buffer.alloc(0))).body),
    )?.[1];
    let parts = '';
    for (let number = 1; (number - 1) * partBytes < request.body.length; number += 1) {
      const part = request.body.subarray((number - 1) * partBytes, number * partBytes);
      const { headers } = await send('PUT', `partNumber=${number}&uploadId=${uploadId}`, part);
      parts += `<Part><PartNumber>${number}</PartNumber><ETag>${headers.etag}</ETag></Part>`;
    }
    const list = Buffer.from(`<CompleteMultipartUpload>${parts}</CompleteMultipartUpload>`);
    return { status: (await send('POST', `uploadId=${uploadId}`, list)).status, headers: {}, body: '' };
  };
}

export async function startEmulators(): Promise<Emulators> {
  const tables = dynalite({ createTableMs: 0 });
  const app = buildApp({ logger: false, defaultRegion: region });
  await app.ready();
  const dynamodb = forwardTo(await listenOnLoopback(tables));
  const fauxqs = forwardTo(await listenOnLoopback(app.server));
  return {
    dynamodb,
    sqs: fauxqs,
    s3: withLargeObjects(fauxqs),
    async stop() {
      for (const server of [tables, app.server]) {
        server.close(() => {});
        server.closeAllConnections();
      }
      await app.close();
    },
  };
}

/** A shorter function timeout shortens the queues' timeouts with it. */
export async function createResources(
  { dynamodb, sqs, s3 }: Emulators,
  deployment: Deployment,
  maxVisibilitySeconds: number,
): Promise<void> {
  for (const [TableName, table] of deployment.resources<Record<string, unknown>>('AWS::DynamoDB::Table')) {
    const { KeySchema, AttributeDefinitions, BillingMode } = table;
    await callJson(dynamodb, 'DynamoDB_20120810.CreateTable', {
      TableName,
      KeySchema,
      AttributeDefinitions,
      BillingMode,
    });
    const describe = () => callJson(dynamodb, 'DynamoDB_20120810.DescribeTable', { TableName });
    while ((await describe()).Table.TableStatus !== 'ACTIVE') await delay(2);
  }
  const queues = deployment.resources<QueueProperties>('AWS::SQS::Queue');
  queues.sort(([, a], [, b]) => Number(!!a.RedrivePolicy) - Number(!!b.RedrivePolicy));
  for (const [QueueName, { VisibilityTimeout = 30, RedrivePolicy }] of queues) {
    const Attributes = {
      VisibilityTimeout: String(Math.min(VisibilityTimeout, maxVisibilitySeconds)),
      RedrivePolicy: RedrivePolicy && JSON.stringify(RedrivePolicy),
    };
    await callJson(sqs, 'AmazonSQS.CreateQueue', { QueueName, Attributes });
  }
  for (const [id] of deployment.resources('AWS::S3::Bucket')) {
    const reply = await s3({ method: 'PUT', url: `/${id.toLowerCase()}`, headers: {}, body: Buffer.alloc(0) });
    if (reply.status !== 200) throw new Error(`The bucket ${id} was not created: ${reply.body}`);
  }
}

/** As `cdk deploy` does, into the bucket of `cdk bootstrap`. */
export async function publishAssets({ s3 }: Emulators, assets: Readonly<Record<string, string>>): Promise<void> {
  for (const [key, content] of [['', ''], ...Object.entries(assets).map(([name, text]) => [`/${name}`, text])]) {
    const headers = { 'content-type': 'application/octet-stream' };
    const reply = await s3({
      method: 'PUT',
      url: `/${assetBucket}${key}`,
      headers,
      body: Buffer.from(content ?? '', 'base64'),
    });
    if (reply.status !== 200) throw new Error(`${assetBucket}${key} was not created: ${reply.body}`);
  }
}
