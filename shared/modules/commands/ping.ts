import { ModuleFailure } from '../../host/failure.ts';
import { defineAction } from '../define.ts';

export const ping = defineAction({
  name: 'ping',
  options: { data: { default: 'pong' } },
  supportsCheckMode: true,
  async run({ data }, { target }) {
    await target.ping();
    if (data === 'crash') throw new ModuleFailure('Task failed: Module failed: boom');
    return { ping: data };
  },
});
