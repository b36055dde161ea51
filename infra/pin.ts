import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Annotations, Token } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import { type PinRequest, pinnedFiles } from '../shared/triggers/api.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { built } from './built.ts';

/** Checks and packs a trigger's project. The CLI does it, since synthesis cannot wait for a promise. */
export function pinProject(scope: Construct, request: PinRequest): { trigger: Asset; bundle: Asset } {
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
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
