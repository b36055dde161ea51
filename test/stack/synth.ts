import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { DroverProps } from '../../infra/index.ts';
import { pinnedExtension } from '../../shared/triggers/api.ts';
import { stackName, type Template } from './template.ts';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
const cacheFolder = join(projectRoot, 'node_modules/.cache/local-stack');

/** The construct's props that are plain data. */
export type StackProps = Pick<
  DroverProps,
  'hostsPerExecutor' | 'bastion' | 'sshUser' | 'trustNewHosts' | 'sessionManager' | 'instanceConnect'
> & {
  readonly knownHosts?: string;
  readonly sshKey?: [];
  readonly hasPythonLayer?: boolean;
};

function hashInputs(props: StackProps): string {
  const sources = readdirSync(join(projectRoot, 'infra'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => `infra/${name}`);
  const others = ['shared/backend/aws/resources.ts', 'test/stack/synth.ts', 'node_modules/aws-cdk-lib/package.json'];
  const hash = createHash('sha256').update(JSON.stringify(props));
  for (const file of [...sources.sort(), ...others]) hash.update(readFileSync(join(projectRoot, file)));
  return hash.digest('hex');
}

async function synthesizeAnew({ hasPythonLayer, ...props }: StackProps, configFile: string): Promise<Template> {
  const { App, Stack } = await import('aws-cdk-lib');
  const { Code, LayerVersion } = await import('aws-cdk-lib/aws-lambda');
  const { DroverStack } = await import('../../infra/stack.ts');
  const outdir = mkdtempSync(join(tmpdir(), 'drover-synth-'));
  try {
    const app = new App({ outdir });
    const given = Object.fromEntries(Object.entries(props).filter(([, value]) => value !== undefined));
    if (hasPythonLayer) {
      const arn = 'arn:aws:lambda:us-east-1:111111111111:layer:python:1';
      Object.assign(given, { pythonLayer: LayerVersion.fromLayerVersionArn(new Stack(app, 'Layers'), 'Python', arn) });
    }
    // Only the handlers' names matter here: their code is taken from the build folder at each start.
    const overrides = { ...given, code: Code.fromAsset(join(projectRoot, 'functions')) };
    new DroverStack(app, stackName, { stackName, configFile, overrides });
    const { template } = app.synth().getStackByName(stackName);
    const assets = readdirSync(outdir)
      .filter((name) => name.endsWith(pinnedExtension))
      .map((name) => [name.replace('asset.', ''), readFileSync(join(outdir, name), 'base64')]);
    return { ...template, assets: Object.fromEntries(assets) };
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

/** Loading the CDK takes seconds, so the template of the empty configuration is kept until an input changes. */
export async function synthesize(props: StackProps, configFile?: string): Promise<Template> {
  if (configFile) return synthesizeAnew(props, configFile);
  const file = join(cacheFolder, `${hashInputs(props)}.json`);
  if (!existsSync(file)) {
    const template = await synthesizeAnew(props, devNull);
    mkdirSync(cacheFolder, { recursive: true });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(template));
    renameSync(`${file}.${process.pid}`, file);
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
