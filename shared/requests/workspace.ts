import { ec2Service } from '../backend/aws/ec2.ts';
import { lazySecrets } from '../backend/lazy-secrets.ts';
import type { ProgramOptions } from '../engine/api.ts';
import type { Workspace } from '../run/api.ts';
import { localWorkspace } from '../run/workspace.ts';

/** For looking at a project without a run, and so without a back end. */
export const workspaceWithoutRun = (options: ProgramOptions): Workspace =>
  localWorkspace(options, { cloud: lazySecrets(), ec2: ec2Service(options.env) });
