import type { PromptQuestion } from '../shared/engine/api.ts';
import { print, warn } from './output/terminal.ts';
import { prompt } from './prompt.ts';

export async function askAtTerminal({ question, echo, confirm }: PromptQuestion): Promise<string | undefined> {
  if (!process.stdin.isTTY) {
    warn('Not prompting as we are not in interactive mode');
    return undefined;
  }
  for (;;) {
    const answer = await prompt(question, { echo });
    if (!confirm || answer === (await prompt(`confirm ${question}`, { echo }))) return answer;
    print('***** VALUES ENTERED DO NOT MATCH ****');
  }
}
