# The core of the Python that runs plugins. It exchanges lines in the format of `formats/codec.ts`, each a list:
#   to Python    load NAME SOURCE | call ID MODULE FUNCTION ARGUMENTS | answer QUESTION IS_GIVEN VALUE
#   from Python  done ID VALUE | failed ID MESSAGE | ask ID QUESTION NAME ARGUMENTS
# It uses no thread, process or socket. While a request waits for an answer, later requests run on top of it.
import base64, datetime, importlib, importlib.util, itertools, json, math, sys
from collections.abc import Iterable, Mapping

sys.modules['drover_host'] = sys.modules[__name__]
sys.path[:] = [folder for folder in sys.path if folder]
EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)

# What the channel knows about the project: `collections` is the list of folders to search, and
# `commandLine` the run's options.
settings = {}


class Template(str):
    """Text that the project's author wrote, and that may be evaluated. Any other text is literal."""


class Vaulted(str):
    """The envelope of a value that is still encrypted."""


class Refused(Exception):
    """Drover could not answer a question."""


def pack(value):
    if isinstance(value, Template):
        return ['j', str(value), ['u']]
    if isinstance(value, Vaulted):
        return ['v', str(value), ['u']]
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return ['i', str(int(value))]
    if isinstance(value, float):
        return value if math.isfinite(value) else ['f', json.dumps(value)]
    if isinstance(value, bytes):
        return ['b', base64.b64encode(value).decode()]
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        minutes = None if offset is None else offset.total_seconds() // 60
        return ['w', 'datetime', pack((value.replace(tzinfo=None) - EPOCH) // MICROSECOND), minutes]
    if isinstance(value, datetime.date):
        return ['w', 'date', pack((value - EPOCH.date()) // MICROSECOND), None]
    if isinstance(value, Mapping):
        return ['d'] + [pack(part) for entry in value.items() for part in entry]
    if isinstance(value, Iterable):
        return ['t' if isinstance(value, tuple) else 'l'] + [pack(item) for item in value]
    raise TypeError("Type '%s' is unsupported for variable storage." % type(value).__name__)


def unpack(packed):
    if type(packed) is int:
        return float(packed)
    if isinstance(packed, dict):
        return {name: unpack(field) for name, field in packed.items()}
    if not isinstance(packed, list):
        return packed
    tag, items = packed[0], [unpack(item) for item in packed[1:]]
    if tag == 'd':
        return dict(zip(items[::2], items[1::2]))
    if tag == 'w':
        moment = EPOCH + items[1] * MICROSECOND
        zone = None if items[2] is None else datetime.timezone(datetime.timedelta(minutes=items[2]))
        return moment.date() if items[0] == 'date' else moment.replace(tzinfo=zone)
    if tag in 'lt':
        return items if tag == 'l' else tuple(items)
    if tag in 'xu':
        return items[0] if items else None
    return {'i': int, 'f': float, 'b': base64.b64decode, 'j': Template, 'v': Vaulted}[tag](items[0])


class Programs:
    """Lets `import` find the modules that Drover has sent."""

    sources = {}

    def find_spec(self, name, path=None, target=None):
        return importlib.util.spec_from_loader(name, self) if name in self.sources else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(compile(self.sources[module.__name__], '<%s>' % module.__name__, 'exec'), vars(module))


class Closed(BaseException):
    """Drover has gone."""


class Conversation:
    def __init__(self, read_line, write_line):
        self.read_line, self.write_line = read_line, write_line
        self.answers, self.questions = {}, itertools.count()

    def send(self, *message):
        self.write_line(json.dumps(pack(list(message))))

    def call(self, number, module, function, arguments):
        try:
            work = getattr(importlib.import_module(module), function)
            self.send('done', number, work(Request(self, number), *arguments))
        except Exception as error:
            self.send('failed', number, str(error) or type(error).__name__)

    def serve_until(self, question):
        while question not in self.answers:
            line = self.read_line()
            if not line:
                raise Closed()
            verb, subject, *rest = unpack(json.loads(line))
            if verb == 'answer':
                self.answers[subject] = rest
            elif verb == 'load':
                Programs.sources[subject] = rest[0]
            else:
                self.call(subject, *rest)
        return self.answers.pop(question)


class Request:
    """The first argument of each function that Drover calls."""

    def __init__(self, conversation, number):
        self.conversation, self.number = conversation, number

    def ask(self, name, *arguments):
        question = next(self.conversation.questions)
        self.conversation.send('ask', self.number, question, name, list(arguments))
        is_given, value = self.conversation.serve_until(question)
        if not is_given:
            raise Refused(value)
        return value


def configure(request, given):
    settings.update(given)


def serve(read_line, write_line):
    """`read_line` blocks, and gives an empty text at the end. `write_line` gets a line without its end."""
    try:
        Conversation(read_line, write_line).serve_until(None)
    except Closed:
        pass


sys.meta_path.insert(0, Programs())
