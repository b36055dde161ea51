import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Annotations, Token } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import { type PinRequest, pinnedExtension, pinnedFiles } from '../shared/triggers/api.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { built } from './built.ts';

interface Pinned {
  readonly trigger: Asset;
  readonly bundle: Asset;
  /** By their hashes. */
  readonly runtimes: ReadonlyMap<string, Asset>;
}

function runtimeAssets(scope: Construct, folder: string): Pinned['runtimes'] {
  const names = readdirSync(folder).filter(
    (name) => name.endsWith(pinnedExtension) && !Object.values(pinnedFiles).includes(name),
  );
  return new Map(
    names.map((name, index) => [
      basename(name, pinnedExtension),
      new Asset(scope, `Runtime${index}`, { path: join(folder, name) }),
    ]),
  );
}

/** Checks and packs a trigger's project. The CLI does it, since synthesis cannot wait for a promise. */
export function pinProject(scope: Construct, request: PinRequest): Pinned {
  const input = JSON.stringify(request);
  if (Token.isUnresolved(input)) {
    throw new DroverError(`${scope.node.path}: a trigger is packed at synthesis, so it cannot hold a token.`, {
      remedy: 'Put the value in Parameter Store, and look it up in the playbook.',
    });
  }
  const folder = mkdtempSync(join(tmpdir(), 'drover-pin-'));
  try {
    const command = [built('drover.cjs'), 'trigger', '--pin', folder];
    const { status, stderr, error } = spawnSync(process.execPath, command, { input, encoding: 'utf8' });
    const said = error?.message ?? stderr.trim();
    if (status !== 0) throw new DroverError(`${scope.node.path}: ${said.replace('[ERROR]: ', '')}`);
    if (said) Annotations.of(scope).addWarningV2('drover:project', said);
    return {
      trigger: new Asset(scope, 'Trigger', { path: join(folder, pinnedFiles.trigger) }),
      bundle: new Asset(scope, 'Bundle', { path: join(folder, pinnedFiles.bundle) }),
      runtimes: runtimeAssets(scope, folder),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
