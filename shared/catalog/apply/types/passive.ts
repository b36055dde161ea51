import { type ResourceType, telling } from '../resource.ts';

// The types that do nothing on the host.

export const notify: ResourceType = (parameters) => {
  const message = parameters.texts('message')?.join('\n') ?? parameters.name;
  // A result always names its resource.
  parameters.flag('withpath');
  return { speaks: true, plan: () => telling('message', { message }) };
};

/** It only passes on the order and the refreshes. */
export const anchor: ResourceType = () => ({ plan: () => ({}), planRefresh: () => ({}) });
