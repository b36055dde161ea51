import { accessSync, constants } from 'node:fs';
import { basename, dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Command } from 'commander';
import { loadSettings } from '../../shared/config/load.ts';
import { vaultOptions } from '../../shared/config/run-options.ts';
import type { Settings } from '../../shared/config/settings.ts';
import { encryptVault, isVaulted, type Opened, Vault, type VaultSecret } from '../../shared/formats/vault.ts';
import type { Options } from '../../shared/requests/api.ts';
import { readVaultSecrets, vaultSources } from '../../shared/requests/passwords.ts';
import { DroverError, ExitCode, misuse } from '../../shared/utilities/diagnostic.ts';
import { readSourceFile, statIfPresent, withFile } from '../../shared/utilities/files.ts';
import { editText } from '../editor.ts';
import { addOptions, collect, examples, exitAsAnsibleDoes } from '../flags.ts';
import { argumentsFor, programName } from '../linked.ts';
import { terminalCaller } from '../options.ts';
import { warn } from '../output/terminal.ts';
import { prompt } from '../prompt.ts';
import { replaceFile } from '../write-file.ts';

interface Flags extends Options {
  readonly output?: string;
  readonly encryptVaultId?: string;
  readonly newVaultId?: string;
  readonly newVaultPasswordFile?: string;
  readonly name?: readonly string[];
  readonly stdinName?: string;
  readonly prompt?: boolean;
  readonly showInput?: boolean;
}

const standardStream = '-';
const ownerOnly = 0o600;
const read = async (file: string): Promise<Buffer> =>
  file === standardStream ? buffer(process.stdin) : readSourceFile(file);

function write(file: string, content: string | Buffer, mode?: number): void {
  if (file === standardStream) process.stdout.write(content);
  else replaceFile(file, content, mode);
}

function announce(message: string): void {
  if (process.stdout.isTTY) process.stderr.write(`${message}\n`);
}

function requireWritableFolder(file: string): void {
  withFile('write in', dirname(file), () => accessSync(dirname(file), constants.W_OK));
}

class VaultActions {
  private readonly caller = terminalCaller();
  private readonly settings: Settings = loadSettings(this.caller, warn);

  constructor(private readonly flags: Flags) {}

  async create(file: string): Promise<void> {
    if (statIfPresent(file)) throw new DroverError(`${file} exists`, { remedy: 'Use "drover vault edit".' });
    requireWritableFolder(file);
    const secret = await this.encryptingSecret();
    replaceFile(file, this.seal(this.edited(file, Buffer.alloc(0)), secret), ownerOnly);
  }

  async edit(file: string): Promise<void> {
    const vault = await this.vault();
    const opened = this.open(vault, file, readSourceFile(file));
    requireWritableFolder(file);
    const other = this.flags.encryptVaultId === undefined ? undefined : this.choose(vault.secrets);
    const text = this.edited(file, opened.plaintext);
    if (other || !text.equals(opened.plaintext))
      replaceFile(file, this.seal(text, other ?? { ...opened.secret, id: opened.id }));
  }

  async view(files: readonly string[]): Promise<void> {
    const vault = await this.vault();
    for (const file of files) process.stdout.write(this.open(vault, file, await read(file)).plaintext);
  }

  async decrypt(files: readonly string[]): Promise<void> {
    const vault = await this.vault();
    await this.convert(files, ownerOnly, (file, content) => this.open(vault, file, content).plaintext);
    announce('Decryption successful');
  }

  async encrypt(files: readonly string[]): Promise<void> {
    const secret = await this.encryptingSecret();
    await this.convert(files, ownerOnly, (file, content) => {
      if (isVaulted(content)) throw new DroverError(`${file} is already encrypted`);
      return this.seal(content, secret);
    });
    announce('Encryption successful');
  }

  async rekey(files: readonly string[]): Promise<void> {
    const vault = await this.vault();
    const { newVaultId, newVaultPasswordFile, encryptVaultId } = this.flags;
    if (newVaultId && newVaultPasswordFile)
      throw misuse('Give only one of --new-vault-id and --new-vault-password-file');
    const given = newVaultId ?? (newVaultPasswordFile && `@${newVaultPasswordFile}`);
    const configured = (encryptVaultId ?? this.settings.vaultEncryptIdentity) ? this.settings.vaultIdentityList : [];
    const secret = this.choose(await this.secrets(given ? [given, ...configured] : configured, true));
    await this.convert(files, undefined, (file, content) =>
      this.seal(this.open(vault, file, content).plaintext, secret),
    );
    announce('Rekey successful');
  }

  async encryptString(strings: readonly string[]): Promise<void> {
    const { name: names = [], stdinName, showInput = false, output = standardStream } = this.flags;
    const secret = await this.encryptingSecret();
    const entries: [name: string | undefined, text: Buffer][] = [];
    if (this.flags.prompt) {
      const name = names[0] ?? (await prompt('Variable name (enter for no name): '));
      entries.push([name, Buffer.from((await prompt('String to encrypt: ', { echo: showInput })) ?? '')]);
    } else if (strings.length === 0 || strings.includes(standardStream) || stdinName !== undefined) {
      if (process.stdin.isTTY) process.stderr.write('Reading the text from standard input. End it with Ctrl-D.\n');
      entries.push([stdinName ?? (strings.length === 0 ? names[0] : undefined), await read(standardStream)]);
    }
    for (const [index, text] of strings.filter((each) => each !== standardStream).entries())
      entries.push([names[index], Buffer.from(text)]);
    const blocks = entries.map(([name, text]) => {
      if (text.length === 0) throw misuse('The text to encrypt is empty');
      return `${name ? `${name}: ` : ''}!vault |\n${this.seal(text, secret).replace(/^(?=.)/gm, ' '.repeat(10))}`;
    });
    write(output, blocks.join(''), ownerOnly);
    announce('Encryption successful');
  }

