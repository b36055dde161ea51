/**
 * For tests that show the shortcuts to be invisible, by comparing a run with one that takes none. Every task, loop item
 * and resource then gets a new shell, and nothing is read ahead or joined. The SSH connection is kept, as by Ansible.
 */
export const isPlainMode = (): boolean => process.env.DROVER_PLAIN_MODE === '1';
