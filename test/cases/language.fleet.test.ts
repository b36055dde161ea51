import { conform } from './conform.ts';

await conform('caselanguage', [
  { group: 'basics' },
  { group: 'templating' },
  { group: 'flow' },
  { group: 'crosshost' },
]);
