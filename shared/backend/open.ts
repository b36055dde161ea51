import type { Backend, BackendChoice } from './backend.ts';
import { embeddedHome } from './embedded/home.ts';

export async function openBackend({ env, stack = env.DROVER_STACK }: BackendChoice): Promise<Backend> {
  if (stack) return (await import('./stack/backend.ts')).openStackBackend(stack, env);
  return (await import('./embedded/backend.ts')).openEmbeddedBackend(embeddedHome(env), env);
}
