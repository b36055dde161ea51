# What an action plugin finds above its task: the play and the variable manager. Each is fetched when it is first read.
# Ansible gives every task a copy of them, so what a plugin changes there has no effect in either program.
import contextlib, functools
from drover_exchange import ask, for_ansible
from ansible.errors import AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.template import Templar


def refused(what):
    def refuse(*_):
        raise AnsibleError('An action plugin cannot use %s under Drover.' % what)
    return property(refuse, lambda *_: None)


class TaskPlay(Play):
    pass


for list_name in 'roles', 'pre_tasks', 'tasks', 'post_tasks', 'handlers':
    setattr(TaskPlay, list_name, refused("the play's " + list_name))


class TaskBlock(Block):
    """The parent of a task, which has inherited its keywords already."""

    def __init__(self, role, manager):
        self.manager, self._role, self._parent, self._dep_chain, self.fetched = manager, role, None, None, None
        self._loader, self._variable_manager, self._finalized = manager._loader, manager, True

    vars = refused("the variables of a task's block")
    block = rescue = always = refused("the other tasks of a block")

    @property
    def _play(self):
        if self.fetched is None:
            self.fetched = TaskPlay()
            for name, value in for_ansible(ask('play')).items():
                attribute = Play.fattributes.get(name)
                if attribute is not None:
                    setattr(self.fetched, name, [value] if attribute.isa == 'list' and not isinstance(value, list) else value)
            with contextlib.suppress(AnsibleError):
                self.fetched.name = Templar(self._loader, variables=self.manager.variables).template(self.fetched.get_name())
            self.fetched._loader, self.fetched._variable_manager = self._loader, self.manager
        return self.fetched

    def copy(self, *_, **__):
        return self

    def get_vars(self):
        return {}


class TaskVariableManager:
    def __init__(self, loader, host, variables):
        self._loader, self.host, self.variables, self._hostvars = loader, host, variables, variables['hostvars']

    def __getattr__(self, name):
        if name.startswith('__'):
            raise AttributeError(name)
        raise AnsibleError("An action plugin cannot use the variable manager's %s under Drover." % name)

    @functools.cached_property
    def extra_vars(self):
        return for_ansible(ask('extraVars'))

    _extra_vars = property(lambda self: self.extra_vars)

    @functools.cached_property
    def _inventory(self):
        from drover_inventory import manager_of
        outline, limit, batch = ask('inventory')
        manager = manager_of(outline)
        manager.reconcile_inventory()
        manager.subset(limit)
        manager.restrict_to_hosts([manager.get_host(name) for name in batch])
        return manager

    def get_vars(self, play=None, host=None, task=None, *_, **__):
        if host is not None and play is None and task is None:
            return self._hostvars.raw_get(host.name)
        if host is not None and host.name == self.host and task is not None:
            return self.variables.copy()
        raise AnsibleError("Under Drover, an action plugin can give get_vars only a host, or its own host and task.")
