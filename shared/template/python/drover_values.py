# The values that filters, tests and lookups get and give. runtime/handover.ts has the format.
import contextlib, copy, datetime, functools, sys
from collections.abc import Collection, Iterator, Mapping

PLAIN = type(None), str, bytes, int, float, datetime.date


class UsedUndefined(Exception):
    """Stands in for Jinja's error where there is no Jinja."""


class BareUndefined:
    def __init__(self, hint):
        self._undefined_message = hint

    def _fail_with_undefined_error(self, *_):
        raise UsedUndefined(self._undefined_message)

    __str__ = __bool__ = __iter__ = __len__ = __getitem__ = __eq__ = __ne__ = __hash__ = _fail_with_undefined_error


@functools.lru_cache(maxsize=None)
def undefined_maker():
    """The best that this Python has. It is looked for late, as most plugins never meet an undefined value."""
    try:
        from ansible._internal._templating._jinja_common import UndefinedMarker
        return functools.partial(UndefinedMarker, _no_template_source=True)
    except ImportError:
        pass
    try:
        from jinja2 import StrictUndefined
        return StrictUndefined
    except ImportError:
        return BareUndefined


def is_undefined(value):
    jinja = sys.modules.get('jinja2')
    return isinstance(value, (BareUndefined, jinja.Undefined) if jinja else BareUndefined)


def tells_of_undefined(error):
    jinja = sys.modules.get('jinja2')
    return isinstance(error, (UsedUndefined, jinja.UndefinedError) if jinja else UsedUndefined)


def usable(value):
    return value._fail_with_undefined_error() if is_undefined(value) else value


class Partial(dict):
    """A dict with undefined entries. As in Ansible, only reading one of those fails."""

    def __getitem__(self, key):
        return usable(super().__getitem__(key))

    def get(self, key, default=None):
        return self[key] if key in self else default

    def __iter__(self):
        # Or else `dict(self)` would not ask for the entries.
        return super().__iter__()

    def items(self):
        return [(key, self[key]) for key in self]

    def values(self):
        return [self[key] for key in self]

    def copy(self):
        return Partial(dict.items(self))

    __copy__ = copy

    def __deepcopy__(self, memo):
        return Partial((key, entry if is_undefined(entry) else copy.deepcopy(entry, memo)) for key, entry in dict.items(self))

    def __repr__(self):
        return repr(dict(self))


class View(Mapping):
    """Variables that Drover evaluates when they are read."""

    def __init__(self, exchange, address, known=()):
        self._exchange, self._address, self._keys = exchange, address, None
        self._given = dict(known)
        self._entries = {key: [entry] for key, entry in self._given.items()}

    def _ask(self, question, *arguments):
        return self._exchange.request.ask(question, self._address, *arguments)

    def __getitem__(self, key):
        if key not in self._entries:
            self._entries[key] = self._exchange.received(self._ask('entry', key))
        if not self._entries[key]:
            raise KeyError(key)
        return self._entries[key][0]

    def __contains__(self, key):
        return bool(self._entries[key]) if key in self._entries else self._ask('hasKey', key)

    def _listed(self):
        if self._keys is None:
            self._keys = list(dict.fromkeys([*self._ask('keys'), *self._given]))
        return self._keys

    def __iter__(self):
        return iter(self._listed())

    def __len__(self):
        return len(self._listed())

    def __bool__(self):
        return True

    def __repr__(self):
        return repr(dict(self))

    def copy(self, *_):
        return self

    __copy__ = __deepcopy__ = copy


class Variables(dict):
    """Plugins check for a real dict. This one fills itself from its source just before each use."""

    def __init__(self, source):
        self.source, self.settled = source, set()
        # Code in C takes a dict without entries to be empty, and does not ask it.
        self.need('inventory_hostname')

    def need(self, name):
        if name not in self.settled:
            if self.source.has(name):
                dict.__setitem__(self, name, self.source.values[name])
            self.settled.add(name)

    def need_all(self):
        for name in self.source.fetch_all():
            self.need(name)

    def __setitem__(self, name, value):
        self.settled.add(name)
        dict.__setitem__(self, name, value)

    def update(self, *others, **named):
        for name, value in dict(*others, **named).items():
            self[name] = value

    def __ior__(self, other):
        self.update(other)
        return self

    def copy(self):
        copied = Variables(self.source)
        dict.clear(copied)
        dict.update(copied, dict.items(self))
        copied.settled = set(self.settled)
        return copied

    __copy__ = copy

    def __bool__(self):
        return True

    def __reduce_ex__(self, protocol):
        return dict, (dict(self),)


