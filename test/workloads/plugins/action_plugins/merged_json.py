import json
import os

from ansible import template
from ansible.plugins.action import ActionBase

trusted = getattr(template, 'trust_as_template', str)


class ActionModule(ActionBase):
    """Renders key=value lines, adds overrides, and has the copy module put the JSON in place."""

    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        args = dict(self._task.args)
        with open(self._find_needle('templates', args.pop('src'))) as file:
            text = self._templar.template(trusted(file.read()))
        settings = dict(line.split('=', 1) for line in text.splitlines())
        settings.update(args.pop('overrides'))
        folder = self._make_tmp_path()
        source = self._transfer_data(os.path.join(folder, 'source'), json.dumps(settings, indent=2, sort_keys=True))
        self._fixup_perms2((folder, source))
        result.update(self._execute_module('ansible.legacy.copy', dict(args, src=source), task_vars=task_vars))
        self._remove_tmp_path(folder)
        return result
