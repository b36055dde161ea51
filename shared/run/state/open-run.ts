import type { Program } from '../../engine/api.ts';
import type { Platform, RunRecord, RunRequest, Workspace } from '../api.ts';
import type { Preparation } from '../decision.ts';
import type { RunStore } from '../storage/run-store.ts';
import type { RunKey } from '../storage/seal.ts';

export interface OpenRun {
  readonly platform: Platform;
  readonly run: RunStore;
  readonly record: RunRecord;
  readonly key: RunKey;
  readonly request: RunRequest;
  readonly workspace: Workspace;
  readonly program: Program;
  readonly preparation: Preparation;
}
