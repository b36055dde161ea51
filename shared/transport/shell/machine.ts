import type { BecomeSettings } from '../api.ts';
import type { Login } from './login.ts';
import { isUnprivileged } from './remote-shell.ts';

/** What the logins of one executor to one address know of each other. */
export class Machine {
  readonly logins = new Set<Login>();
  /** Rises with every change. A shell that has not seen the latest number must check that it is still fresh. */
  changes = 0;

  /**
   * Before a change. `userdel` and `usermod` refuse an account that has processes, and `umount` a file system with open
   * files. So other accounts' shells end, and those of the logins let go of their journals.
   */
  async makeWayFor(changer: Login, become: BecomeSettings | undefined, mayUnmount: boolean): Promise<void> {
    const clearing = [...this.logins].flatMap((login) => {
      const pool = login.openPool;
      const isOther = login !== changer || become !== undefined;
      return [pool?.makeWayFor(become), isOther && mayUnmount && !isUnprivileged(become) && pool?.closeFiles()];
    });
    await Promise.all(clearing);
  }
}
