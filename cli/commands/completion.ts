import { Argument, Command } from 'commander';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { examples } from '../flags.ts';
import { print } from '../output/terminal.ts';

// The scripts read a command's own help when Tab is pressed, so they never fall behind its options.

type Commands = Readonly<Record<string, { readonly summary: string }>>;

const optionsInHelp = String.raw`sed -nE 's/^  (-[[:alpha:]], )?(--[[:alnum:]-]+).*/\2/p'`;
const commandsInHelp = String.raw`sed -nE '/^Commands:/,/^$/s/^  ([[:alpha:]_]+).*/\1/p'`;

const scriptsFor = (commands: Commands): Readonly<Record<string, string>> => ({
  bash: `_drover() {
  local word=\${COMP_WORDS[COMP_CWORD]} choices= asked=("\${COMP_WORDS[@]:0:2}")
  [[ \${COMP_WORDS[1]} == vault && $COMP_CWORD -gt 2 ]] && asked+=("\${COMP_WORDS[2]}")
  if ((COMP_CWORD == 1)); then choices='${Object.keys(commands).join(' ')}'
  elif [[ $word == -* ]]; then choices=$("\${asked[@]}" --help 2>/dev/null | ${optionsInHelp})
  elif ((COMP_CWORD == 2)); then choices=$("\${asked[@]}" --help 2>/dev/null | ${commandsInHelp})
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _drover drover`,
  zsh: `#compdef drover
_drover() {
  local -a choices asked=($words[1,2])
  [[ $words[2] == vault && $CURRENT -gt 3 ]] && asked+=($words[3])
  if ((CURRENT == 2)); then choices=(${Object.keys(commands).join(' ')})
  elif [[ $PREFIX == -* ]]; then choices=($($asked --help 2>/dev/null | ${optionsInHelp}))
  elif ((CURRENT == 3)); then choices=($($asked --help 2>/dev/null | ${commandsInHelp}))
  fi
  compadd -a choices || _files
}
if [[ $funcstack[1] == _drover ]]; then _drover; else compdef _drover drover; fi`,
  fish: `function __drover_choices
  set -l words (commandline -opc)
  set -l asked $words[1..2]
  test "$words[2]" = vault; and set -a asked $words[3]
  if string match -q -- '-*' (commandline -ct)
    $asked --help 2>/dev/null | ${optionsInHelp}
  else if test (count $words) = 2
    $asked --help 2>/dev/null | ${commandsInHelp}
  end
end
complete -c drover -n 'not __fish_use_subcommand' -a '(__drover_choices)'
${Object.entries(commands)
  .map(
    ([name, { summary }]) => `complete -c drover -f -n __fish_use_subcommand -a ${name} -d ${JSON.stringify(summary)}`,
  )
  .join('\n')}`,
});

export async function main(argv: string[], commands: Commands): Promise<number> {
  const scripts = scriptsFor(commands);
  const [shell = ''] = new Command('drover completion')
    .description('Prints a script that completes commands and options.')
    .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(scripts)))
    .addHelpText(
      'after',
      examples(
        'source <(drover completion bash)',
        'source <(drover completion zsh)',
        'drover completion fish | source',
      ),
    )
    .parse(argv, { from: 'user' }).args;
  print(scripts[shell] ?? '');
  return ExitCode.ok;
}