def fill_before(methods, fill):
    def filling(method):
        def call(self, *arguments):
            fill(self, *arguments)
            return method(self, *arguments)
        return call

    for name in methods.split():
        setattr(Variables, name, filling(getattr(dict, name)))


fill_before('__getitem__ __contains__ __delitem__ get pop setdefault', lambda self, name, *_: self.need(name))
fill_before(
    '__iter__ __reversed__ __len__ __eq__ __ne__ __repr__ __or__ __ror__ keys values items popitem clear',
    lambda self, *_: self.need_all(),
)


class ViewSource:
    """Fills a `Variables` from a view."""

    def __init__(self, view):
        self.values, self.has = view, view.__contains__

    def fetch_all(self):
        return self.values


def described(value, depth=2):
    """An object, such as an address or a path, as far as a template can use it without calling it."""
    if isinstance(value, PLAIN):
        return value
    attributes = {}
    for name in [name for name in dir(value) if depth and not name.startswith('_')]:
        with contextlib.suppress(Exception):
            member = getattr(value, name)
            if isinstance(member, PLAIN) or not (callable(member) or isinstance(member, (Collection, Iterator))):
                attributes[name] = described(member, depth - 1)
    number = float(value) if hasattr(value, '__float__') else int(value) if hasattr(value, '__int__') else None
    return 'object', type(value).__name__, str(value), repr(value), bool(value), attributes, number


class Exchange:
    """The values of one call. `written` turns what Ansible's classes hold as text into Drover's kinds of text."""

    def __init__(self, request):
        self.request, self.failures, self.written = request, set(), None

    def received(self, value):
        if type(value) is list:
            return [self.received(item) for item in value]
        if type(value) is dict:
            entries = {key: self.received(entry) for key, entry in value.items()}
            is_partial = any(type(entry) is tuple and entry[0] in ('undefined', 'failed') for entry in value.values())
            return Partial(entries) if is_partial else entries
        if type(value) is not tuple:
            return value
        kind, first, *keys = value
        if kind == 'tuple':
            return tuple(self.received(first))
        if kind == 'view':
            return View(self, [first, *keys])
        if kind == 'vars':
            return Variables(ViewSource(View(self, [first, *keys])))
        if kind == 'omit':
            from ansible._internal._templating._utils import Omit
            return Omit
        if kind == 'failed':
            self.failures.add(first)
        return undefined_maker()(hint=first)

    def undefined(self, reason):
        return 'failed' if reason in self.failures else 'undefined', reason

    def sent(self, value):
        if value is None or type(value) in (str, int, bool, float, bytes):
            return value
        if is_undefined(value):
            if hasattr(type(value), '_marker_captured_exception'):
                raise value._as_exception().__cause__ or value._as_exception()
            return self.undefined(value._undefined_message)
        if type(value).__name__ == '_OmitType':
            return 'omit', None
        if isinstance(value, View) and value._exchange is self and not value._given:
            return ('view', *value._address)
        if isinstance(value, Mapping):
            entries = dict.items(value) if isinstance(value, Partial) else value.items()
            return {key: self.sent(entry) for key, entry in entries}
        if isinstance(value, (str, bytes)) or type(value).__name__ in ('EncryptedString', 'AnsibleVaultEncryptedUnicode'):
            return self.written(value) if self.written else value
        if isinstance(value, PLAIN):
            return value
        if not isinstance(value, (Collection, Iterator)):
            return described(value)
        items = [self.sent(item) for item in value]
        return ('tuple', items) if isinstance(value, tuple) else items

    def changes(self, arguments, packed):
        """The lists and dicts among the arguments that the plugin has changed, by their places."""
        def is_same(now, before):
            if type(before) is dict:
                return type(now) in (dict, Partial) and list(now) == list(before) and all(map(is_same, dict.values(now), before.values()))
            if type(before) is list:
                return type(now) is list and len(now) == len(before) and all(map(is_same, now, before))
            return type(before) is tuple or (type(now) is type(before) and (now is before or now == before))

        return {place: self.sent(now) for place, now in enumerate(arguments) if not is_same(now, packed[place])}
