import type { Settings } from '../../shared/config/settings.ts';
import type { Status } from '../../shared/engine/api.ts';
import { isLost, withoutHost } from '../../shared/run/shown/fields.ts';
import { hostRange, shortRange } from './host-range.ts';
import { isLive } from './terminal.ts';

/** Up to this many hosts, each has its own line. */
const smallFleet = 20;

const unchanged = (text: string): string => text;

interface Group {
  readonly hosts: Set<string>;
  readonly status: Status;
  /** `shared` makes the first host's text that of all. */
  show(hosts: string, shared: (text: string) => string): void;
}

/** On a terminal, holds back the lines of a large fleet and shows equal ones once, with a range of hosts. */
export class Fold {
  isOn = false;
  private readonly groups = new Map<string, Group>();

  expect(hosts: number, { verbosity }: Pick<Settings, 'verbosity'>): void {
    this.isOn = isLive() && verbosity === 0 && hosts > smallFleet;
  }

  /** `text` is all that will be shown, but for the host's label. */
  add({ host, status }: { host: string; status: Status }, text: string, show: Group['show']): void {
    if (!this.isOn) {
      show(host, unchanged);
      return;
    }
    const key = withoutHost(text, host);
    const group = this.groups.get(key) ?? { hosts: new Set(), status, show };
    this.groups.set(key, group);
    group.hosts.add(host);
  }

  flush(): void {
    for (const { hosts, status, show } of this.groups.values()) {
      const range = hostRange(hosts, isLost(status) ? undefined : shortRange);
      const [first = ''] = hosts;
      if (hosts.size === 1) show(first, unchanged);
      else show(`${hosts.size} hosts: ${range}`, (text) => withoutHost(text, first));
    }
    this.groups.clear();
  }
}
