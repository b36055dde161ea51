import { DroverError } from '../utilities/diagnostic.ts';
import type { HostTarget } from './api.ts';

const refuseChange = () =>
  Promise.reject(
    new DroverError('This task tried to change the host in check mode, and was stopped.', {
      remedy: 'This is a fault in Drover. Please report it, with the task.',
    }),
  );

/** The target of every task in check mode, so that no mistake in a module can change a host. */
export const readOnly = (target: HostTarget): HostTarget => ({ ...target, change: refuseChange, reboot: refuseChange });

/** See `RequestOptions.ignoresAccounts`. */
export function ignoringAccounts(target: HostTarget): HostTarget {
  const { sharing } = target;
  const relaxed = { ignoresAccounts: true };
  return {
    ...target,
    read: (script, options) => target.read(script, { ...options, ...relaxed }),
    change: (script, options) => target.change(script, { ...options, ...relaxed }),
    sharing: sharing && { ...sharing, survey: (kind, question) => sharing.survey(kind, question, relaxed) },
  };
}
