# Ansible's playbook, play, task and result, made from a run's events. They were renamed and reworked in ansible-core 2.19.
import copy, os
from ansible.executor import task_result
from ansible.playbook import Playbook
from ansible.playbook.base import FieldAttributeBase
from ansible.playbook.block import Block
from ansible.playbook.handler import Handler
from ansible.playbook.loop_control import LoopControl
from ansible.playbook.play import Play
from ansible.playbook.role import Role
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task import Task
from ansible.playbook.task_include import TaskInclude
from ansible.vars.manager import VariableManager
from drover_callbacks import Unsupported
from drover_exchange import for_ansible

is_reworked = hasattr(task_result, '_RawTaskResult')
if is_reworked:
    from ansible._internal._datatag._tags import Origin
    from ansible.module_utils._internal import _messages
else:
    from ansible.parsing.yaml.objects import AnsibleMapping

TASK_LISTS = ('roles', 'pre_tasks', 'tasks', 'post_tasks', 'handlers')


def fill(subject, written, at=None):
    """Gives an object the keywords that it knows, and the place where it is written."""
    for name, value in written.items():
        name = 'async_val' if name == 'async' else name
        attribute = subject.fattributes.get(name)
        if attribute is not None and name not in ('action', 'args', 'loop', 'loop_control'):
            setattr(subject, name, [value] if attribute.isa == 'list' and not isinstance(value, list) else value)
    subject._ds = dict(written) if is_reworked else AnsibleMapping(written)
    if at and is_reworked:
        subject._origin = Origin(path=os.path.abspath(at['file']), line_num=int(at['line']), col_num=int(at['column']))
    elif at:
        subject._ds.ansible_pos = at['file'], int(at['line']), int(at['column'])
    return subject


class RunPlaybook(Playbook):
    """Few plugins look at plays and tasks ahead of their turn. For those, Ansible loads the file itself."""

    def __init__(self, name, loader, variables):
        self._loader, self._file_name, self._basedir = loader, name, os.path.dirname(os.path.abspath(name))
        self.variables, self.loaded, self.on_load = variables, None, None

    @property
    def _entries(self):
        if self.loaded is None:
            manager = VariableManager(loader=self._loader, inventory=self.variables._inventory)
            manager._extra_vars = self.variables.extra_vars
            try:
                is_file = os.path.isfile(self._file_name)
                self.loaded = Playbook.load(self._file_name, manager, self._loader).get_plays() if is_file else []
            except Exception as error:
                raise Unsupported('looks at the plays of %s, which Ansible cannot load: %s' % (self._file_name, error))
            self.on_load(self.loaded)
        return self.loaded


class RunPlay(Play):
    def whole(self):
        plays = [play for play in self.playbook._entries if play.get_path() == self.get_path()]
        return plays[0] if plays else Play()

    def compile(self):
        return self.whole().compile()


def task_list(name):
    def refuse(play, value):
        raise Unsupported("replaces the play's %s" % name)
    return property(lambda play: getattr(play.whole(), name), refuse)


for list_name in TASK_LISTS:
    setattr(RunPlay, list_name, task_list(list_name))


def picture(value):
    """Tells later whether anything in a value has changed. A name only shows, so a plugin may change it."""
    if isinstance(value, FieldAttributeBase):
        left_out = ('name',) + (TASK_LISTS if isinstance(value, RunPlay) else ())
        return {name: picture(getattr(value, name)) for name in value.fattributes if name not in left_out}
    if isinstance(value, dict):
        return {name: picture(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [picture(item) for item in value]
    return value if value is None or isinstance(value, (str, int, float)) else id(value)


def make_play(event, playbook):
    play = fill(RunPlay(), for_ansible(event['details']['written']), event.get('at'))
    play.name, play.playbook = event['name'], playbook
    play._loader, play._variable_manager = playbook._loader, playbook.variables
    return play


def make_role(given, play):
    role = Role(play=play)
    role._role_name, role._role_path, role._role_collection = given['name'], given['path'], given['collection']
    return role


def make_task(info, details, play):
    written = for_ansible(details['written'])
    role = written['role'] and make_role(written['role'], play)
    included = {'include_tasks': TaskInclude, 'include_role': IncludeRole}.get(info['action'].split('.')[-1])
    task = (included or (Handler if info.get('handler') else Task))(block=Block(play=play, role=role), role=role)
    fill(task, written['keywords'], info.get('at'))
    # Ansible adds the play's to these when they are read.
    for name in 'tags', 'environment':
        setattr(task, name, [each for each in written['keywords'].get(name, []) if each not in (getattr(play, name) or [])])
    prefix = role.get_name() + ' : ' if role else ''
    name = info['name'][len(prefix):] if info['name'].startswith(prefix) else info['name']
    task.name = name if written['isNamed'] else ''
    task.action, task.args = info['action'], written['args']
    if written['loop']:
        task.loop, task.loop_with = written['loop']['terms'], written['loop']['lookup']
    if isinstance(written['keywords'].get('loop_control'), dict):
        task.loop_control = fill(LoopControl(), written['keywords']['loop_control'])
    task._loader, task._variable_manager, task._occurrence = play._loader, play._variable_manager, info['id']
    return task


def with_summaries(fields, has_failed):
    """Since 2.19, warnings and errors are objects until a plugin reads the result."""
    def event(notice):
        return _messages.Event(msg=str(notice.get('msg') if isinstance(notice, dict) else notice))

    for name, summary in ('warnings', _messages.WarningSummary), ('deprecations', _messages.DeprecationSummary):
        if isinstance(fields.get(name), list):
            fields[name] = [summary(event=event(notice)) for notice in fields[name]]
    trace = fields.pop('exception', None)
    if has_failed:
        message = 'Task failed: %s' % str(fields['msg']).removeprefix('Task failed: ') if fields.get('msg') else 'Task failed.'
        fields['exception'] = _messages.ErrorSummary(event=_messages.Event(msg=message, formatted_traceback=trace))
    return fields


def make_result(host, task, shown, fact_modules):
    """`shown` is a `ShownResult`, to which `no_log` has been applied."""
    fields = for_ansible(shown['result'])
    fields['_ansible_no_log'] = 'censored' in fields
    if shown.get('verbose') and not (task.loop is not None and 'results' in fields):
        fields['_ansible_verbose_always'] = True
    if task.action.split('.')[-1] in fact_modules:
        fields['_ansible_verbose_override'] = True
    if 'label' in shown:
        fields['_ansible_item_label'] = for_ansible(shown['label'])
    if shown.get('delegate'):
        fields['_ansible_delegated_vars'] = dict.fromkeys(('ansible_delegated_host', 'ansible_host'), shown['delegate'])
    if shown.get('delegate') and shown['delegate'] != task.delegate_to:
        task = copy.copy(task)
        task.delegate_to = shown['delegate']
    keywords = {**task._ds, 'name': task.name, 'action': task.action, 'args': task.args}
    if not is_reworked:
        return task_result.TaskResult(host, task, fields, keywords)
    return task_result._RawTaskResult(host, task, with_summaries(fields, shown['status'] == 'failed'), keywords)
