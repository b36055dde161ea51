from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    """Asks the host its name, and lists it in a table."""

    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        name = self._low_level_execute_command('uname -n')['stdout'].strip()
        line = '%s %s' % (self._task.args['service'], name)
        args = dict(path=self._task.args['table'], line=line, create=True, mode='0644')
        result.update(self._execute_module('ansible.legacy.lineinfile', args, task_vars=task_vars))
        return result
