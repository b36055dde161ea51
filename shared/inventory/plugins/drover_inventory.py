# Runs inventory plugins and vars plugins, on a copy of Drover's inventory in Ansible's own classes.
import os
from drover_ansible import ansible_loader
from drover_exchange import add_folders, for_ansible, for_drover, new_loader, serving
from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager
from ansible.plugins import inventory as inventory_plugins, vars as builtin_vars_plugins
from ansible.vars import plugins as vars_plugins

loader = new_loader('.')
known = {}
OWN_FILES = dict(read_by='Drover')


def manager_of(given):
    manager = InventoryManager(loader, parse=False)
    inventory = manager._inventory
    for name, variables in given['hosts'].items():
        inventory.add_host(name)
        inventory.hosts[name].vars = for_ansible(variables)
    for name, group in given['groups'].items():
        own = inventory.groups[inventory.add_group(name)]
        own.vars, own.priority = for_ansible(group['variables']), int(group['priority'])
    for name, group in given['groups'].items():
        own = inventory.groups[inventory.add_group(name)]
        for child in group['children']:
            own.add_child_group(inventory.groups[inventory.add_group(child)])
        for host in group['hosts']:
            own.add_host(inventory.hosts[host])
    return manager


def prepare(request, given):
    with serving(request) as call:
        add_folders(given['folders'])
        for kind, folders in given['configured'].items():
            for folder in folders:
                ansible_loader(kind).add_directory(folder)
        if given['folders']:
            loader.set_basedir(given['folders'][0])
        return call.warnings


def variables_of(inventory):
    return {(type(owner), owner.name): for_drover(owner.vars) for owner in [*inventory.hosts.values(), *inventory.groups.values()]}


def parse(request, name, path, given, extra_variables, uses_cache):
    """Gives what the plugin has added, or else why it has not read the source."""
    with serving(request) as call:
        plugin = ansible_loader('inventory').get(name)
        if plugin is None:
            return dict(outcome='missing', warnings=call.warnings)
        if not plugin.verify_file(path):
            return dict(outcome='declined', warnings=call.warnings)
        manager = manager_of(given)
        inventory = manager._inventory
        before = variables_of(inventory)
        inventory_plugins.load_extra_vars = lambda loader: for_ansible(extra_variables)
        plugin._vars = for_ansible(extra_variables)
        manager._fetch_inventory_plugins = lambda: [plugin]
        try:
            is_read = manager.parse_source(path, cache=uses_cache)
        except AnsibleError:
            is_read = False
        if not is_read:
            return dict(outcome='failed', warnings=[text for text in call.warnings if not text.startswith('Unable to parse')])
        after = variables_of(inventory)
        for key, variables in before.items():
            if key not in after or not variables.keys() <= after[key].keys():
                raise AnsibleError('It removes %s or one of its variables, which Drover does not support.' % key[1])

        def news(owner):
            old, new = before.get((type(owner), owner.name), {}), after[type(owner), owner.name]
            return {key: value for key, value in new.items() if key not in old or repr(old[key]) != repr(value)}

        groups = [
            [group.name, news(group), group.priority, [host.name for host in group.hosts], [child.name for child in group.child_groups]]
            for group in inventory.groups.values()
        ]
        return dict(outcome='read', warnings=call.warnings, hosts={host.name: news(host) for host in inventory.hosts.values()}, groups=groups)


def learn_inventory(request, given):
    with serving(request):
        known['inventory'] = manager_of(given)._inventory


def load_vars_plugins(request):
    """Drover reads group_vars and host_vars itself, so Ansible's plugin for them only marks its place."""
    with serving(request) as call:
        list(ansible_loader('vars').all(class_only=True))
        for name in filter(None, constants.VARIABLE_PLUGINS_ENABLED):
            plugin = ansible_loader('vars').get(name)
            if not plugin:
                raise AnsibleError('The vars plugin %r, which vars_plugins_enabled names, was not found.' % name)
            if os.path.dirname(plugin._original_path) == os.path.dirname(builtin_vars_plugins.__file__):
                type(plugin).get_vars = lambda *_, **__: OWN_FILES
        return call.warnings


def variables(request, path, kind, names, stage):
    """One layer for each plugin that has something to say, in order. None stands for group_vars and host_vars."""
    with serving(request) as call:
        inventory, layers = known['inventory'], []
        entities = [inventory.groups[inventory.add_group(name)] if kind == 'group_vars' else inventory.hosts.get(name) or Host(name) for name in names]

        def collect(data, new):
            layers.append(None if new is OWN_FILES else for_drover(new))
            return data

        vars_plugins.combine_vars = collect
        vars_plugins.get_vars_from_path(loader, path, entities, stage)
        return dict(layers=layers, warnings=call.warnings)
