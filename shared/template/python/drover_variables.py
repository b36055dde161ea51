# A task's variables for an action or lookup plugin: as written, like Ansible's, but fetched from Drover only when they are read.
from collections.abc import Mapping
from drover_ansible import ansible_loader
from drover_exchange import MARKS_TRUST, as_literal, ask, for_ansible
from drover_values import Variables, View
from ansible.plugins.lookup import LookupBase
from ansible.vars.hostvars import HostVars


class Source:
    """One scope in Drover. `owner` is [] for the task, ['delegate'], or ['host', NAME] for `hostvars`."""

    def __init__(self, owner, given=()):
        self.owner, self.values, self.missing, self.is_whole = owner, dict(given), set(), False

    def has(self, name):
        if name == 'vars' and not self.owner:
            self.fetch_all()
        elif isinstance(name, str) and name not in self.values and name not in self.missing and not self.is_whole:
            self.values.update(for_ansible(ask('variables', self.owner, str(name))))
            self.missing.add(name)
        return name in self.values

    def fetch_all(self):
        if not self.is_whole:
            self.values = dict(for_ansible(ask('variables', self.owner, None)), **self.values)
            if not self.owner:
                self.values['vars'] = dict(self.values)
            self.is_whole = True
        return self.values


class Hosts:
    """As much of Ansible's inventory and variable manager as `HostVars` uses."""

    def __init__(self):
        self.sources = {}

    @property
    def hosts(self):
        return ask('hosts')

    def get_host(self, name):
        if name not in self.sources:
            is_known = isinstance(name, str) and ask('hasHost', str(name))
            self.sources[name] = Source(['host', str(name)]) if is_known else None
        return self.sources[name] and name

    def get_vars(self, host, **_):
        return Variables(self.sources[host])


def task_variables(known, delegate, loader):
    hosts = Hosts()
    given = dict(known, hostvars=HostVars(hosts, hosts, loader))
    if delegate is not None:
        given['ansible_delegated_vars'] = {delegate: Variables(Source(['delegate'], given))}
    return Variables(Source([], given))


def teach_templar():
    """Since 2.19 the templar takes only its own types, and copies a whole dict before each template."""
    from ansible._internal._templating import _jinja_bits, _lazy_containers
    lazy, flatten = _lazy_containers._AnsibleLazyTemplateMixin, _jinja_bits._flatten_and_lazify_vars

    class Evaluated(Mapping):
        def __init__(self, variables):
            self.variables, self.entries = variables, {}

        def __getitem__(self, name):
            if name not in self.entries:
                self.entries[name] = lazy._try_create({name: self.variables[name]})
            return self.entries[name][name]

        def __contains__(self, name):
            return name in self.variables

        def __iter__(self):
            return iter(self.variables)

        def __len__(self):
            return len(self.variables)

        def __bool__(self):
            return True

        def copy(self):
            return self

    def layers_of(mapping):
        if isinstance(mapping, Variables):
            return [Evaluated(mapping)]
        return [mapping] if isinstance(mapping, (Evaluated, View)) else flatten(mapping)

    _jinja_bits._flatten_and_lazify_vars = layers_of
    lazy._dispatch_types[Variables] = lazy._dispatch_types[dict]


class DroverLookup(LookupBase):
    def run(self, terms, variables=None, **options):
        return for_ansible(ask('lookup', self._load_name, as_literal(terms), as_literal(options)))


def hand_over_lookups(names):
    """Drover answers these: it repeats none in a replay, hides their secrets, and has them on a stack."""
    loader = ansible_loader('lookup')
    find = loader.get

    def get(name, *arguments, **options):
        short = name.replace('ansible.legacy.', '').replace('ansible.builtin.', '')
        if short not in names or not ask('hasLookup', name, short):
            return find(name, *arguments, **options)
        lookup = DroverLookup(*arguments, **options)
        lookup._load_name = lookup._resolved_fqcn = lookup.ansible_name = name
        return lookup

    loader.get = get


if MARKS_TRUST:
    teach_templar()
