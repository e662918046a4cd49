"""This mypy plugin rejects ``result.get("key")`` where the result's type has no such key.

mypy alone allows it, so a misspelt key would read as a missing value.
"""

from mypy.errorcodes import TYPEDDICT_ITEM
from mypy.plugin import Plugin
from mypy.plugins.common import try_getting_str_literals
from mypy.plugins.default import typed_dict_get_callback
from mypy.types import TypedDictType


def _check_get(call):
    if isinstance(call.type, TypedDictType) and call.args[0]:
        for key in try_getting_str_literals(call.args[0][0], call.arg_types[0][0]) or ():
            if key not in call.type.items:
                call.api.fail(f'This TypedDict has no key "{key}"', call.context, code=TYPEDDICT_ITEM)
    return typed_dict_get_callback(call)  # this hook takes the place of mypy's own


class KnownKeys(Plugin):
    def get_method_hook(self, fullname):
        return _check_get if fullname == "typing.Mapping.get" else None


def plugin(version):
    return KnownKeys
