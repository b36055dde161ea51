import type { Ports } from '../../run/ports.ts';
import type { PinnedAssets } from '../../triggers/api.ts';
import { decodeTrigger } from '../../triggers/encoding.ts';
import type { Trigger } from '../../triggers/fire.ts';
import { Interruption } from '../../utilities/diagnostic.ts';
import { publishRuntime } from '../stack/runtimes.ts';
import { awsBlobs } from './blobs.ts';
import { functionCaller } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import { S3Client } from './sdk.ts';

/** The stack's bucket keeps a bundle for days after its last write, so a storm need not copy it for each event. */
const freshMilliseconds = 3_600_000;

/** Reads a trigger from the deployment's assets, and puts its bundle where executors look for it. */
export function pinnedTriggers(
  env: Environment,
  ports: Pick<Ports, 'store' | 'blobs'>,
): (assets: PinnedAssets) => Promise<Trigger> {
  const client = new S3Client(clientConfig(env, 120, 20));
  const loaded = new Map<string, { readonly trigger: Trigger; readonly until: number }>();

  async function read(bucket: string, name: string): Promise<Buffer> {
    const bytes = await awsBlobs(bucket, client, functionCaller).get(name);
    if (bytes) return bytes;
    throw new Interruption(`The asset ${name} is gone from the bucket ${bucket}. Deploy the stack again.`);
  }

  return async (assets) => {
    const known = loaded.get(assets.trigger);
    if (known && known.until > Date.now()) return known.trigger;
    const trigger = decodeTrigger((await read(assets.bucket, assets.trigger)).toString());
    if (trigger.request.bundle) await ports.blobs.put(trigger.request.bundle, await read(assets.bucket, assets.bundle));
    for (const [hash, asset] of Object.entries(assets.runtimes ?? {}))
      await publishRuntime(ports, `bundles/${hash}`, () => read(assets.bucket, asset));
    loaded.set(assets.trigger, { trigger, until: Date.now() + freshMilliseconds });
    return trigger;
  };
}