  /** Every file is converted before any is written, so one wrong password changes nothing. */
  private async convert(
    named: readonly string[],
    mode: number | undefined,
    change: (file: string, content: Buffer) => string | Buffer,
  ): Promise<void> {
    const { output } = this.flags;
    if (output !== undefined && named.length > 1) throw misuse('--output takes at most one input file');
    const results = new Map<string, string | Buffer>();
    for (const file of named.length > 0 ? named : [standardStream])
      results.set(output ?? file, change(file, await read(file)));
    for (const [file, content] of results) write(file, content, mode);
  }

  private secrets(sources: readonly string[], isNew: boolean): Promise<VaultSecret[]> {
    return readVaultSecrets(sources.length > 0 ? sources : ['prompt'], {
      ...this.caller,
      settings: this.settings,
      isNew,
    });
  }

  private async vault(): Promise<Vault> {
    return new Vault(await this.secrets(vaultSources(this.flags, this.settings), false), {
      matchIds: this.settings.vaultIdMatch,
    });
  }

  private async encryptingSecret(): Promise<VaultSecret> {
    return this.choose(await this.secrets(vaultSources(this.flags, this.settings), true));
  }

  private choose(secrets: readonly VaultSecret[]): VaultSecret {
    const wanted = this.flags.encryptVaultId ?? this.settings.vaultEncryptIdentity;
    const chosen = secrets.find(({ id }) => (wanted === undefined ? secrets.length === 1 : id === wanted));
    if (chosen) return chosen;
    const remedy = `Choose one with --encrypt-vault-id: ${secrets.map(({ id }) => id).join(', ')}.`;
    throw misuse(wanted === undefined ? 'Several vault ids could encrypt' : `There is no vault id "${wanted}"`, remedy);
  }

  private open(vault: Vault, file: string, content: Buffer): Opened {
    if (!isVaulted(content)) throw new DroverError(`${file} is not vault encrypted data`);
    return vault.open(content, { file, line: 1, column: 1 });
  }

  private seal(content: Buffer, { id, password }: VaultSecret): string {
    const salt = this.settings.vaultEncryptSalt;
    return encryptVault(content, password, id, salt === undefined ? undefined : Buffer.from(salt));
  }

  private edited(file: string, content: Buffer): Buffer {
    return editText(this.caller.env.EDITOR || (this.settings.editor ?? 'vi'), basename(file), content);
  }
}

export async function main(argv: string[]): Promise<number> {
  const program = exitAsAnsibleDoes(new Command(programName('vault')))
    .description('Encrypts and decrypts files and values, as ansible-vault does.')
    .addHelpText('after', examples('drover vault encrypt --vault-id prod@prompt secrets.yml'));
  function define<T>(
    usage: string,
    description: string,
    act: (actions: VaultActions, operand: T) => Promise<void>,
  ): Command {
    const command = addOptions(program.command(usage).description(description), vaultOptions);
    if (/^(create|edit|encrypt|rekey)/.test(usage))
      command.option('--encrypt-vault-id <id>', 'which of several ids encrypts');
    if (/^(encrypt|decrypt)/.test(usage)) command.option('--output <file>', 'write here; "-" is standard output');
    return command.action((operand: T, flags: Flags) => act(new VaultActions(flags), operand));
  }
  define<string>('create <file>', 'write a new encrypted file in the editor', (actions, file) =>
    actions.create(file),
  ).option('--skip-tty-check', 'accepted for compatibility: the editor always starts');
  define<string>('edit <file>', 'edit an encrypted file', (actions, file) => actions.edit(file));
  define<string[]>('view <files...>', 'print encrypted files', (actions, files) => actions.view(files));
  define<string[]>('encrypt [files...]', 'encrypt files in place', (actions, files) => actions.encrypt(files));
  define<string[]>('decrypt [files...]', 'decrypt files in place', (actions, files) => actions.decrypt(files));
  define<string[]>('rekey <files...>', 'change the password of files', (actions, files) => actions.rekey(files))
    .option('--new-vault-id <[id@]source>', 'the new password')
    .option('--new-vault-password-file <file>', 'a file or script that gives the new password');
  define<string[]>('encrypt_string [texts...]', 'encrypt values for YAML', (actions, texts) =>
    actions.encryptString(texts),
  )
    .option('-n, --name <name>', 'the name of the variable; once for each text', collect)
    .option('--stdin-name <name>', 'the name for the text from standard input')
    .option('-p, --prompt', 'ask for the text')
    .option('--show-input', 'show the text as it is typed');
  await program.parseAsync(argumentsFor(program, argv), { from: 'user' });
  return ExitCode.ok;
}
