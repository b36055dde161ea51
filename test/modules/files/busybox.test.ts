import { testFileModules } from './behaviours.ts';
import { openHost } from './harness.ts';
import { testLoops } from './loops.ts';

const sandbox = await openHost('BusyBox');
testFileModules(sandbox);
testLoops(sandbox);
