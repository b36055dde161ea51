// The few operations that Drover uses of services that have no emulator here.
import { randomBytes, randomUUID } from 'node:crypto';
import { type HttpReply, inputOf, jsonError, jsonReply, type Service, targetOf, xmlReply } from './http.ts';
import { account, type Deployment, secretArn, stackId, stackName } from './template.ts';

function jsonService(operations: Record<string, (input: ReturnType<typeof inputOf>) => HttpReply>): Service {
  return async (request) =>
    operations[targetOf(request)]?.(inputOf(request)) ??
    jsonError('UnknownOperationException', `The local stack has no ${targetOf(request)}`);
}

/** Takes a name, an ARN, or an ARN without its suffix. */
export const secretName = (id: string): string => id.replace(/^arn:.*:secret:(.*?)(-Local0)?$/, '$1');

export function declaredSecrets(deployment: Deployment): Map<string, string> {
  const secrets = deployment.resources<{ SecretString?: string }>('AWS::SecretsManager::Secret');
  return new Map(secrets.map(([id, { SecretString }]) => [id, SecretString ?? randomBytes(32).toString('hex')]));
}

export function secretsManager(secrets: Map<string, string>): Service {
  function put(name: string, value: string): HttpReply {
    secrets.set(name, value);
    return jsonReply({ ARN: secretArn(name), Name: name });
  }
  return jsonService({
    CreateSecret: ({ Name, SecretString }) => put(Name, SecretString),
    PutSecretValue: ({ SecretId, SecretString }) => put(secretName(SecretId), SecretString),
    GetSecretValue({ SecretId }) {
      const Name = secretName(SecretId);
      if (!secrets.has(Name)) return jsonError('ResourceNotFoundException', `There is no secret ${Name}`);
      return jsonReply({ ARN: secretArn(Name), Name, SecretString: secrets.get(Name) });
    },
  });
}

export function parameterStore(parameters: Map<string, string>): Service {
  const pageSize = 10;
  return jsonService({
    PutParameter({ Name, Value }) {
      parameters.set(Name, Value);
      return jsonReply({ Version: 1 });
    },
    GetParameter: ({ Name }) =>
      parameters.has(Name)
        ? jsonReply({ Parameter: { Name, Value: parameters.get(Name) } })
        : jsonError('ParameterNotFound', Name),
    GetParametersByPath({ Path, Recursive, NextToken = '0' }) {
      const prefix = Path.replace(/\/?$/, '/');
      const found = [...parameters]
        .filter(([name]) => name.startsWith(prefix) && (Recursive || !name.includes('/', prefix.length)))
        .map(([Name, Value]) => ({ Name, Value }));
      const end = Number(NextToken) + pageSize;
      return jsonReply({
        Parameters: found.slice(end - pageSize, end),
        NextToken: end < found.length ? String(end) : undefined,
      });
    },
  });
}

export function eventBus(events: object[]): Service {
  return jsonService({
    PutEvents({ Entries }) {
      events.push(...Entries);
      return jsonReply({ FailedEntryCount: 0, Entries: Entries.map(() => ({ EventId: randomUUID() })) });
    },
  });
}

const text = (name: string, value: string) =>
  `<${name}>${value.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</${name}>`;
const queryReply = (action: string, result: string) =>
  xmlReply(`<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`);

export const cannedEc2 =
  (answers: Readonly<Record<string, string>>): Service =>
  async ({ body }) => {
    const action = new URLSearchParams(body.toString()).get('Action') ?? '';
    return xmlReply(`<${action}Response>${answers[action]}</${action}Response>`);
  };

const callerArn = `arn:aws:iam::${account}:user/local`;

export const securityTokens: Service = async () =>
  queryReply('GetCallerIdentity', text('Arn', callerArn) + text('Account', account) + text('UserId', 'local'));

export function cloudFormation(deployment: Deployment): Service {
  const outputs = deployment
    .outputs()
    .map(
      ({ key, value, description }) =>
        text('OutputKey', key) + text('OutputValue', value) + text('Description', description),
    )
    .map((output) => `<member>${output}</member>`);
  const stack = text('StackName', stackName) + text('StackId', stackId) + text('StackStatus', 'CREATE_COMPLETE');
  return async ({ body }) => {
    const name = new URLSearchParams(body.toString()).get('StackName');
    if (name === stackName)
      return queryReply(
        'DescribeStacks',
        `<Stacks><member>${stack}<Outputs>${outputs.join('')}</Outputs></member></Stacks>`,
      );
    const error = text('Code', 'ValidationError') + text('Message', `Stack with id ${name} does not exist`);
    return xmlReply(`<ErrorResponse><Error>${error}</Error></ErrorResponse>`, 400);
  };
}
