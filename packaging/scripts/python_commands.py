"""Prints python/fuselens/_commands.py: one typed function for each subcommand that the program declares.

`./run python` runs this, with the package on PYTHONPATH and FUSELENS_PROGRAM set.
"""

import inspect
import json
import keyword
import textwrap
from typing import Any

from fuselens import _program, results
from fuselens._call import Call

HEAD = '''"""One function for each subcommand. `./run python` writes this file from the declarations in app/commands."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from fuselens import results
from fuselens._call import Call, Names
from fuselens._files import Arrays, File, Inputs, Model
'''


class Parameter:
    """What one option adds to its function: a parameter, a paragraph of the docstring and a line of the body."""

    def __init__(self, command: str, option: dict[str, Any]) -> None:
        flag = option["name"]
        is_negated = flag.startswith("--no-")
        name = option["keyword"] or flag.removeprefix("--").removeprefix("no-").replace("-", "_")
        name += "_" * keyword.iskeyword(name)
        method = f"{command}_{name}" if hasattr(Call, f"{command}_{name}") else option["type"]

        annotation = inspect.signature(getattr(Call, method)).parameters["given"].annotation.replace("'", '"')
        if option["choices"] and method == "text":
            annotation = f"Literal{json.dumps(option['choices'])} | None"
        default = str(is_negated) if annotation == "bool" else "None"
        arguments = [json.dumps(flag), f"not {name}" if is_negated else name]
        if option["default"] and method == "text":
            annotation, default = annotation.removesuffix(" | None"), json.dumps(option["default"])
            arguments.append(default)

        if option["required"] and method != "output_model":
            self.declaration = f"{name}: {annotation.removesuffix(' | None')}"
        else:
            self.declaration = f"{name}: {annotation} = {default}"
        self.is_positional = method in ("model", "output_model")
        remark = getattr(Call, method).__doc__ or ""
        self.help = f"{name}{'=False' * is_negated} ({flag}): {option['help']}. {remark}"
        self.statement = f"call.{method}({', '.join(arguments)})"


def function(command: str, declared: dict[str, Any]) -> str:
    parameters = [Parameter(command, option) for option in declared["options"]]
    keywords = [one.declaration for one in parameters if not one.is_positional]
    signature = [one.declaration for one in parameters if one.is_positional] + ["*"] * bool(keywords) + keywords
    result = f"results.{results.OF_COMMAND[command].__name__}"
    body = [
        f'"""{declared["help"]}.',
        "",
        *(line for one in parameters for line in textwrap.wrap(one.help, 116, subsequent_indent="    ")),
        '"""',
        f'call = Call("{command}")',
        *(one.statement for one in parameters),
        f"return call.result({result})",
    ]
    head = f"def {command}(\n" + "".join(f"    {one},\n" for one in signature) + f") -> {result}:\n"
    return head + textwrap.indent("\n".join(body), "    ") + "\n"


if __name__ == "__main__":
    commands = json.loads(_program.run(["--commands"]))
    print("\n\n".join([HEAD, *(function(name, declared) for name, declared in commands.items())]), end="")
