import { embed } from '../../../utilities/embed.ts';

export const clientSource = embed(new URL('./host/client.rb', import.meta.url));

/** The server's files, by their paths in a pack. */
export const serverSources: Readonly<Record<string, string>> = {
  'drover/server.rb': embed(new URL('./host/server.rb', import.meta.url)),
  'drover/runtime.rb': embed(new URL('./host/runtime.rb', import.meta.url)),
  'drover/facts.rb': embed(new URL('./host/facts.rb', import.meta.url)),
  'drover/catalog.rb': embed(new URL('./host/catalog.rb', import.meta.url)),
  'drover/evaluation.rb': embed(new URL('./host/evaluation.rb', import.meta.url)),
};
