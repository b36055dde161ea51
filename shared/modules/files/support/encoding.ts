import { type Codec, encodingRemedy, findCodec } from '../../../formats/encodings.ts';
import { NotNative } from '../../../host/failure.ts';
import { settle } from '../../../utilities/suspend.ts';

/** For another encoding, the task goes to the bridge. */
export async function requireCodec(encoding: string): Promise<Codec> {
  const codec = await settle(() => findCodec(encoding));
  if (codec) return codec;
  throw new NotNative(`The encoding "${encoding}" is not supported natively. ${encodingRemedy}`);
}
