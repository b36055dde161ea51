"""Reads {"variables": YAML, "expressions": [...]} and prints what Ansible makes of each expression, as JSON."""

import datetime
import json
import sys
import warnings

from ansible.plugins.loader import init_plugin_loader

init_plugin_loader()

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar, trust_as_template


def plain(value):
    """The same value in built-in types, whose repr both sides can write."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return f"<{value}>"
    if value is None or isinstance(value, bool):
        return value
    for kind in (str, int, float, bytes):
        if isinstance(value, kind):
            return kind(value)
    return f"<{type(value).__name__}>"


def evaluate(loader, variables, expression):
    templar = Templar(loader=loader, variables=loader.load(trust_as_template(variables)))
    try:
        return {"value": repr(plain(templar.evaluate_expression(trust_as_template(expression))))}
    except Exception as error:
        return {"error": str(error)}


def main():
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    loader = DataLoader()
    json.dump([evaluate(loader, request["variables"], expression) for expression in request["expressions"]], sys.stdout)


main()
