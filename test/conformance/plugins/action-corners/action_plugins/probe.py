import copy
import json
import os
import tempfile

from ansible.plugins.action import ActionBase
from ansible.template import trust_as_template

seen = []


class ActionModule(ActionBase):
    """Runs the method that `do` names."""

    _supports_async = True
    runs = 0

    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        args = dict(self._task.args)
        self.variables = task_vars
        return getattr(self, args.pop('do'))(**args)

    def render(self, parts, **overrides):
        templar = self._templar.copy_with_new_env(available_variables=dict(self.variables, **overrides))
        return dict(value=templar.template(trust_as_template('{{ %s }}' % ' '.join(parts))))

    def evaluate_again(self, name, given):
        return dict(value=[self._templar.template(self.variables[name]), self._templar.template(given)])

    def condition(self, that):
        return dict(value=self._templar.evaluate_conditional(that))

    def pass_on(self, name):
        return dict(ansible_facts=dict(passed_on=self.variables[name]))

    def as_dict(self):
        variables = self.variables
        mine = variables.copy()
        mine['port'] = 1
        return dict(value=[
            isinstance(variables, dict), 'nope' in variables, variables['port'], mine['port'], variables['vars']['port'],
            copy.deepcopy({key: variables[key] for key in variables if key == 'port'}), json.dumps(variables['group_names']),
            variables['hostvars']['h2']['inventory_hostname'], 'h9' in variables['hostvars'], variables['ansible_connection'],
        ])

    def remember(self):
        seen.append(1)
        ActionModule.runs += 1
        before = os.environ.get('PROBED')
        os.environ['PROBED'] = 'yes'
        return dict(value=[len(seen), self.runs, before])

    def read_vaulted(self):
        with open(self._loader.get_real_file(self._find_needle('files', 'sealed.txt'))) as file:
            return dict(value=[file.read(), str(self.variables['sealed'])])

    def module(self, name, args):
        return self._execute_module(name, args, task_vars=self.variables, wrap_async=self._task.async_val)

    def streams(self):
        line = 'echo out; echo err >&2; echo ${ONLY_MODULES-unset}; id -un; exit 3'
        return dict(value=[
            [ran['rc'], ran['stdout'], 'err' in ran['stderr']]
            for ran in (self._low_level_execute_command(line, sudoable=flag) for flag in (True, False))
        ])

    def round_trip(self):
        remote = self._transfer_data(os.path.join(self._make_tmp_path(), 'bytes'), bytes(range(256)))
        with tempfile.TemporaryDirectory() as folder:
            self._connection.fetch_file(remote, folder + '/back')
            with open(folder + '/back', 'rb') as file:
                return dict(value=file.read() == bytes(range(256)))

    def place(self, text, dest, look=False):
        source = self._transfer_data(os.path.join(self._make_tmp_path(), 'source'), text)
        if look:
            self._low_level_execute_command('true')
        result = self._execute_module('copy', dict(src=source, dest=dest, _original_basename='named'), task_vars=self.variables)
        return dict(changed=result['changed'], value=[result['dest'], result['owner'], result['mode'], self._remote_file_exists(source)])

    def give(self, result):
        return result

    def crash(self):
        return {}['missing']
