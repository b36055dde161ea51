import type { Account, SubnetRoutes } from '../../shared/backend/aws/account.ts';
import { keyService } from '../../shared/triggers/endpoints.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { failed, passed, type Step } from './steps.ts';

/** AWS lets no function reserve concurrency below this, and gives new accounts less. */
const usualConcurrency = 100;

function routesStep(subnets: readonly SubnetRoutes[]): Step {
  if (subnets.length === 0) return { name: 'routes', state: 'skipped', detail: 'executors run outside a VPC' };
  const cutOff = subnets.find(({ exit, lacks }) => !exit && lacks.length > 0);
  if (!cutOff) {
    const ways = subnets.map(({ subnet, exit, lacks }) => `${subnet} by ${lacks.length > 0 ? exit : 'endpoints'}`);
    return passed('routes', ways.join(', '));
  }
  const { subnet, isPublic, lacks } = cutOff;
  const fault = isPublic ? 'is public, where Lambda cannot use the internet gateway,' : 'has no NAT gateway';
  const otherwise = lacks.includes(keyService) ? 'without a VPC' : 'set reachAws to new-endpoints';
  const remedy = `Deploy to private subnets with a NAT gateway, or ${otherwise}.`;
  return failed(
    'routes',
    new DroverError(`${subnet} ${fault} and has no endpoint for ${lacks.join(', ')}.`, { remedy }),
  );
}

function concurrencyStep(limit: number): Step {
  const step = passed('concurrency', `${limit} functions at once`);
  if (limit >= usualConcurrency) return step;
  const remedy = `A run with ${limit} executors or more is slow. Ask AWS to raise the quota "Concurrent executions".`;
  return { ...step, remedy };
}

/** A caller who may not look is no fault of the stack's. */
async function unlessRefused(name: string, look: Promise<Step>): Promise<Step> {
  try {
    return await look;
  } catch (error) {
    return { ...failed(name, error), state: 'skipped', remedy: undefined };
  }
}

export const examineAccount = (account: Account): Promise<Step[]> =>
  Promise.all([
    unlessRefused('concurrency', account.concurrency().then(concurrencyStep)),
    unlessRefused('routes', account.routes().then(routesStep)),
  ]);
