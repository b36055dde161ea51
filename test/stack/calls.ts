import { type HttpReply, type HttpRequest, inputOf, targetOf } from './http.ts';
import { secretName } from './services.ts';
import { arn, secretArn, stackId } from './template.ts';

/** One line of the call log. A batch on a table is one call. */
export interface Call {
  readonly time: number;
  /** A function's logical id, or `cli`. */
  readonly caller: string;
  /** As IAM names it, such as `dynamodb:PutItem`. */
  readonly action: string;
  readonly resource: string;
  readonly status: number;
  readonly bytes: number;
  /** DynamoDB's write units, by partition key. */
  readonly writeUnits?: Record<string, number>;
}

type Attributes = Record<string, { S?: string; N?: string; B?: string; SS?: string[] }>;

const s3Actions: Record<string, string> = { GET: 'GetObject', PUT: 'PutObject', DELETE: 'DeleteObject' };

export const invokedFunction = ({ url }: HttpRequest): string =>
  decodeURIComponent(url.split('/')[3] ?? '').replace(/.*:function:/, '');

function operationOf(service: string, request: HttpRequest): [operation: string, resource: string] {
  if (service === 's3') {
    const path = decodeURIComponent(request.url.slice(1).replace(/\?.*/, ''));
    return [s3Actions[request.method] ?? request.method, `arn:aws:s3:::${path}`];
  }
  if (request.url.includes('/account-settings')) return ['GetAccountSettings', '*'];
  if (service === 'lambda') return ['InvokeFunction', arn(service, `function:${invokedFunction(request)}`)];
  if (!request.headers['x-amz-target']) {
    const action = new URLSearchParams(request.body.toString()).get('Action') ?? '';
    return [action, service === 'cloudformation' ? stackId : '*'];
  }
  const [operation, input] = [targetOf(request), inputOf(request)];
  switch (service) {
    case 'dynamodb':
      return [operation, arn(service, `table/${input.TableName ?? Object.keys(input.RequestItems ?? {})[0]}`)];
    case 'sqs':
      return [operation.replace(/Batch$/, ''), arn(service, String(input.QueueUrl).replace(/.*\//, ''))];
    case 'secretsmanager':
      return [operation, secretArn(secretName(input.SecretId ?? input.Name))];
    case 'ec2-instance-connect':
      return [operation, arn('ec2', `instance/${input.InstanceId}`)];
    case 'ssm':
      if (input.Target) return [operation, arn('ec2', `instance/${input.Target}`)];
      if (input.SessionId) return [operation, arn(service, `session/${input.SessionId}`)];
      return [operation, arn(service, `parameter/${String(input.Name ?? input.Path).replace(/^\//, '')}`)];
    default:
      return [operation, arn(service, `event-bus/${input.Entries?.[0]?.EventBusName ?? 'default'}`)];
  }
}

function itemBytes(item: Attributes): number {
  let bytes = 0;
  for (const [name, { S, N, B = '', SS = [] }] of Object.entries(item)) {
    bytes += Buffer.byteLength(name + (S ?? N ?? SS.join(''))) + Buffer.byteLength(B, 'base64');
  }
  return bytes;
}

/** A unit for each KB of the item as written. A write that fails its condition costs as much. */
function writeUnits(operation: string, request: HttpRequest, reply: HttpReply): Call['writeUnits'] {
  if (!/^(Put|Update|Delete|BatchWrite)Item$/.test(operation)) return undefined;
  const input = inputOf(request);
  type Write = { PutRequest?: { Item: Attributes }; DeleteRequest?: { Key: Attributes } };
  const batch = Object.values<Write[]>(input.RequestItems ?? {}).flat();
  const items: Attributes[] = input.RequestItems
    ? batch.map((write) => write.PutRequest?.Item ?? write.DeleteRequest?.Key)
    : [input.Item ?? inputOf(reply).Attributes ?? input.Key];
  return Object.fromEntries(items.map((item) => [item.pk?.S, Math.ceil(itemBytes(item) / 1024)]));
}

export function describeCall(caller: string, service: string, request: HttpRequest, reply: HttpReply): Call {
  const [operation, resource] = operationOf(service, request);
  return {
    time: Date.now(),
    caller,
    action: `${service}:${operation}`,
    resource,
    status: reply.status,
    bytes: request.body.length + reply.body.length,
    writeUnits: writeUnits(operation, request, reply),
  };
}
