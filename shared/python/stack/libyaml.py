# Travels as `yaml/_yaml.py`, in place of PyYAML's binding to libyaml. PyYAML's own emitter folds, quotes and ends
# documents otherwise, so a plugin would write other files on a stack than at home.
import re
from yaml.composer import Composer
from yaml.emitter import Emitter
from yaml.events import ScalarEvent
from yaml.parser import Parser
from yaml.reader import Reader
from yaml.scanner import Scanner
from yaml.serializer import Serializer

UNPRINTABLE = re.compile('[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]')
BREAKS = '\r\n\x85\u2028\u2029'


class InnerParser(Reader, Scanner, Parser, Composer):
    def __init__(self, stream):
        Reader.__init__(self, stream)
        for base in Scanner, Parser, Composer:
            base.__init__(self)


class InnerEmitter(Emitter, Serializer):
    def __init__(self, stream, canonical=None, indent=None, width=None, allow_unicode=None, line_break=None, **document):
        Emitter.__init__(self, stream, canonical, indent, width, allow_unicode, line_break)
        Serializer.__init__(self, **document)
        if width is not None and width < 0:
            self.best_width = float('inf')
        self.ends_with_kept_lines = False

    def expect_document_start(self, first=False):
        self.open_ended = self.ends_with_kept_lines
        super().expect_document_start(first)
        self.ends_with_kept_lines = False

    def expect_document_end(self):
        self.ends_with_kept_lines &= not self.event.explicit
        super().expect_document_end()

    def determine_block_hints(self, text):
        hints = super().determine_block_hints(text)
        self.ends_with_kept_lines = hints.endswith('+')
        return hints

    def analyze_scalar(self, scalar):
        analysis = super().analyze_scalar(scalar)
        analysis.multiline |= '\r' in scalar
        if UNPRINTABLE.search(scalar):
            analysis.allow_flow_plain = analysis.allow_block_plain = False
            analysis.allow_single_quoted = analysis.allow_block = False
        return analysis

    def check_simple_key(self):
        event = self.event
        if not isinstance(event, ScalarEvent):
            return super().check_simple_key()
        tag = '' if any(event.implicit) and not self.canonical else self.prepare_tag(event.tag)
        length = len(((event.anchor or '') + tag + event.value).encode())
        return length <= 128 and not self.analyze_scalar(event.value).multiline

    def process_tag(self):
        event = self.event
        if isinstance(event, ScalarEvent) and event.implicit[0] and not event.implicit[1] and not self.canonical:
            event.tag = None
        super().process_tag()

    def write_double_quoted(self, text, split=True):
        self.write_indicator('"', True)
        for index, character in enumerate(text):
            is_inner = 0 < index < len(text) - 1 and text[index - 1] != ' '
            if character == ' ' and split and is_inner and self.column > self.best_width:
                self.whitespace = self.indention = False
                self.write_indent()
                self.write_text('\\' if text[index + 1] == ' ' else '')
            else:
                self.write_text(self.escaped(character))
        self.write_indicator('"', False)

    def escaped(self, character):
        code = ord(character)
        if not (character in BREAKS + '"\\' or UNPRINTABLE.match(character) or (code > 127 and not self.allow_unicode)):
            return character
        if character in self.ESCAPE_REPLACEMENTS:
            return '\\' + self.ESCAPE_REPLACEMENTS[character]
        return ('\\x%02X' if code < 0x100 else '\\u%04X' if code < 0x10000 else '\\U%08X') % code

    def write_text(self, text):
        self.column += len(text)
        self.stream.write(text.encode(self.encoding) if self.encoding else text)


def facade(name, inner, methods):
    """What a subclass overrides has no effect on libyaml, so the work is done by an object apart."""

    def create(self, *arguments, **options):
        self._inner = inner(*arguments, **options)
        for step in 'resolve', 'descend_resolver', 'ascend_resolver':
            setattr(self._inner, step, getattr(self, step, None))

    def forward(method):
        return lambda self, *arguments: getattr(self._inner, method)(*arguments)

    return type(name, (), dict({method: forward(method) for method in methods.split()}, __init__=create))


CEmitter = facade('CEmitter', InnerEmitter, 'dispose emit open close serialize')
CParser = facade(
    'CParser',
    InnerParser,
    'dispose get_token peek_token check_token get_event peek_event check_event check_node get_node get_single_node',
)


def get_version_string():
    return '0.2.5'


def get_version():
    return 0, 2, 5
