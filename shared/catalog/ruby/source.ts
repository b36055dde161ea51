import { embed } from '../../utilities/embed.ts';

/** Our Ruby code, in the order in which it is loaded. */
export const rubySources: Readonly<Record<string, string>> = {
  bridge: embed(new URL('./lib/bridge.rb', import.meta.url)),
  sandbox: embed(new URL('./lib/sandbox.rb', import.meta.url)),
  values: embed(new URL('./lib/values.rb', import.meta.url)),
  puppet: embed(new URL('./lib/puppet.rb', import.meta.url)),
  programs: embed(new URL('./lib/programs.rb', import.meta.url)),
  scope: embed(new URL('./lib/scope.rb', import.meta.url)),
  template: embed(new URL('./lib/template.rb', import.meta.url)),
  hiera: embed(new URL('./lib/hiera.rb', import.meta.url)),
  functions: embed(new URL('./lib/functions.rb', import.meta.url)),
};
