# Ansible's inventory and variable manager, filled from a run. What plugins change in them goes back to it.
from collections.abc import Mapping
from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager
from ansible.vars.manager import VariableManager
from drover_callback_objects import picture
from drover_callbacks import Unsupported
from drover_exchange import ask, for_ansible, for_drover
from drover_host import pack


def asked(question, *arguments):
    try:
        return for_ansible(ask(question, *arguments))
    except AnsibleError as error:
        raise Unsupported('asks for variables, which Drover cannot give: %s' % error)


def sendable(name, value):
    try:
        sent = for_drover(value)
        pack(sent)
        return sent
    except TypeError:
        raise Unsupported('sets the variable "%s" to a value that is not plain data' % name)


class Owner:
    """A host or a group, and its variables as the run knows them."""

    def __init__(self, kind, subject):
        self.kind, self.subject = kind, subject
        self.known = picture(subject.vars)
        self.priority = getattr(subject, 'priority', None)

    def changes(self):
        variables, priority = self.subject.vars, getattr(self.subject, 'priority', None)
        now = picture(variables)
        if now == self.known and priority == self.priority:
            return []
        changed = {name: sendable(name, variables[name]) for name in now if now[name] != self.known.get(name, self)}
        removed = [name for name in self.known if name not in now]
        self.known, self.priority = now, priority
        return [[self.kind, self.subject.name, changed, removed, priority]]


class RunInventory:
    def __init__(self, loader, sources, limit):
        self.manager = InventoryManager(loader, sources=sources, parse=False)
        self.manager.subset(limit)
        self.hosts, self.groups = {}, {}
        self.shape = self.current_shape()

    def update(self, outline, batch):
        """Hosts and groups stay the same objects, as plugins keep them."""
        data = self.manager._inventory
        for name in outline['groups']:
            data.add_group(name)
        for name, variables in outline['hosts'].items():
            data.add_host(name)
            data.hosts[name].vars = for_ansible(variables)
        for name, given in outline['groups'].items():
            group = data.groups[name]
            group.vars, group.priority = for_ansible(given['variables']), int(given['priority'])
            for child in given['children'] + given['hosts']:
                data.add_child(name, child)
        for name in set(data.hosts) - set(outline['hosts']):
            data.remove_host(data.hosts[name])
        self.manager.reconcile_inventory()
        self.manager.restrict_to_hosts([self.host(name) for name in batch] or None)
        self.hosts.update((name, Owner('host', host)) for name, host in data.hosts.items())
        self.groups = {name: Owner('group', group) for name, group in data.groups.items()}
        self.shape = self.current_shape()

    def host(self, name):
        """Also the implicit localhost, and a host that `add_host` has brought since the play began."""
        if name not in self.hosts:
            self.hosts[name] = Owner('host', self.manager.get_host(name) or Host(name))
        return self.hosts[name].subject

    def current_shape(self):
        manager = self.manager
        members = {name: (len(group.hosts), len(group.child_groups)) for name, group in manager.groups.items()}
        return members, len(manager.hosts), list(manager._subset or ()), set(manager._restriction or ())

    def changes(self, hosts=None):
        if hosts is None and self.current_shape() != self.shape:
            raise Unsupported("changes the inventory's hosts or groups, or the run's limit")
        owners = self.hosts.values() if hosts is None else [self.hosts[name] for name in hosts if name in self.hosts]
        return [change for owner in [*self.groups.values(), *owners] for change in owner.changes()]


class Asked(Mapping):
    def __init__(self, names, read):
        self.names, self.read = names, read

    def __getitem__(self, name):
        if name not in self.names:
            raise KeyError(name)
        return self.read(name)

    def __iter__(self):
        return iter(self.names)

    def __len__(self):
        return len(self.names)


class RunVariables(VariableManager):
    def __init__(self, loader, inventory, extra_vars):
        # Its own start would read the extra variables again, and open the fact cache.
        self._loader, self._inventory, self._extra_vars = loader, inventory.manager, extra_vars
        self.run_inventory, self.pending = inventory, []

    def __getattr__(self, name):
        if name in ('_fact_cache', '_vars_cache', '_nonpersistent_fact_cache', '_options_vars'):
            raise Unsupported("uses the variable manager's %s" % name)
        raise AttributeError(name)

    @property
    def _hostvars(self):
        def of_host(host):
            return Asked(asked('names', host), lambda name: asked('value', host, name))
        return Asked(self.run_inventory.hosts, of_host)

    def changes(self, hosts=None):
        pending, self.pending = self.pending, []
        return self.run_inventory.changes(hosts) + pending

    def get_vars(self, play=None, host=None, task=None, include_hostvars=True, *unused, **ignored):
        name = host.name if host else None
        variables = asked('variables', name, getattr(task, '_occurrence', None), self.changes([name]))
        if include_hostvars:
            variables['hostvars'] = self._hostvars
        variables['vars'] = dict(variables)
        return variables

    def set_state(self, layer, host, values):
        self.pending.append([layer, str(host), {name: sendable(name, value) for name, value in values.items()}])

    def set_host_variable(self, host, varname, value):
        self.set_state('includedVars', host, {varname: value})

    def set_nonpersistent_facts(self, host, facts):
        self.set_state('variables', host, facts)

    def set_host_facts(self, host, facts):
        self.set_state('facts', host, facts)

    def clear_facts(self, hostname):
        raise Unsupported("clears a host's facts")
