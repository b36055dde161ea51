import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Platform } from '../../run/api.ts';
import type { SshDefaults } from '../../transport/api.ts';
import { keepFirst } from '../stack/kept.ts';
import { stackKey } from '../stack/stack-key.ts';
import { Scratch } from '../stack/working-copy.ts';
import { functionCaller } from './call.ts';
import type { Environment } from './config.ts';
import { ec2Service } from './ec2.ts';
import { awsPorts } from './ports.ts';
import type { FunctionSettings } from './resources.ts';
import { requiredSecret, type SecretReader, stackSecrets } from './stack-secrets.ts';

// Short, so that a rotated key is soon in use.
const secretCacheMilliseconds = 30_000;

function withCache(read: SecretReader): SecretReader {
  const cache = new Map<string, { readonly value: string | undefined; readonly until: number }>();
  return async (id) => {
    const cached = cache.get(id);
    if (cached && cached.until > Date.now()) return cached.value;
    const value = await read(id);
    cache.set(id, { value, until: Date.now() + secretCacheMilliseconds });
    return value;
  };
}

/** What a function runs on. Only an executor may read the SSH secrets, and only it connects to hosts. */
export function awsPlatform(settings: FunctionSettings, env: Environment, { connects = false } = {}): Platform {
  const ports = awsPorts(settings, env, functionCaller);
  const readSecret = withCache(stackSecrets(env, functionCaller));
  const required = (id: string) => requiredSecret(readSecret, id);
  const key = stackKey(() => required(settings.stackKey));
  const scratch = new Scratch(join(tmpdir(), 'drover'), ports.blobs);

  async function sshDefaults(): Promise<SshDefaults> {
    const { sshKeys, knownHosts, sshUser, bastions, trustNewHosts, sessionManager, instanceConnect } = settings;
    const pin = (identity: string, hostKey: string) => keepFirst(ports.store, key, `host key ${identity}`, hostKey);
    // Fetched now, since a login must not wait for them. A run that logs in nowhere needs no key.
    const keys = await Promise.all(sshKeys.map(readSecret));
    return {
      privateKeys: () => Promise.all(sshKeys.map((id, index) => requiredSecret(async () => keys[index], id))),
      knownHosts: knownHosts === undefined ? '' : await required(knownHosts),
      user: sshUser,
      bastions,
      sessionManager,
      instanceConnect,
      pinHostKey: trustNewHosts ? pin : undefined,
      pinInstanceKey: pin,
    };
  }

  const vaultSecrets = () =>
    Promise.all(
      Object.entries(settings.vaultPasswords).map(async ([id, secret]) => ({
        id,
        password: Buffer.from((await required(secret)).trim()),
      })),
    );

  return {
    ...ports,
    lastingKey: key,
    hostsPerExecutor: settings.hostsPerExecutor,
    retentionDays: settings.retentionDays,
    maxRunHours: settings.maxRunHours,
    async openWorkspace(run, request) {
      const { openStackWorkspace } = await import('../stack/workspace.ts');
      return openStackWorkspace(run, request, {
        ...ports,
        scratch,
        ec2: ec2Service(env),
        stackKey: key,
        vaultSecrets: await vaultSecrets(),
        sshDefaults: connects ? await sshDefaults() : undefined,
        pinsHostKeys: settings.trustNewHosts || settings.sessionManager || settings.instanceConnect,
        searchPath: env.PATH,
        memoryMegabytes: Number(env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE) || undefined,
      });
    },
  };
}
