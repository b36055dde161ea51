import { announcer, describeEnd } from '../../shared/backend/aws/announcements.ts';
import { awsPlatform } from '../../shared/backend/aws/platform.ts';
import { executorProbe } from '../../shared/backend/aws/probe.ts';
import { executorVariable, type FunctionSettings, settingsVariable } from '../../shared/backend/aws/resources.ts';
import type { Platform } from '../../shared/run/api.ts';

export const settings: FunctionSettings = JSON.parse(process.env[settingsVariable] ?? '');
export const announcements = announcer(settings, process.env);

export function functionPlatform(options?: { readonly connects: boolean }): Platform {
  const executor = process.env[executorVariable];
  return {
    ...awsPlatform(settings, process.env, options),
    ...(executor && { probeExecutor: executorProbe(executor, process.env) }),
    async onFinished(record) {
      if (record.end) await announcements.passOn(describeEnd(settings.name, record, record.end));
    },
  };
}
