import { conform } from './conform.ts';

const stack = ['--hosts-per-executor', '1'];

await conform('casesplit', [
  ...['basics', 'templating', 'flow', 'crosshost'].map((group) => ({ group, stack })),
  { group: 'crosshost', stack: [...stack, '--concurrency', '1'] },
]);
