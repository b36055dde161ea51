# What plugins that run on Ansible's real classes share: trust marks, messages and the vault, across the pipe.
import contextlib, re, threading, time
from collections.abc import Mapping, Set
from drover_ansible import plugin_loaders
from drover_host import Refused, Template, Vaulted, settings

plugin_loaders()
from ansible import constants, template
from ansible.errors import AnsibleError
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.utils.display import Display

JINJA = re.compile(r'\{[{%#]|^#jinja2:')
# Before 2.19 all text is trusted unless it is marked.
MARKS_TRUST = hasattr(template, 'trust_as_template')
if not MARKS_TRUST:
    from ansible.parsing.yaml.objects import AnsibleVaultEncryptedUnicode
    from ansible.utils.unsafe_proxy import AnsibleUnsafe, wrap_var


class Call:
    """The request that is being served, and the messages that its plugin has given."""

    current = None

    def __init__(self, request):
        self.request, self.lock = request, threading.RLock()
        self.warnings, self.deprecations = [], []


@contextlib.contextmanager
def serving(request):
    outer, Call.current = Call.current, Call(request)
    try:
        yield Call.current
    finally:
        Call.current = outer


def ask(question, *arguments):
    with Call.current.lock:
        try:
            return Call.current.request.ask(question, *arguments)
        except Refused as refusal:
            raise AnsibleError(str(refusal)) from None


def encrypted(envelope):
    if MARKS_TRUST:
        return vault.EncryptedString(ciphertext=str(envelope))
    value = AnsibleVaultEncryptedUnicode(envelope)
    value.vault = vault.VaultLib(SECRETS)
    return value


def for_ansible(value):
    """A value from Drover, in which only the author's text can be evaluated."""
    if isinstance(value, Template):
        return template.trust_as_template(str(value)) if MARKS_TRUST else str(value)
    if isinstance(value, Vaulted):
        return encrypted(value)
    if isinstance(value, dict):
        return {for_ansible(key): for_ansible(entry) for key, entry in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map(for_ansible, value))
    return wrap_var(value) if not MARKS_TRUST and isinstance(value, str) and JINJA.search(value) else value


def is_trusted(text):
    return template.is_trusted_as_template(text) if MARKS_TRUST else not isinstance(text, AnsibleUnsafe)


def for_drover(value, keeps_marks=True):
    """A plugin's value, in which what Ansible would evaluate or decrypt later is marked."""
    if isinstance(value, str):
        return Template(value) if keeps_marks and JINJA.search(value) and is_trusted(value) else value
    if isinstance(value, Mapping):
        return {key: for_drover(entry, keeps_marks) for key, entry in value.items()}
    if isinstance(value, (list, tuple, Set)):
        return [for_drover(item, keeps_marks) for item in value]
    if type(value).__name__ in ('EncryptedString', 'AnsibleVaultEncryptedUnicode'):
        return Vaulted(to_text(value._ciphertext)) if keeps_marks else str(value)
    return value


def as_literal(value):
    return for_drover(value, keeps_marks=False)


def new_loader(folder):
    loader = DataLoader()
    loader.set_basedir(folder)
    loader.set_vault_secrets(SECRETS)
    return loader


def add_folders(folders):
    for folder in folders:
        plugin_loaders().add_all_plugin_dirs(folder)


# The passwords stay with Drover, which also notes what it has decrypted, to keep it out of the history.
SECRETS = [('default', vault.VaultSecret(b'kept by Drover'))]
vault.VaultLib.decrypt_and_get_vault_id = lambda self, text, *_, **__: (ask('decrypt', to_bytes(text)), *SECRETS[0])
vault.VaultLib.encrypt = lambda self, text, secret=None, *rest, encrypt=vault.VaultLib.encrypt, **options: (
    encrypt(self, text, secret, *rest, **options) if secret not in (None, SECRETS[0][1]) else refuse_to_encrypt()
)
if hasattr(vault, 'VaultSecretsContext') and not vault.VaultSecretsContext.current(optional=True):
    vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(SECRETS))


def refuse_to_encrypt():
    raise AnsibleError("A plugin cannot encrypt with the run's vault password under Drover.")


def warning(self, msg, *_, **__):
    Call.current.warnings.append(str(msg))


def error_as_warning(self, msg, exception, *_, **__):
    warning(self, '%s: %s' % (msg, exception) if msg else exception)


def deprecated(self, msg, *_, **__):
    if constants.DEPRECATION_WARNINGS:
        Call.current.deprecations.append(str(msg))


def show(self, msg, *_, log_only=False, **__):
    if not log_only:
        ask('display', str(msg))


def prompt(self, *_, seconds=None, **__):
    if seconds is not None:
        # That is how the pause action waits.
        time.sleep(seconds)
        return b''
    raise AnsibleError('A plugin cannot ask at the terminal under Drover. Use the pause module or vars_prompt.')


def take_over_display():
    Display.warning = Display.error = warning
    Display.error_as_warning, Display.deprecated, Display.display = error_as_warning, deprecated, show
    Display.prompt = Display.prompt_until = prompt


# Callback plugins print for themselves.
if not settings.get('keeps_display'):
    take_over_display()
