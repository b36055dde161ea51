import { DroverError, describeError } from '../utilities/diagnostic.ts';
import type { Backend, BackendChoice } from './backend.ts';
import { embeddedHome } from './embedded/home.ts';

/** The store's library is compiled code, which fails as it loads. */
function explainOldSystem(error: unknown): never {
  const wanted = /GLIBC_([\d.]+)' not found/.exec(describeError(error))?.[1];
  if (!wanted) throw error;
  throw new DroverError(`This system's C library is too old for Drover's store, which needs glibc ${wanted}.`, {
    remedy: 'Use Debian 12, Ubuntu 22.04, RHEL 9, Amazon Linux 2023 or later, also as a container. Hosts may be older.',
  });
}

export const chosenStack = ({ env, stack = env.DROVER_STACK }: BackendChoice): string | undefined => stack;

export async function openBackend(choice: BackendChoice): Promise<Backend> {
  const [{ env }, stack] = [choice, chosenStack(choice)];
  if (stack) return (await import('./stack/backend.ts')).openStackBackend(stack, env);
  return (await import('./embedded/backend.ts').catch(explainOldSystem)).openEmbeddedBackend(embeddedHome(env), env);
}
