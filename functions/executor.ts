import type { Context, SQSEvent } from 'aws-lambda';
import { answerProbe, type probeEvent } from '../shared/backend/aws/probe.ts';
import { runSlice } from '../shared/run/executor.ts';
import { messageHandler } from './common/messages.ts';
import { functionPlatform, settings } from './common/platform.ts';

const platform = functionPlatform({ connects: true });
const maxHandOverMilliseconds = 60_000;

const handleMessages = messageHandler((message, context) => {
  if (message.kind !== 'slice') throw new TypeError('The message is not for an executor');
  // Lambda gives no notice, so the slice stops early enough to save its place and call its successor.
  const remaining = context.getRemainingTimeInMillis();
  const deadline = Date.now() + remaining - Math.min(maxHandOverMilliseconds, remaining * 0.3);
  return runSlice(platform, message, { deadline });
});

export const handler = (event: Partial<SQSEvent> | typeof probeEvent, context: Context) =>
  'kind' in event ? answerProbe(settings, process.env) : handleMessages(event, context);
