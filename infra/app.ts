import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { App } from 'aws-cdk-lib';
import { readStackConfig } from '../shared/triggers/config.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { DroverStack } from './stack.ts';

const example = fileURLToPath(new URL('../examples/stack/drover.yml', import.meta.url));

try {
  const app = new App();
  const named: string | undefined = app.node.tryGetContext('config') ?? process.env.DROVER_CONFIG;
  const configFile = named || (existsSync('drover.yml') ? 'drover.yml' : example);
  new DroverStack(app, readStackConfig(configFile).stack, { configFile });
  app.synth();
} catch (error) {
  if (!(error instanceof DroverError)) throw error;
  console.error(`[ERROR]: ${error.describe()}`);
  process.exitCode = error.exitCode;
}
