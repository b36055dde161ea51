import { UnreachableError } from '../../transport/api.ts';
import { NoAnswerError } from '../../transport/connection.ts';
import type { AwsPlace, InstanceService } from '../../transport/ssm/api.ts';
import { cached } from '../../utilities/cache.ts';
import { backoff, sleep } from '../../utilities/waiting.ts';
import { describeFailure, errorName, isTransient } from './call.ts';
import { clientConfig, type Environment } from './config.ts';

/** AWS limits these calls for a whole account and region, to a few a second. */
const spacingMilliseconds = 200;
const burst = 10;
const patienceSeconds = { start: 600, push: 60, terminate: 8 };
/** A booting or rebooting instance gives these. */
const notReady = /^(TargetNotConnected|EC2InstanceStateInvalid|EC2InstanceUnavailable)/;

/** Spaces calls of one kind. When one is throttled, all that follow wait longer. */
function pacer(spacing: number) {
  let next = 0;
  return async <T>(purpose: string, seconds: number, signal: AbortSignal | undefined, work: () => Promise<T>) => {
    let giveUp: number | undefined;
    for (let tries = 1; ; tries += 1) {
      next = Math.max(next + spacing, Date.now() - (burst - 1) * spacing);
      if (next > Date.now()) await sleep(next - Date.now(), signal);
      try {
        return await work();
      } catch (error) {
        const name = errorName(error);
        const isThrottled = name.startsWith('Throttl');
        giveUp ??= Date.now() + (isThrottled ? seconds : Math.min(seconds, 10)) * 1000;
        if (!(error instanceof Error && isTransient(error)) || Date.now() > giveUp) {
          const Failure = notReady.test(name) ? NoAnswerError : UnreachableError;
          throw new Failure(`Could not ${purpose}: ${describeFailure(error)}`);
        }
        if (isThrottled) next = Math.max(next, Date.now());
        await sleep(backoff(tries), signal);
      }
    }
  };
}

async function openPlace(env: Environment, { region, profile, credentials }: AwsPlace) {
  const sdk = await import('./sdk.ts');
  const base = clientConfig({ ...env, AWS_PROFILE: profile ?? env.AWS_PROFILE });
  const given = {
    ...base,
    region: region ?? base.region,
    maxAttempts: 1,
    ...(credentials && { credentials, profile: undefined }),
  };
  // Ansible's default, for when not even a profile names one.
  const config = { ...given, region: await new sdk.SSMClient(given).config.region().catch(() => 'us-east-1') };
  const pacers = { start: pacer(spacingMilliseconds), push: pacer(spacingMilliseconds / 4), terminate: pacer(0) };
  return {
    sdk,
    ssm: new sdk.SSMClient(config),
    keys: new sdk.EC2InstanceConnectClient(config),
    call: <T>(kind: keyof typeof pacers, purpose: string, signal: AbortSignal | undefined, work: () => Promise<T>) =>
      pacers[kind](purpose, patienceSeconds[kind], signal, work),
  };
}

type Place = Awaited<ReturnType<typeof openPlace>>;

async function signedHeaders({ sdk, ssm: { config } }: Place, address: string): Promise<Record<string, string>> {
  const { protocol, hostname, host, pathname: path, searchParams } = new URL(address);
  if (searchParams.has('X-Amz-Signature')) return {};
  const { credentials, region, sha256 } = config;
  const signer = new sdk.SignatureV4({ service: 'ssmmessages', credentials, region, sha256, applyChecksum: false });
  const query = Object.fromEntries(searchParams);
  return (await signer.sign({ method: 'GET', protocol, hostname, path, query, headers: { host } })).headers;
}

/** The SDK is loaded by the first call. */
export function instanceService(env: Environment): InstanceService {
  const places = new Map<string, Promise<Place>>();
  const placeOf = ({ region, profile, credentials }: AwsPlace): Promise<Place> =>
    cached(places, JSON.stringify([region, profile, credentials]), () =>
      openPlace(env, { region, profile, credentials }),
    );
  return {
    async startSession(instance, port, signal) {
      const place = await placeOf(instance);
      const { sdk, ssm, call } = place;
      const input = {
        Target: instance.id,
        DocumentName: 'AWS-StartSSHSession',
        Parameters: { portNumber: [`${port}`] },
      };
      const start = () => ssm.send(new sdk.StartSessionCommand(input));
      const {
        SessionId,
        StreamUrl = '',
        TokenValue = '',
      } = await call('start', `start a session on ${instance.id}`, signal, start);
      const end = () => ssm.send(new sdk.TerminateSessionCommand({ SessionId }));
      async function terminate(): Promise<void> {
        await call('terminate', `end the session ${SessionId}`, undefined, end);
      }
      return { url: StreamUrl, token: TokenValue, headers: await signedHeaders(place, StreamUrl), terminate };
    },

    async pushKey(instance, InstanceOSUser, SSHPublicKey, signal) {
      const { sdk, keys, call } = await placeOf(instance);
      const command = new sdk.SendSSHPublicKeyCommand({ InstanceId: instance.id, InstanceOSUser, SSHPublicKey });
      await call('push', `push a key to ${instance.id}`, signal, () => keys.send(command));
    },
  };
}
