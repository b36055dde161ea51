import type { ReachHost } from '../../../engine/coded-program.ts';
import { dumpJson } from '../../../formats/json.ts';
import { scriptFailure } from '../../../host/failure.ts';
import { type Piece, pathOf, piece, runWithPieces } from '../../../modules/bridge/pieces.ts';
import { outcomeUnknown } from '../../../transport/journal/transcript.ts';
import { sh } from '../../../transport/script.ts';
import { decodeText, encodeText } from '../../../utilities/bytes.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import { type PlainObject, toDict } from '../../../values/plain.ts';
import type { Dict } from '../../../values/value.ts';
import { factsOfRuby } from '../../ruby-types/facts.ts';
import { clientSource } from './source.ts';

/** What the server needs to start, whichever request comes first. */
export interface Startup {
  /** Those that Facter does not know of by itself. */
  readonly facts: Dict;
  /** Made only for a host that can run it. */
  code(): Piece;
}

export interface RequestManner {
  /** It then goes through the journal, and runs at most once. */
  readonly mayChange?: boolean;
  readonly isSecret?: boolean;
  /** For the host's own log. */
  readonly activity?: string;
}

const client = piece(Buffer.from(clientSource));

const hasPuppet = 'exit Gem.find_files("puppet.rb").any?';
const findRuby = sh`program=$(command -v puppet) && read -r line <"$program" || line=
for ruby in /opt/puppetlabs/puppet/bin/ruby "\${line#??}" ruby; do
  case $ruby in *ruby*) ruby=$(command -v "$ruby") && "$ruby" -e ${hasPuppet} && printf %s "$ruby" && break;; esac
done 2>/dev/null`;

/** Puppet's libraries in a process on the host. See `host/server.rb`. */
export class PuppetServer {
  private constructor(
    private readonly reach: ReachHost,
    private readonly ruby: string,
    private readonly startup: Startup,
  ) {}

  /** Undefined if the host lacks them. */
  static async on(reach: ReachHost, startup: Startup): Promise<PuppetServer | undefined> {
    const ruby = decodeText((await reach({ checkMode: true }).target.read(findRuby)).stdout);
    return ruby ? new PuppetServer(reach, ruby, startup) : undefined;
  }

  /** A request that may be the server's first. Gives the reply's JSON. */
  start(verb: 'facts' | 'open', fields: PlainObject = {}, manner?: RequestManner): Promise<string> {
    return this.ask(verb, { facts: this.startup.facts, wanted: factsOfRuby, ...fields }, manner);
  }

  async ask(verb: string, fields: PlainObject, manner: RequestManner = {}): Promise<string> {
    const { mayChange = false, isSecret = false, activity } = manner;
    const context = this.reach({ checkMode: !mayChange, ...(isSecret && { noLog: true }) });
    if (activity) context.target.describe?.(() => activity);
    const code = this.startup.code();
    const script = sh`exec ${this.ruby} --disable-gems ${pathOf(client)} ${code.name}`;
    const request = encodeText(dumpJson(toDict({ verb, ...fields }), { ensureAscii: false }));
    const reply = await runWithPieces([client, code], script, request, context);
    if (reply.rc !== 0 && mayChange) throw outcomeUnknown('the Ruby process that applied it has died');
    if (reply.rc !== 0) throw scriptFailure(reply, "Puppet's libraries failed on the host");
    const text = decodeText(reply.stdout);
    if (!text.startsWith('{"error":')) return text;
    throw new DroverError(`Puppet's libraries failed on the host: ${JSON.parse(text).error}`);
  }
}
