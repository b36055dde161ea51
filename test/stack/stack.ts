import { chmodSync, cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { matchesGlob } from '../../shared/utilities/glob.ts';
import type { Call } from './calls.ts';
import { Chaos } from './chaos.ts';
import { createResources, publishAssets, startEmulators } from './emulators.ts';
import { createGateway, type Route } from './gateway.ts';
import { listenOnLoopback } from './http.ts';
import { installImage } from './image.ts';
import { Lambda } from './lambda.ts';
import { checkPolicyLimits, refusalOf } from './policy.ts';
import { type MappingProperties, pollQueue, queueRoute } from './queues.ts';
import {
  cannedEc2,
  cloudFormation,
  declaredSecrets,
  eventBus,
  parameterStore,
  secretsManager,
  securityTokens,
} from './services.ts';
import { projectRoot, type StackProps, synthesize } from './synth.ts';
import { Deployment, region, stackName, type Template } from './template.ts';
import { targetOf } from './triggers.ts';

interface LocalStackOptions {
  readonly props?: StackProps;
  /** The stack's configuration file. Default: one that sets nothing. */
  readonly configFile?: string;
  /** In place of the shipped app's. */
  readonly template?: Template;
  /** The folder of the functions' bundles. Without it there are no functions, and messages stay in their queues. */
  readonly code?: string;
  /** The folder that the functions find at /opt. */
  readonly pythonLayer?: string;
  /** Secrets that exist before the deployment, by name. */
  readonly secrets?: Readonly<Record<string, string>>;
  /** The most executors at once. */
  readonly concurrency?: number;
  /** The most invocations at once, of all functions together. A throttled message has used up a receive. */
  readonly accountConcurrency?: number;
  readonly latencyMilliseconds?: number;
  /** Patterns of the services that executors have no route to. */
  readonly cutOff?: readonly string[];
  /** Patterns of a function's id and an action that IAM refuses it, such as `*Executor* s3:GetObject`. */
  readonly denied?: readonly string[];
  /** The fleet whose hosts are the account's instances. */
  readonly instances?: string;
  readonly sessionFaultSeed?: string;
  /** What EC2 says of the VPC, as XML, by action. */
  readonly ec2Answers?: Readonly<Record<string, string>>;
  readonly timeoutSeconds?: number;
  readonly chaosSeed?: string;
  onCall?(call: Call, body: Buffer): void;
  onLog?(functionName: string, line: string): void;
  onWarning?(message: string): void;
}

/** A copy, so that a build meanwhile changes nothing, and so that a function's user can read it. */
function installCode(source: string, target: string): void {
  if (!existsSync(source)) throw new Error(`${source} does not exist. Run "npm run build" first.`);
  cpSync(source, target, { recursive: true });
  cpSync(join(projectRoot, 'test/stack/runtime.cjs'), join(target, 'runtime.cjs'));
  for (const name of ['', ...readdirSync(target)]) chmodSync(join(target, name), 0o755);
}

export async function startLocalStack(options: LocalStackOptions = {}) {
  const { timeoutSeconds = 900, onLog = () => {}, onWarning = () => {} } = options;
  const props = { ...options.props, hasPythonLayer: options.pythonLayer ? true : undefined };
  const template = options.template ?? (await synthesize(props, options.configFile));
  const deployment = new Deployment(template);
  checkPolicyLimits(deployment);
  const folder = mkdtempSync(join(tmpdir(), 'local-stack-'));
  const code = join(folder, 'code');
  if (options.code) installCode(options.code, code);

  const chaos = options.chaosSeed === undefined ? undefined : new Chaos(options.chaosSeed);
  const routes: Record<string, Route> = {};
  const gateway = createGateway({
    routes,
    chaos,
    record: options.onCall,
    identify: (key) => lambda.identify(key),
    latencyMilliseconds: options.latencyMilliseconds,
    isCutOff: ({ name }, service) =>
      !!options.cutOff?.some((pattern) => matchesGlob(pattern, service)) && name === lambda.nameOf('executor'),
    refusalOf: (describe, isMissing) =>
      isMissing || options.denied ? refusalOf(deployment, options.denied ?? [], describe()) : undefined,
  });
  const instances = options.instances
    ? (await import('./instances.ts')).instanceServices(options.instances, gateway, options.sessionFaultSeed)
    : undefined;
  const endpoint = `http://127.0.0.1:${await listenOnLoopback(gateway)}`;
  const lambda: Lambda = new Lambda(deployment, {
    endpoint,
    folder,
    code,
    image: options.code ? installImage(join(folder, 'image'), options.pythonLayer) : { programs: '', mounts: [] },
    maxTimeoutSeconds: timeoutSeconds,
    accountConcurrency: options.accountConcurrency ?? 1000,
    log: onLog,
    warn: onWarning,
  });

  const emulators = await startEmulators();
  await createResources(emulators, deployment, timeoutSeconds + 5);
  await publishAssets(emulators, template.assets ?? {});
  const secrets = new Map([...declaredSecrets(deployment), ...Object.entries(options.secrets ?? {})]);
  const parameters = new Map<string, string>();
  const events: object[] = [];
  Object.assign(routes, {
    dynamodb: emulators.dynamodb,
    s3: emulators.s3,
    sqs: queueRoute(emulators.sqs, chaos),
    lambda: lambda.route,
    secretsmanager: secretsManager(secrets),
    ssm: instances?.route(parameterStore(parameters)) ?? parameterStore(parameters),
    'ec2-instance-connect': instances?.route(),
    ec2: options.ec2Answers && cannedEc2(options.ec2Answers),
    events: eventBus(events),
    sts: securityTokens,
    cloudformation: cloudFormation(deployment),
  });

  const stopping = new AbortController();
  const mappings = options.code ? deployment.resources<MappingProperties>('AWS::Lambda::EventSourceMapping') : [];
  const pollers = mappings.map(([, mapping]) => {
    const isLimited = options.concurrency && mapping.FunctionName === lambda.nameOf('executor');
    const limit = isLimited ? { ScalingConfig: { MaximumConcurrency: options.concurrency } } : {};
    return pollQueue(emulators.sqs, lambda, { ...mapping, ...limit }, stopping.signal);
  });

  return {
    /** What points the CLI, and any AWS client, at this stack. */
    env: {
      DROVER_STACK: stackName,
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_DEFAULT_REGION: region,
      AWS_ACCESS_KEY_ID: 'LOCALCLI',
      AWS_SECRET_ACCESS_KEY: 'local-cli-secret',
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    deployment,
    emulators,
    lambda,
    chaos,
    instances,
    secrets,
    parameters,
    events,
    /** Calls the orchestrator as the schedule or rule of this name would for this event. */
    deliver: (name: string, event: Record<string, unknown>) => lambda.invoke(...targetOf(deployment, name, event)),
    async stop() {
      stopping.abort();
      await lambda.stop();
      instances?.stop();
      gateway.close();
      gateway.closeAllConnections();
      await emulators.stop();
      await Promise.all(pollers);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
