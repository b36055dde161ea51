# Runs one action plugin for one host, on Ansible's own Task, PlayContext, DataLoader and Templar.
import copy, functools, os, random, sys, tempfile
from drover_ansible import ansible_loader, plugin_loaders
from drover_exchange import MARKS_TRUST, add_folders, as_literal, ask, for_ansible, for_drover, new_loader, serving
from drover_connection import Connection, call_module, source_senders
from drover_effects import leaving_no_trace, watching
from drover_host import Template
from drover_play import TaskBlock, TaskVariableManager
from drover_pristine import Pristine
from drover_variables import hand_over_lookups, task_variables
from ansible import constants, errors
from ansible.playbook.play_context import PlayContext
from ansible.playbook.role import Role
from ansible.playbook.task import Task
from ansible.plugins import action as builtin_actions
from ansible.template import Templar
from ansible.utils.display import Display

known_folders = []


class PluginTask(Task):
    place = None

    def get_search_path(self):
        return list(self.place['searchPath'])

    def get_path(self):
        return self.place['at']


def action_file(name):
    """How the path of Ansible's action plugin ends."""
    *collection, short = name.split('.')
    folder = '/ansible_collections/%s/plugins/action' % '/'.join(collection) if collection else os.path.dirname(builtin_actions.__file__)
    return os.path.join(folder, short + '.py')


def use_native_actions(names):
    endings = {action_file(name): name if '.' in name else 'ansible.builtin.' + name for name in names}
    loader = ansible_loader('action')
    find = loader.get

    def get(*arguments, **options):
        action = find(*arguments, **options)
        file = '' if isinstance(action, type) else getattr(action, '_original_path', '')
        name = next((name for ending, name in endings.items() if file.endswith(ending)), None)
        if name:
            task = lambda: action._task
            action.run = lambda tmp=None, task_vars=None: call_module(action, name, task().args, task().async_val)
        return action

    loader.get = get


@functools.lru_cache(maxsize=None)
def load(name, file):
    plugin = ansible_loader('action').get(name, class_only=True)
    if plugin is None:
        raise errors.AnsibleError('%s holds no ActionModule that is an ActionBase.' % file)
    if os.path.realpath(plugin._original_path) != os.path.realpath(file):
        raise errors.AnsibleError('Two action plugins are named %r: %s and %s. Rename one.' % (name, file, plugin._original_path))
    return plugin, Pristine(sys.modules[plugin.__module__])


def learn_folders(count):
    if count > len(known_folders):
        added = ask('folders')[len(known_folders):]
        known_folders.extend(added)
        add_folders(added)


@functools.lru_cache(maxsize=None)
def configured(kind, name, variables):
    plugin = ansible_loader(kind).get(name)
    plugin.set_options(var_options={name: list(value) if isinstance(value, tuple) else value for name, value in variables})
    return plugin


def plugin_for(kind, name, variables):
    """Finding a plugin's options is slow, so each task gets a copy of one that has them."""
    key = tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in variables.items())
    plugin = copy.copy(configured(kind, name, key))
    plugin._options = dict(plugin._options)
    return plugin


def assign(target, fields):
    for name, value in fields.items():
        setattr(target, name, value)
    return target


def build(given):
    loader = new_loader(given['folder'])
    PluginTask.place = given['place']
    role = given.get('role') and assign(Role(), given['role'])
    task = assign(PluginTask(role=role), for_ansible(given['task']))
    task._loader, task._finalized = loader, True
    context = assign(PlayContext(), given['context'])
    connection = Connection(context, plugin_for('shell', 'sh', given['shell']), given['connection'])
    if context.become:
        # Drover does the becoming. Only the options are read here, which all methods share.
        become = plugin_for('become', 'su' if context.become_method == 'su' else 'sudo', {})
        become._options.update(become_user=context.become_user, become_pass=context.become_pass)
        connection.set_become_plugin(assign(become, dict(name=context.become_method)))
    variables = task_variables(dict(inventory_hostname=for_ansible(given['host'])), task.delegate_to, loader)
    connection.loader, connection.variables = loader, variables['ansible_delegated_vars'][task.delegate_to] if task.delegate_to else variables
    task._variable_manager = TaskVariableManager(loader, given['host'], variables)
    task._parent = TaskBlock(role, task._variable_manager)
    parts = dict(task=task, connection=connection, play_context=context, loader=loader, templar=Templar(loader, variables=variables))
    return parts, variables


def result_of(error):
    if MARKS_TRUST:
        from ansible._internal._errors._error_utils import result_dict_from_exception
        failure = errors.AnsibleError('Task failed.')
        failure.__cause__ = error
        result = result_dict_from_exception(failure, accept_result_contribution=True)
        result.pop('exception', None)
    elif isinstance(error, errors.AnsibleConnectionFailure):
        result = dict(unreachable=True, msg=str(error))
    else:
        result = getattr(error, 'result', None) or dict(failed=True, msg=str(error))
    return dict({'changed': False}, **result)


def perform(plugin, given, parts, variables):
    task = parts['task']
    if getattr(plugin, 'BYPASS_HOST_LOOP', False) and not given['runsOnce']:
        raise errors.AnsibleError('%s runs for one host only, which Drover could not foresee. Add "run_once: true".' % task.action)
    if '_raw_params' in task.args and not getattr(plugin, 'supports_raw_params', False) and not given['takesFreeText']:
        raise errors.AnsibleError('Action %r does not support raw params.' % task.action)
    action = ansible_loader('action').get(given['name'], shared_loader_obj=plugin_loaders(), **parts)
    try:
        result = action.run(task_vars=variables)
    finally:
        action.cleanup()
        # A folder that the plugin has kept must be there for later tasks.
        parts['connection'].catch_up()
    if not isinstance(result, dict):
        raise errors.AnsibleError('The action plugin %s returned %s, not a dict.' % (task.action, type(result).__name__))
    return result


def run(request, given):
    with serving(request) as call:
        learn_folders(given['folders'])
        parts, variables = build(given)
        try:
            plugin, pristine = load(given['name'], given['file'])
            random.seed(given['seed'])
            with leaving_no_trace(pristine), watching(lambda: ask('effect'), [constants.DEFAULT_LOCAL_TMP]):
                result = perform(plugin, given, parts, variables)
        except (Exception, SystemExit) as error:
            result = result_of(error)
        finally:
            parts['loader'].cleanup_all_tmp_files()
        chosen = result.pop('_ansible_notify', None)
        notify = [str(name) for name in parts['task'].notify or chosen or []]
        result = (for_drover if MARKS_TRUST else as_literal)(result)
        return dict(result=result, notify=notify, noLog=bool(parts['task'].no_log), warnings=call.warnings, deprecations=call.deprecations)


def warm_up(request, settings, first):
    """Imports what tasks will need, once, before this interpreter is copied."""
    with serving(request):
        Display().verbosity = settings['verbosity']
        use_native_actions(settings['replacedActions'])
        source_senders.update(settings['sourceSenders'])
        hand_over_lookups(settings['lookups'])
        learn_folders(settings['folders'])
        tempfile.gettempdir()
        ansible_loader('action').get('ansible.builtin.copy', class_only=True)
        plugin_for('shell', 'sh', {})
        plugin_for('become', 'sudo', {})
        if settings['isCopied']:
            Templar(new_loader('/'), variables={}).template(for_ansible(Template('{{ [1] | ansible.builtin.to_json is ansible.builtin.truthy }}')))
        try:
            load(*first)
        except Exception:
            # Its task reports that.
            pass
