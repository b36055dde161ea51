import type { HostTarget } from '../host/api.ts';
import type { ConnectionSettings } from '../transport/api.ts';
import type { ResolvedConnection } from '../transport/resolve.ts';

/** For a module that works between two machines, or as another account than the task's. */
export interface Logins {
  /** The task's `delegate_to`. */
  readonly delegate: string | undefined;
  /** That of the context's target. */
  readonly inUse: ResolvedConnection;
  /** How the task's own host is reached, also if the task is delegated. */
  ownConnection(): Promise<ConnectionSettings>;
  /** It has the task's environment only on the machine that the task runs on. */
  reach(login: ResolvedConnection, machine: 'own host' | 'delegate'): HostTarget;
}
